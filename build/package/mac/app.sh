#!/usr/bin/env bash
# Writes STEM.dmg, which holds Draftbox.app with limactl inside. It runs only on a Mac.
# MAC_IDENTITY names a Developer ID in the keychain, and MAC_NOTARY_KEY (a .p8 file), MAC_NOTARY_KEY_ID and
# MAC_NOTARY_ISSUER are an App Store Connect key. With none of them it writes STEM-unsigned.dmg.
set -euo pipefail

usage="usage: app.sh STAGE VERSION LIMA STEM"
stage=${1:?$usage} version=${2:?$usage} lima=${3:?$usage} stem=${4:?$usage}
here=$(dirname "$0")

signed=${MAC_IDENTITY:-}${MAC_NOTARY_KEY:-}${MAC_NOTARY_KEY_ID:-}${MAC_NOTARY_ISSUER:-}
if [[ -n $signed ]]; then
	missing="is needed too, since Gatekeeper refuses an app that is not both signed and notarised"
	signer=(--sign "${MAC_IDENTITY:?$missing}" --timestamp)
	notary=(--key "${MAC_NOTARY_KEY:?$missing}" --key-id "${MAC_NOTARY_KEY_ID:?$missing}" --issuer "${MAC_NOTARY_ISSUER:?$missing}")
else
	# Entitlements need a signature, if only one that names nobody.
	signer=(--sign -) stem+=-unsigned
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
app=$scratch/volume/Draftbox.app
"$here/bundle.sh" "$stage" "$version" "$lima" "$app"

icons=$scratch/draftbox.iconset
mkdir "$icons"
for size in 16 32 128 256 512; do
	sips -Z $size build/appicon.png --out "$icons/icon_${size}x$size.png" >/dev/null
	sips -Z $((size * 2)) build/appicon.png --out "$icons/icon_${size}x$size@2x.png" >/dev/null
done
iconutil --convert icns --output "$app/Contents/Resources/draftbox.icns" "$icons"

# From the inside out, since --deep would give each program the same entitlements.
sign() { codesign --force --options runtime "${signer[@]}" "$@"; }
xattr -cr "$app"
sign --entitlements "$here/limactl.entitlements" "$app/Contents/Resources/lima/bin/limactl"
for program in draftbox draftboxd; do sign --identifier "dev.draftbox.$program" "$app/Contents/MacOS/$program"; done
sign "$app"
codesign --verify --deep --strict "$app"

image=$scratch/Draftbox.dmg
ln -s /Applications "$scratch/volume"
hdiutil create -volname Draftbox -fs HFS+ -format UDZO -srcfolder "$scratch/volume" "$image"

if [[ -n $signed ]]; then
	codesign "${signer[@]}" --identifier dev.draftbox.image "$image"
	# notarytool can exit with 0 after a rejection.
	xcrun notarytool submit "$image" "${notary[@]}" --wait --timeout 1h --output-format plist >"$scratch/verdict.plist"
	verdict() { plutil -extract "$1" raw -o - "$scratch/verdict.plist"; }
	if [[ $(verdict status) != Accepted ]]; then
		xcrun notarytool log "$(verdict id)" "${notary[@]}" >&2
		echo "Apple did not notarise the app. Its reasons are above." >&2
		exit 1
	fi
	xcrun stapler staple "$image"
fi
mv "$image" "$stem.dmg"
