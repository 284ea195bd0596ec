#!/usr/bin/env bash
# Has the product's provisioning SCRIPT install its packages on the system in TAR,
# since the test VM has no network, and fills DIR with a disk, kernel and initrd.
set -euo pipefail
usage="usage: disk.sh TAR SCRIPT DIR"
tar=${1:?$usage} script=${2:?$usage} dir=${3:?$usage}

root=$dir/root
mkdir "$root"
tar --extract --xattrs --xattrs-include='*' --numeric-owner --file "$tar" --directory "$root"
inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} "$@"; }

# The mounts end with the subshell's namespace, so that nothing below can follow them out.
export root script
export -f inside
printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$root/usr/sbin/policy-rc.d"
unshare --mount --pid --fork bash -euc '
	mount -t proc proc "$root/proc"
	mount -t tmpfs tmpfs "$root/run"
	rm -f "$root/etc/resolv.conf"
	cp -L /etc/resolv.conf /etc/hosts "$root/etc/"
	# The rest of the script needs a booted system, and the driver runs all of it there.
	sed "s/^main .*/mkdir -p \$state; install_missing/" "$script" >"$root/run/provision"
	inside sh /run/provision </dev/null'

rm -rf "$root/usr/sbin/policy-rc.d" "$root"/var/lib/apt/lists/* "$root"/etc/ssh/ssh_host_*
ln -sf ../run/systemd/resolve/stub-resolv.conf "$root/etc/resolv.conf"
echo "127.0.0.1 localhost" >"$root/etc/hosts"
echo debian >"$root/etc/hostname"
echo "/dev/vda / ext4 rw,errors=remount-ro 0 1" >"$root/etc/fstab"
# The VM contacts nobody, and emulation is too slow for chores.
echo "datasource_list: [NoCloud]" >"$root/etc/cloud/cloud.cfg.d/90-test.cfg"
printf 'locale: false\nssh_genkeytypes: [ed25519]\n' >>"$root/etc/cloud/cloud.cfg.d/90-test.cfg"
for unit in apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
	systemd-timesyncd.service ldconfig.service sshd-keygen.service getty.target; do
	ln -sf /dev/null "$root/etc/systemd/system/$unit"
done

mkdir -p "$root/etc/systemd/system-generators"
ln -s /dev/null "$root/etc/systemd/system-generators/systemd-ssh-generator"
touch "$root/etc/.updated" "$root/var/.updated"

cp "$root"/boot/vmlinuz-* "$dir/kernel"
cp "$root"/boot/initrd.img-* "$dir/initrd"
mke2fs -q -t ext4 -d "$root" "$dir/disk.raw" 4G
qemu-img convert -f raw -O qcow2 "$dir/disk.raw" "$dir/disk.qcow2"
rm -rf "$root" "$dir/disk.raw"
chmod -R a+rX "$dir"
