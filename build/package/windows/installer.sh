#!/usr/bin/env bash
# Gives the app in STAGE its icon, signs the programs there, and writes their installer, STEM_setup.exe.
# Without WINDOWS_CERTIFICATE nothing is signed, and the installer's name says so.
set -euo pipefail

usage="usage: installer.sh STAGE VERSION STEM"
stage=${1:?$usage} version=${2:?$usage} stem=${3:?$usage}
here=build/package/windows

if [[ -f $stage/bin/draftbox-app.exe ]]; then
	"${WINRES:-go-winres}" patch --in $here/winres.json --no-backup \
		--file-version "$version" --product-version "$version" "$stage/bin/draftbox-app.exe"
fi

options=(-V2 -WX -NOCD "-DSTAGE=${stage//\//\\}" "-DVERSION=$version" "-DNUMBER=${version%%-*}")
installer=${stem}_setup-unsigned.exe
if [[ -n ${WINDOWS_CERTIFICATE:-} ]]; then
	for program in "$stage"/bin/*.exe; do $here/sign.sh "$program"; done
	options+=(-DSIGN) installer=${stem}_setup.exe
fi
makensis "${options[@]}" $here/installer.nsi
[[ -z ${WINDOWS_CERTIFICATE:-} ]] || $here/sign.sh "$stage.exe"
mv "$stage.exe" "$installer"
