#!/usr/bin/env bash
# Writes to DIR the packages of each TARGET, which is OS/ARCH or sdk, in place of any older ones. `make dist` runs it.
set -euo pipefail

usage="usage: dist.sh VERSION DIR TARGET..."
version=${1:?$usage} dir=${2:?$usage}
shift 2

if [[ ! $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]]; then
	echo "Packages need a version such as 1.2.3, and this is $version. Build from a git checkout, or set VERSION." >&2
	exit 1
fi
for target; do
	case $target in
	linux/amd64 | linux/arm64 | darwin/amd64 | darwin/arm64 | windows/amd64 | sdk) ;;
	*)
		echo "There is no package for $target. DIST takes linux/amd64, linux/arm64, darwin/amd64, darwin/arm64, windows/amd64 and sdk." >&2
		exit 1
		;;
	esac
done

# The time of every file in a package.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --no-show-signature --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH
mkdir -p "$dir" build/tmp
dir=$(cd "$dir" && pwd)
# A version follows the name, so that a file such as draftbox-notes.zip stays.
rm -f "$dir"/{draftbox{_,-,-sdk-}[0-9]*.*.*.{tar.gz,zip,deb,rpm,exe,dmg,tgz},draftbox.rb,SHA256SUMS}
scratch=$(mktemp -d build/tmp/dist.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

archive() { CGO_ENABLED=0 go run ./build/package/archive -time "$SOURCE_DATE_EPOCH" -o "$dir/$name.$1" "$stage"; }

for target; do
	if [[ $target == sdk ]]; then
		build/package/sdk.sh "$version" "$dir"
		continue
	fi
	name=draftbox_${version}_${target/\//_}
	stage=$scratch/$name
	make --no-print-directory stage PLATFORM="$target" STAGE="$stage" VERSION="$version"
	case $target in
	linux/*)
		archive tar.gz
		build/package/linux/packages.sh "$stage" "$version" "${target#*/}" "$dir"
		;;
	darwin/*)
		archive tar.gz
		if [[ -n ${LIMA_DIR:-} ]]; then
			build/package/mac/app.sh "$stage" "$version" "$LIMA_DIR" "$dir/$name"
		else
			echo "$target has no Draftbox.app: that takes a Mac and LIMA_DIR. See docs/releasing.md."
		fi
		;;
	windows/*)
		build/package/windows/installer.sh "$stage" "$version" "$dir/$name"
		archive zip
		;;
	esac
done
build/package/index.sh "$version" "$dir"
