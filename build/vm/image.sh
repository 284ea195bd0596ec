#!/usr/bin/env bash
# Prints the folder of the test VM's image, and first makes it unless it is cached.
# Each of its two stages is named after its recipe.
set -euo pipefail
cd "$(dirname "$0")"

provision=$(readlink -f ../../lima-templates/provision.sh)
cache=$(readlink -f ..)/tools/vm
key() { cat "$@" | sha256sum | cut -c1-12; }
base=$cache/base-$(key ../debian.sh base.sh).tar
image=$cache/image-$(key ../debian.sh base.sh disk.sh "$provision")

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		echo "Running with sudo, since the image's files belong to many users: $*"
		sudo --preserve-env=DEBIAN_MIRROR,http_proxy "$@"
	fi
} >&2

mkdir -p "$cache"
if [[ ! -d $image ]]; then
	if [[ ! -f $base ]]; then
		rm -f "$cache"/base-*
		as_root ./base.sh "$base.new"
		mv "$base.new" "$base"
	fi
	as_root rm -rf "$cache"/image-*
	mkdir "$image.new"
	as_root ./disk.sh "$base" "$provision" "$image.new"
	mv "$image.new" "$image"
fi
echo "$image"
