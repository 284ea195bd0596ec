#!/usr/bin/env bash
# The first process of a root's namespaces: mounts what Linux would, moves in, says so, and reaps orphans.
set -euo pipefail
if (($$ != 1)); then
	echo "Only build/fresh/run.sh may start this." >&2
	exit 1
fi
root=$1 mounts=$2
PATH=/usr/sbin:/usr/bin:/sbin:/bin

mount --no-mtab --bind "$root" "$root"
mount --no-mtab -o remount,bind,suid,exec "$root"
cd "$root"

mount -t tmpfs -o mode=755 dev dev
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
mount --mkdir -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount --mkdir -t tmpfs shm dev/shm
mount -t tmpfs -o mode=755 run run
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 cgroups sys/fs/cgroup

mount -t proc proc proc
# Packages' scripts would set these for the whole machine.
for settings in proc/sys/{fs,kernel,vm}; do mount --bind -o ro "$settings" "$settings"; done
# A user namespace may mount /proc only while one is in sight with nothing on top of it.
mkdir -m 700 run/hidden
mount --mkdir -t proc proc run/hidden/proc

# shellcheck source=/dev/null
source "$mounts" >&2

# After a chroot the kernel would refuse user namespaces.
pivot_root . mnt
hash -r
# The new root has no umount.
chroot /mnt umount --lazy --no-mtab /
trap "exit 0" TERM
echo ready
while :; do sleep infinity & wait; done
