#!/usr/bin/env bash
# Lays out APP, a folder such as Draftbox.app, from STAGE and from LIMA, an unpacked release of Lima. app.sh finishes it.
set -euo pipefail
umask 022

usage="usage: bundle.sh STAGE VERSION LIMA APP"
stage=${1:?$usage} version=${2:?$usage} lima=${3:?$usage} contents=${4:?$usage}/Contents
resources=$contents/Resources

if [[ ! -f $stage/bin/draftbox-app ]]; then
	echo "Draftbox.app can be built only on a Mac of its own architecture, and not with APP=no." >&2
	exit 1
fi
if [[ ! -x $lima/bin/limactl || ! -d $lima/share/lima || ! -f $lima/share/doc/lima/LICENSE ]]; then
	echo "LIMA_DIR must be an unpacked release of Lima, with its bin and share, and is $lima." >&2
	exit 1
fi

mkdir -p "$contents/MacOS" "$resources"/lima/{bin,share}
sed "s/@NUMBER@/${version%%-*}/" "$(dirname "$0")/Info.plist" >"$contents/Info.plist"
# codesign takes all in MacOS for a Mac's code, so the guests are resources.
cp "$stage"/bin/* "$contents/MacOS"
cp "$stage"/share/{doc/draftbox,draftbox}/* "$resources"
cp -R "$stage"/share/{man,bash-completion,zsh,fish} "$resources"
cp "$lima/bin/limactl" "$resources/lima/bin"
cp -RL "$lima/share/lima" "$resources/lima/share"
cp "$lima/share/doc/lima/LICENSE" "$resources/lima"
# That one is for VMs that run macOS. It is unsigned, and the notary looks inside.
rm -f "$resources"/lima/share/lima/lima-guestagent.Darwin-*
chmod -R u+w,go+rX "$contents"
