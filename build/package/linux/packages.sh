#!/usr/bin/env bash
# Writes the .deb and the .rpm of STAGE to DIR, an absolute path, with the nfpm that NFPM names.
set -euo pipefail
umask 022

usage="usage: packages.sh STAGE VERSION ARCH DIR"
stage=${1:?$usage} dir=${4:?$usage}
export VERSION=${2:?$usage} ARCH=${3:?$usage}
here=$(cd "$(dirname "$0")" && pwd)
root=$stage.root

"$here/../install.sh" "$root" /usr "$stage"
cp "$here"/{nfpm.yaml,postinstall.sh,preremove.sh} "$root"
cd "$root"
# The package manager keeps the list of files.
rm usr/share/draftbox/installed
install -m 755 "$here/../apparmor.sh" usr/share/draftbox
gzip -9n usr/share/man/man1/*
"${NFPM:-nfpm}" package --packager rpm --target "$dir"

# Debian has its own places for these.
mv usr/share/zsh/{site-functions,vendor-completions}
mv usr/share/doc/draftbox/{LICENSE,copyright}
"${NFPM:-nfpm}" package --packager deb --target "$dir"
