#!/usr/bin/env bash
# Makes TAR, a Debian system with what Debian's cloud image has and Lima needs.
set -euo pipefail
tar=${1:?usage: base.sh TAR}

release=trixie
# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -1)}
if [[ -z $mirror ]]; then
	echo "apt knows no Debian mirror here. Run 'apt-get update', or set DEBIAN_MIRROR to the address of one." >&2
	exit 1
fi

packages=systemd-sysv,systemd-resolved,udev,dbus,dbus-user-session,libpam-systemd,cloud-init,netplan.io
packages+=,openssh-server,sudo,e2fsprogs,iproute2,procps,ca-certificates,tzdata,zstd,linux-image-cloud-amd64

# shellcheck disable=SC2016
mmdebstrap --mode=root --variant=minbase --architectures=amd64 --format=tar --include="$packages" \
	--keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
	--aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Languages "none"' \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" && echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
	--setup-hook='printf "%s\n" virtio_pci virtio_blk ext4 >"$1/etc/initramfs-tools/modules"' \
	"$release" "$tar" "deb $mirror $release main"
