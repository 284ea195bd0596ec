#!/usr/bin/env bash
# Fills the share folder of STAGE, whose bin holds the programs for OS.
set -euo pipefail

usage="usage: share.sh STAGE OS VERSION"
stage=${1:?$usage} os=${2:?$usage} version=${3:?$usage}
share=$stage/share
# What runs here is for this computer, whichever the stage is for.
export CGO_ENABLED=0 GOOS='' GOARCH=''

put() { mkdir -p "$(dirname "$share/$1")" && cat >"$share/$1"; }

put doc/draftbox/LICENSE <LICENSE
build/package/notices.sh "$stage"/bin/* | put doc/draftbox/THIRD-PARTY.txt
# These are only ever sent to a machine, so they stay off PATH.
mkdir -p "$share/draftbox"
mv "$stage"/bin/draftbox-guest-linux-* "$share/draftbox"

[[ $os != windows ]] || exit 0
go run ./backend/cli/reference -man "$share/man/man1" -version "$version"
go run ./backend/cmd/draftbox completion bash | put bash-completion/completions/draftbox
go run ./backend/cmd/draftbox completion zsh | put zsh/site-functions/_draftbox
go run ./backend/cmd/draftbox completion fish | put fish/vendor_completions.d/draftbox.fish

[[ $os == linux && -f $stage/bin/draftbox-app ]] || exit 0
put applications/draftbox-app.desktop <build/package/linux/draftbox-app.desktop
put icons/hicolor/256x256/apps/draftbox-app.png <app/icon.png
put icons/hicolor/scalable/apps/draftbox-app.svg <frontend/public/icon.svg
