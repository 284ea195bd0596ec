#!/usr/bin/env bash
# Renders the app's icons from frontend/public/icon.svg, with Chromium.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
browser=$(command -v chromium || command -v chromium-browser)

render() {
	"$browser" --headless --no-sandbox --disable-background-networking --user-data-dir="$scratch" \
		--default-background-color=00000000 --window-size="$1,$1" --screenshot="$2" "file://$PWD/frontend/public/icon.svg"
}
render 1024 build/appicon.png
render 256 app/icon.png
