#!/usr/bin/env bash
# QEMU for the test VM, which reaches nothing but is reached by SSH.
args=()
for arg; do
	case $arg in
	user,id=net0,*) arg+=,restrict=on ;;
	# Lima picks KVM wherever the device exists, usable or not.
	*accel=kvm*) [[ -r /dev/kvm && -w /dev/kvm ]] || arg=${arg/accel=kvm/accel=tcg} ;;
	esac
	args+=("$arg")
done
exec qemu-system-x86_64 "${args[@]}"
