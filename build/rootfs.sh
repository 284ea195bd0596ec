#!/usr/bin/env bash
# Prints the folder of what the tests make images of, and first fills it unless it is cached:
# debian.tar, the least Debian that has apt and adduser, and a static busybox.
set -euo pipefail
cd "$(dirname "$0")"

cache=$(pwd -P)/tools/rootfs
if [[ $(cat "$cache/recipe" 2>/dev/null) == $(sha256sum <rootfs.sh) ]]; then
	echo "$cache"
	exit
fi

# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1)}
if [[ -z $mirror ]]; then
	echo "apt knows no Debian mirror here. Run 'apt-get update', or set DEBIAN_MIRROR to the address of one." >&2
	exit 1
fi

rm -rf "$cache"
mkdir -p "$cache"
as_root=()
if ((EUID != 0)); then
	echo "Running mmdebstrap with sudo, since the image's files belong to many users." >&2
	as_root=(sudo --preserve-env=http_proxy)
fi
# shellcheck disable=SC2016
"${as_root[@]}" mmdebstrap --mode=root --variant=apt --format=tar --include=adduser,busybox-static \
	--keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
	--aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Languages "none"' \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/info/*' \
	--dpkgopt='path-exclude=/usr/lib/*/gconv/*' --dpkgopt='path-exclude=/usr/lib/*/perl-base/unicore/*' \
	--customize-hook='cd "$1" && rm -rf etc/apt/sources.list etc/apt/sources.list.d/* etc/hostname etc/resolv.conf var/log/apt/* etc/*/*.d/99mmdebstrap' \
	trixie - "deb $mirror trixie main" >"$cache/debian.tar"
tar -xOf "$cache/debian.tar" ./usr/bin/busybox >"$cache/busybox"
chmod -R a+rX "$cache"
sha256sum <rootfs.sh >"$cache/recipe"
echo "$cache"
