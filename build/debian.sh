#!/usr/bin/env bash
# Writes a Debian system to stdout as a tar, from apt's mirror or DEBIAN_MIRROR.
# The arguments are mmdebstrap's options.
set -euo pipefail

release=trixie
mirror=$("$(dirname "$0")/mirror.sh")

options=("$@")
if [[ ${1:-} == --container ]]; then
	# It may be handed on, so it keeps nothing of this machine or its mirror.
	# shellcheck disable=SC2016
	options=("${@:2}" --variant=apt --dpkgopt='path-exclude=/usr/share/info/*'
		--customize-hook='cd "$1" && rm -rf etc/apt/sources.list etc/apt/sources.list.d/* etc/hostname etc/resolv.conf var/log/apt/* etc/*/*.d/99mmdebstrap')
fi

as_root=()
if ((EUID != 0)); then
	echo "Running mmdebstrap with sudo, since the image's files belong to many users." >&2
	as_root=(sudo --preserve-env=http_proxy)
fi
exec "${as_root[@]}" mmdebstrap --mode=root --format=tar --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
	--aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Languages "none"' \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	"${options[@]}" "$release" - "deb $mirror $release main"
