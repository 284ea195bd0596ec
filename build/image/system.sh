#!/usr/bin/env bash
# Prints the path of the image's lower layer, and first makes it unless it is cached:
# Debian with bubblewrap, the user draftbox and the packages that are named.
set -euo pipefail
cd "$(dirname "$0")"

packages=$(tr -s ', \t\r' '\n' <<<"bubblewrap ca-certificates $*" | sed '/^$/d' | LC_ALL=C sort -u | paste -sd,)
key() { sha256sum | cut -c1-12; }
cache=$(readlink -f ..)/tools/image
stem=$cache/system-$(key <<<"$packages")
layer=$stem-$(cat system.sh ../debian.sh | key).tar.gz

mkdir -p "$cache"
exec 9>"$stem.lock"
flock 9
if [[ ! -f $layer ]]; then
	rm -f "$stem"-*
	# shellcheck disable=SC2016
	../debian.sh --container --include="$packages" \
		--customize-hook='echo draftbox:x:1000:1000::/home/draftbox:/bin/bash >>"$1/etc/passwd" && echo draftbox:x:1000: >>"$1/etc/group"' \
		--customize-hook='install -d -o 1000 -g 1000 "$1/home/draftbox" "$1/var/lib/draftbox"' \
		--customize-hook='find "$1" -xdev -perm /6000 ! -type l -exec chmod ug-s {} +' 9>&- | gzip >"$layer.new"
	mv "$layer.new" "$layer"
fi
echo "$layer"
