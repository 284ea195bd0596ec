#!/usr/bin/env bash
# Makes DESTDIR/PREFIX hold the files of STAGE in place of those installed before. With no STAGE, it only removes those.
set -euo pipefail
umask 022

usage="usage: install.sh [--no-app] DESTDIR PREFIX [STAGE]"
no_app=
if [[ ${1:-} == --no-app ]]; then no_app=$1 && shift; fi
destdir=${1?$usage} prefix=${2?$usage} stage=${3:-}
here=$(dirname "$0")

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# Not every shell expands PREFIX=~/.local.
if [[ $prefix == \~ || $prefix == \~/* ]]; then prefix=$HOME${prefix#\~}; fi
if [[ $destdir == \~ || $destdir == \~/* ]]; then destdir=$HOME${destdir#\~}; fi
[[ $prefix == /* ]] || fail "PREFIX must be an absolute path, and is ${prefix:-empty}."
prefix=${prefix%/}
root=$destdir$prefix
record=share/draftbox/installed
if [[ -n $stage ]]; then
	[[ -d $stage/bin ]] || fail "Nothing is built in $stage. Run \`make\` first."
elif [[ ! -f $root/$record ]]; then
	echo "\`make install\` has put nothing in ${root:-/}."
	exit
fi

writable() { if [[ -e $1 ]]; then [[ -w $1 ]]; else writable "$(dirname "$1")"; fi; }
if ! writable "$root/bin" || ! writable "$root/share/draftbox"; then
	if ((EUID == 0)) || [[ -n $destdir ]] || ! command -v sudo >/dev/null; then
		fail "You cannot write to ${root:-/}. Run this as root, or add PREFIX=~/.local."
	fi
	echo "Only root can write to ${root:-/}, so this goes on with sudo. PREFIX=~/.local needs none." >&2
	# As it is expanded, since root has another home.
	exec sudo "$0" ${no_app:+"$no_app"} '' "$prefix/" "$stage"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/new"
if [[ -f $root/$record ]]; then cp "$root/$record" "$scratch/old"; else touch "$scratch/old"; fi

# put FILE SOURCE renames it into place, so a program that is running keeps its old file.
put() {
	local mode=644
	if [[ $1 == bin/* || $1 == *.sh ]]; then mode=755; fi
	mkdir -p "$(dirname "$root/$1")"
	# Recorded first, so that an install that is cut short can be removed.
	echo "$1" | tee -a "$scratch/new" >>"$root/$record"
	install -m $mode "$2" "$root/$1.new"
	mv -f "$root/$1.new" "$root/$1"
}

apparmor() { [[ -n $destdir ]] || ((EUID != 0)) || "$here/apparmor.sh" "$@"; }

if [[ -n $stage ]]; then
	mkdir -p "$root/bin" "$root/share/draftbox"
	# AppArmor goes by the path without links.
	if [[ -n $destdir ]]; then bin=$prefix/bin; else bin=$(cd "$root/bin" && pwd -P); fi
	profile=
	if [[ -f $stage/bin/draftbox-guest ]]; then profile=$("$here/apparmor.sh" write "$bin/draftbox-guest" "$scratch"); fi

	(cd "$stage" && find bin share -type f) | while read -r file; do
		[[ -z $no_app || $file != */draftbox-app* ]] || continue
		source=$stage/$file
		if [[ $file == *.desktop ]]; then
			# A desktop's PATH may lack the prefix.
			exec_path=$(sed 's/%/%%/g; s/[$`]/\\\\&/g' <<<"$bin/draftbox-app")
			source=$scratch/entry
			{ grep -v '^Exec=' "$stage/$file" && printf 'Exec="%s"\n' "$exec_path"; } >"$source"
		fi
		put "$file" "$source"
	done
	if [[ -n $profile ]]; then
		put "share/draftbox/apparmor/${profile##*/}" "$profile"
		apparmor enable "$profile" || echo "The AppArmor profile was not loaded. \`draftbox doctor\` says if it is needed." >&2
	fi
fi

sort -u "$scratch/old" | comm -23 - <(sort "$scratch/new") | while read -r file; do
	[[ ($file == bin/* || $file == share/*) && $file != *..* ]] || fail "$root/$record names $file, which \`make install\` never writes."
	if [[ $file == share/draftbox/apparmor/* ]]; then apparmor disable "$file"; fi
	rm -f "$root/$file"
done

if [[ -n $stage ]]; then
	install -m 644 "$scratch/new" "$root/$record"
	[[ -n $destdir ]] || echo "Installed in ${root:-/}. With $root/bin on your PATH, run \`draftbox doctor\`."
else
	rm "$root/$record"
	rmdir "$root"/share/{draftbox/apparmor,draftbox,doc/draftbox} 2>/dev/null || true
	echo "Removed from ${root:-/}. Your sandboxes and settings stay."
fi
