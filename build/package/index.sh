#!/usr/bin/env bash
# Writes what lists the packages in DIR: SHA256SUMS, and the Homebrew formula if both Mac archives are there.
# DIST_URL is where they will be published. Without it the formula takes them from DIR.
set -euo pipefail
export LC_ALL=C

usage="usage: index.sh VERSION DIR"
version=${1:?$usage}
template=$(<"$(dirname "$0")/mac/draftbox.rb")
cd "${2:?$usage}"

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64; }

mac=draftbox_${version}_darwin
if [[ -f ${mac}_arm64.tar.gz && -f ${mac}_amd64.tar.gz ]]; then
	# Each byte that means something to a URL, to Ruby or to sed is escaped.
	url=${DIST_URL:-$(node -p 'url.pathToFileURL(".").href.replace(/&/g, "%26").replace(/\|/g, "%7C")')}
	if [[ $url == *[\"\\\#\&\|[:space:]]* ]]; then
		echo "DIST_URL must be the plain address of a folder, and is $url." >&2
		exit 1
	fi
	sed "s|@URL@|${url%/}|; s|@VERSION@|$version|; s|@ARM64@|$(sha256 <"${mac}_arm64.tar.gz")|; s|@AMD64@|$(sha256 <"${mac}_amd64.tar.gz")|" \
		<<<"$template" >draftbox.rb
fi

# The formula is a pattern too, so that it may be absent.
shopt -s nullglob
for file in draftbox{_,-,-sdk-}[0-9]*.*.* draftbox.r[b]; do echo "$(sha256 <"$file")  $file"; done >SHA256SUMS
cat SHA256SUMS
