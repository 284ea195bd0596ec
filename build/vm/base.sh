#!/usr/bin/env bash
# Makes TAR, a Debian system with what Debian's cloud image has and Lima needs.
set -euo pipefail
tar=${1:?usage: base.sh TAR}

packages=systemd-sysv,systemd-resolved,udev,dbus,dbus-user-session,libpam-systemd,cloud-init,netplan.io
packages+=,openssh-server,sudo,e2fsprogs,iproute2,procps,ca-certificates,tzdata,zstd,linux-image-cloud-amd64

# shellcheck disable=SC2016
"$(dirname "$0")/../debian.sh" --variant=minbase --architectures=amd64 --include="$packages" \
	--setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" && echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
	--setup-hook='printf "%s\n" virtio_pci virtio_blk ext4 >"$1/etc/initramfs-tools/modules"' >"$tar"
