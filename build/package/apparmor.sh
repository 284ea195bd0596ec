#!/bin/sh
# Ubuntu 24.04 and later withhold a user namespace's powers from programs without a profile.
#   write GUEST DIR   makes the profile for the guest at that path, and prints its file
#   enable FILE       installs and loads it, where AppArmor is new enough to read it
#   disable FILE      undoes that
set -eu

usage="usage: apparmor.sh write GUEST DIR | enable FILE | disable FILE"
profiles=${APPARMOR_PROFILES:-/etc/apparmor.d}
PATH=$PATH:/usr/sbin:/sbin

# The kernel of a chroot is another system's.
live() { aa-enabled --quiet 2>/dev/null && ! ischroot 2>/dev/null; }

case ${1:-} in
write)
	guest=${2:?$usage} dir=${3:?$usage}
	if [ "$(printf %s "$guest" | LC_ALL=C tr -d '\000-\037\\"*?{}^[]'\')" != "$guest" ]; then
		echo "An AppArmor profile cannot safely name $guest. Choose a path without quotes or pattern characters." >&2
		exit 1
	fi
	# Two profiles for one path cancel each other, so this is the name that `draftbox doctor` gives: the path's CRC-32.
	name=draftbox-guest-$(printf %s "$guest" | gzip | tail -c 8 | od -An -tu4 -N4 | tr -d ' ')
	mkdir -p "$dir"
	printf 'abi <abi/4.0>, profile %s "%s" flags=(unconfined) { userns, }\n' "$name" "$guest" >"$dir/$name"
	printf '%s\n' "$dir/$name"
	;;
enable)
	file=${2:?$usage}
	# AppArmor 3 restricts nothing, and would fail at each boot on a profile that it cannot read.
	[ -f "$profiles/abi/4.0" ] || exit 0
	# Loaded before it is saved, so that the file is there only if it works.
	if live; then apparmor_parser --replace --skip-cache "$file"; fi
	install -m 644 "$file" "$profiles"
	;;
disable)
	file=$profiles/$(basename "${2:?$usage}")
	[ -f "$file" ] || exit 0
	if live; then apparmor_parser --remove "$file" || true; fi
	rm "$file"
	;;
*)
	echo "$usage" >&2
	exit 2
	;;
esac
