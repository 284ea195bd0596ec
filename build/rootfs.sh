#!/usr/bin/env bash
# Prints the folder of what the tests make images of, and first fills it unless it is cached:
# debian.tar, the least Debian that has apt and adduser, and a static busybox.
set -euo pipefail
cd "$(dirname "$0")"

cache=$(pwd -P)/tools/rootfs
recipe=$(cat rootfs.sh debian.sh | sha256sum)
if [[ $(cat "$cache/recipe" 2>/dev/null) == "$recipe" ]]; then
	echo "$cache"
	exit
fi

rm -rf "$cache"
mkdir -p "$cache"
./debian.sh --container --include=adduser,busybox-static \
	--dpkgopt='path-exclude=/usr/lib/*/gconv/*' --dpkgopt='path-exclude=/usr/lib/*/perl-base/unicore/*' >"$cache/debian.tar"
tar -xOf "$cache/debian.tar" ./usr/bin/busybox >"$cache/busybox"
chmod -R a+rX "$cache"
echo "$recipe" >"$cache/recipe"
echo "$cache"
