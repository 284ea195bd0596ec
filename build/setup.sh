#!/usr/bin/env bash
# Installs what a goal of the Makefile needs and this machine lacks.
set -euo pipefail

goal=${1:-}
case $goal in
ui | app) parts=$goal ;;
run) if [[ $(uname -s) == Linux ]]; then parts="ui sandbox"; else parts="ui lima"; fi ;;
test-wine) parts="sandbox wine installer" ;;
bench) parts="ui sandbox browser debian" ;;
image) parts=debian ;;
dist) if [[ $* == *windows/* ]]; then parts=installer; else parts=; fi ;;
install) if [[ $(uname -s) == Linux ]]; then parts=sandbox; else parts=; fi ;;
soak) parts="ui sandbox" ;;
screenshots) parts="ui sandbox browser debian" ;;
test) parts="ui app sandbox browser window test debian" ;;
test-vm) parts="vm debian" ;;
test-fresh) parts="ui browser debian window fresh" ;;
test-cluster) parts="sandbox debian cluster" ;;
*)
	echo "usage: build/setup.sh ui|app|run|install|image|dist TARGET...|bench|soak|screenshots|test|test-vm|test-cluster|test-fresh|test-wine" >&2
	exit 2
	;;
esac
wants() { [[ " $parts " == *" $1 "* ]]; }

if { wants sandbox || [[ $goal == image ]]; } && [[ $(uname -s) != Linux ]]; then
	echo "\`make $goal\` needs Linux, and this is $(uname -s)." >&2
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
		if [[ $goal != test ]]; then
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
have_webkit() { have pkg-config && pkg-config --exists gtk+-3.0 webkit2gtk-4.1; }
# Debian has a headless build, which opens a page in a fraction of the time.
apt_chromium() { if grep -qsx ID=debian /etc/os-release; then echo chromium-headless-shell; else echo chromium; fi; }
have_chromium() { [[ -x ${CHROMIUM:-} ]] || have chromium-headless-shell || have chromium || have chromium-browser || have google-chrome; }
have_font() { have fc-list && [[ -n $(fc-list :spacing=mono) ]]; }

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

if wants ui; then
	need "have node npm" "Node and npm, to build the UI" "nodejs npm" "nodejs npm" "nodejs npm"
fi
if wants sandbox; then
	need "have bwrap" "bubblewrap, which makes the sandboxes" bubblewrap bubblewrap bubblewrap
	need "have git" "git, to make repositories to work on" git git git
fi
if wants lima; then
	need "have limactl" "Lima 2 (lima-vm.io), which runs the VM that holds the sandboxes" "" "" ""
	need "have git" "git, to make repositories to work on" "" "" ""
fi
if wants installer; then
	need "have makensis" "NSIS, to make the Windows installer" nsis mingw32-nsis nsis
	[[ -z ${WINDOWS_CERTIFICATE:-} ]] || need "have osslsigncode" "osslsigncode, to sign it" osslsigncode osslsigncode osslsigncode
fi
if wants wine; then
	need "have wine wineserver" "Wine, to run the Windows programs" "wine wine64" wine wine
	need "have as ld objcopy" "binutils, to make a library that Wine 8 lacks" binutils binutils binutils
fi
if wants app && [[ $(uname -s) == Darwin ]]; then
	need "works xcode-select -p" "Apple's command line tools, to build the app's window" "" "" ""
fi
# Other systems bring a webview of their own.
if wants app && [[ $(uname -s) == Linux ]]; then
	need have_c "a C compiler, for the app and the race detector" "gcc libc6-dev" "gcc glibc-devel" gcc
	need have_webkit "GTK and WebKitGTK with their headers, for the app's window" "pkg-config libgtk-3-dev libwebkit2gtk-4.1-dev" \
		"pkgconf-pkg-config gtk3-devel webkit2gtk4.1-devel" "pkgconf gtk3 webkit2gtk-4.1"
fi
if wants browser; then
	need have_chromium "Chromium, to drive the UI" "$(apt_chromium)" chromium chromium
	need have_font "a font, to draw the UI" "fontconfig fonts-dejavu-core" "fontconfig dejavu-sans-fonts dejavu-sans-mono-fonts" "fontconfig ttf-dejavu"
	need "have vim" "Vim, to try the UI's terminal" vim vim-enhanced vim
fi
if wants window; then
	need "have Xvfb" "Xvfb, a display for the app's window" "xvfb xauth" "xorg-x11-server-Xvfb xorg-x11-xauth" "xorg-server-xvfb xorg-xauth"
	need "have xdotool" "xdotool, to type in that window" xdotool xdotool xdotool
fi
if wants test; then
	need "have make" "make, to build a C project" make make make
	need have_venv "Python with venv, to test a Python project" "python3 python3-venv" python3 python
	need have_rust "Rust and Cargo, to test a Rust project" cargo cargo rust
	need "have javac java" "a JDK, to test a Java project" default-jdk-headless java-devel jdk-openjdk
	need "have mvn" "Maven, to test a Java project" maven maven maven
	need "have curl" "curl, to test the network" curl curl curl
	need "have ssh" "an SSH client, to test git over SSH" openssh-client openssh-clients openssh
	need "have sqlite3 strace" "SQLite's shell and strace, to test the system call filters" "sqlite3 strace" "sqlite strace" "sqlite strace"
	need "have tcsh" "tcsh, to test an SSH host whose login shell is not sh" tcsh tcsh tcsh
	# With apt it would be started at once, so there it is only unpacked.
	[[ $manager == apt-get ]] || need "have sshd" "an SSH server, which the tests run on loopback" "" openssh-server openssh
	need "works python3 -m pip --version" "pip, to test the packages preset" python3-pip python3-pip python-pip
	need "have ps" "procps, to list processes" procps procps-ng procps-ng
	need "have unshare" "util-linux, to check what a sandbox refuses" util-linux util-linux util-linux
	if ((EUID == 0)); then
		need "have useradd userdel" "useradd, to test as an ordinary user too" passwd shadow-utils shadow
	fi
fi

if wants debian; then
	need "have mount" "mount, which mmdebstrap and the tests run" mount util-linux util-linux
	need "have mmdebstrap dpkg-deb" "mmdebstrap and dpkg, to make Debian systems and a package" mmdebstrap "mmdebstrap dpkg" "mmdebstrap dpkg"
	need "test -f /usr/share/keyrings/debian-archive-keyring.gpg" "Debian's keys, to check its packages" debian-archive-keyring debian-keyring debian-archive-keyring
fi

if wants cluster; then
	if ((EUID != 0)) || [[ $manager != apt-get ]]; then
		say "The test node needs root, for its kubelet, and apt, for its containerd."
		exit 1
	fi
	need "have ip" "iproute2, for the node's network namespace" iproute2 "" ""
	need "have openssl" "OpenSSL, to make the node's certificates" openssl "" ""
	need "have unshare setpriv findmnt" "util-linux, to wall the node off" util-linux "" ""
	need "works useradd --help" "useradd, to test as an ordinary user" passwd "" ""
fi

if wants fresh; then
	if ((EUID != 0)) || [[ $manager != apt-get ]]; then
		say "A fresh Debian needs root, to enter it, and apt, for the tools that watch it."
		exit 1
	fi
	need "have git" "git, to clone the checkout" git "" ""
	need "have xwdtopnm pnmtopng" "Netpbm, to save pictures of the window" netpbm "" ""
	need "have tesseract" "Tesseract, to read them" tesseract-ocr "" ""
	need "have pgrep" "procps, to list processes" procps "" ""
	need "have unshare nsenter setpriv findmnt" "util-linux, to wall that system off" util-linux "" ""
fi
if wants vm; then
	if [[ $(uname -sm) != "Linux x86_64" || $manager != apt-get ]]; then
		say "The test VM's image is made with apt on x86_64 Linux, and this is $(uname -sm) with ${manager:-no known package manager}."
		exit 1
	fi
	need "have qemu-system-x86_64 qemu-img" "QEMU, to run the VM" "qemu-system-x86 qemu-utils" "" ""
	need "have ssh ssh-keygen" "an SSH client, to reach the VM" openssh-client "" ""
	need "have git" "git, to make repositories to work on" git "" ""
	need "works mke2fs -V" "mke2fs, to make the VM's disk" e2fsprogs "" ""
	if ((EUID == 0)); then
		need "works useradd --help" "useradd, since Lima refuses root" passwd "" ""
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
		if [[ $(uname -s) == Darwin ]]; then
			say "\`xcode-select --install\` and \`brew install lima node makensis\` install all of them. Then try again."
		else
			say "This script knows apt, dnf and pacman. Install them with your package manager, then try again."
		fi
		exit 1
		;;
	esac
fi

if { wants test || [[ $goal == screenshots ]]; } && ! have sshd && ! "$build/sshd.sh"; then
	as_root "apt-get update -qq"
	"$build/sshd.sh"
fi

# Vite needs one of these, and some systems' own Node is older.
if wants ui && ! PATH=$callers_path node -e 'const [a, b] = process.versions.node.split(".").map(Number)
	process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)'; then
	say "The UI is built with Node 20.19, or 22.12 or later, and this is $(node --version)." "Put a newer one first on PATH, then try again."
	exit 1
fi

# Ubuntu 24.04 and later withhold a user namespace's powers from programs without a profile.
if wants sandbox && [[ $goal != install && $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]]; then
	guest=$build/bin/draftbox-guest
	# Each checkout has a profile of its own.
	if ! grep -qsF "\"$guest\"" /etc/apparmor.d/draftbox-guest-*; then
		profile=$("$build/package/apparmor.sh" write "$guest" "$build/tmp")
		say "AppArmor restricts user namespaces here, and sandboxes are made of them." \
			"A profile will allow them for $guest alone." \
			"To undo that: sudo '$build/package/apparmor.sh' disable ${profile##*/}"
		as_root "'$build/package/apparmor.sh' enable '$profile'"
	fi
fi
