#!/usr/bin/env bash
# Installs what `make run` or `make test` needs and this machine lacks.
set -euo pipefail

goal=${1:-}
if [[ $goal != run && $goal != test ]]; then
	echo "usage: build/setup.sh run|test" >&2
	exit 2
fi
if [[ $(uname -s) != Linux ]]; then
	echo "Sandboxes need Linux, and this is $(uname -s)." >&2
	exit 1
fi

build=$(cd "$(dirname "$0")" && pwd -P)
callers_path=$PATH
system_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
PATH=$PATH:$system_path

say() { printf '%s\n' "$@" >&2; }

# as_root SCRIPT runs a script as root, or else ends by telling the user to.
as_root() {
	if ((EUID == 0)); then
		say "Running: $1"
		sh -c "$1" >&2 && return
	elif command -v sudo >/dev/null; then
		say "Running with sudo: $1"
		sudo sh -c "$1" >&2 && return
	fi
	say "" "That could not be done from here. Run this as root, then try again:" "  $1"
	exit 1
}

# have PROGRAM... checks that the programs are there. Tests run in a clean
# environment, and as another user too, so for them nothing in a home counts.
have() {
	local program found
	for program; do
		if [[ $goal == run ]]; then
			PATH=$callers_path command -v "$program" >/dev/null || return
		else
			found=$(PATH=$system_path command -v "$program") || return
			case $(readlink -f "$found") in /root/* | /home/*) return 1 ;; esac
		fi
	done
}

works() { PATH=$system_path "$@" </dev/null >/dev/null 2>&1; }
have_c() { have gcc && works gcc -E -include stdio.h -x c -; }
have_venv() { have python3 && works python3 -c 'import ensurepip, venv'; }
# Some systems' cargo is only rustup's stub, which needs a toolchain in the user's home.
have_rust() { have cargo rustc && works env HOME=/nonexistent RUSTUP_HOME= RUSTUP_AUTO_INSTALL=0 rustc --version; }

manager=
for candidate in apt-get dnf pacman; do
	if command -v $candidate >/dev/null; then
		manager=$candidate
		break
	fi
done

reasons=() packages=
# need CHECK WHAT-AND-WHY APT DNF PACMAN
need() {
	$1 && return
	reasons+=("  - $2")
	case $manager in
	apt-get) packages+=" $3" ;;
	dnf) packages+=" $4" ;;
	pacman) packages+=" $5" ;;
	esac
}

need "have bwrap" "bubblewrap, which makes the sandboxes" bubblewrap bubblewrap bubblewrap
need "have git" "git, to make repositories to work on" git git git
need "have node npm" "Node and npm, to run a Node project" "nodejs npm" "nodejs npm" "nodejs npm"
if [[ $goal == test ]]; then
	need have_c "a C compiler, for the race detector and a C project" "gcc libc6-dev" "gcc glibc-devel" gcc
	need "have make" "make, to build a C project" make make make
	need have_venv "Python with venv, to test a Python project" "python3 python3-venv" python3 python
	need have_rust "Rust and Cargo, to test a Rust project" cargo cargo rust
	need "have javac java" "a JDK, to test a Java project" default-jdk-headless java-devel jdk-openjdk
	need "have mvn" "Maven, to test a Java project" maven maven maven
	need "have ps" "procps, to list processes" procps procps-ng procps-ng
	need "have unshare" "util-linux, to check what a sandbox refuses" util-linux util-linux util-linux
	if ((EUID == 0)); then
		need "have useradd userdel" "useradd, to test as an ordinary user too" passwd shadow-utils shadow
	fi
fi

if ((${#reasons[@]})); then
	say "\`make $goal\` needs these, which are not installed system-wide:" "${reasons[@]}"
	case $manager in
	# One broken source fails the update, though the packages may be there.
	apt-get) as_root "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends$packages" ;;
	dnf) as_root "dnf install -y$packages" ;;
	pacman) as_root "pacman -S --needed --noconfirm$packages" ;;
	*)
		say "This script knows apt, dnf and pacman. Install them with your package manager, then try again."
		exit 1
		;;
	esac
fi

# Ubuntu 24.04 and later withhold a user namespace's powers from programs without a profile.
if [[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]]; then
	guest=$build/bin/draftbox-guest
	if [[ $guest == *[\"\'\\*?{}^@\[\]]* ]]; then
		say "An AppArmor profile cannot safely name $guest." "Move the checkout to a path without quotes or pattern characters."
		exit 1
	fi
	# Each checkout has a profile of its own.
	name=draftbox-guest-$(cksum <<<"$guest" | cut -d' ' -f1)
	file=/etc/apparmor.d/$name
	profile="abi <abi/4.0>, profile $name \"$guest\" flags=(unconfined) { userns, }"
	if [[ $(cat "$file" 2>/dev/null) != "$profile" ]]; then
		say "AppArmor restricts user namespaces here, and sandboxes are made of them." \
			"A profile will allow them for $guest alone." \
			"To undo that: sudo apparmor_parser -R $file && sudo rm $file"
		# Loaded before it is saved, so that the file is there only if it works.
		as_root "echo '$profile' | apparmor_parser -r && echo '$profile' >$file"
	fi
fi
