#!/bin/sh
# Makes a Debian or Fedora VM fit to hold sandboxes. The manager runs it as root over SSH, with
# the user's name as its argument, whenever the VM has not yet finished this very text.
# It can be repeated, and uses the network only to install what is missing.
set -eu
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
state=/var/lib/draftbox

fail() {
	echo "$*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

# want DEBIAN FEDORA notes the packages that supply something.
want() {
	if has apt-get; then missing="$missing $1"; else missing="$missing $2"; fi
}

find_missing() {
	missing=
	has bwrap || want bubblewrap bubblewrap
	has git || want git git-core
	has node || want nodejs nodejs
	has npm || want npm npm
	python3 -c 'import ensurepip, venv' 2>/dev/null || want 'python3 python3-venv' python3
	has go || want golang-go golang
	{ has cc && [ -e /usr/include/stdio.h ]; } || want 'gcc libc6-dev' 'gcc glibc-devel'
	has make || want make make
	has curl || want curl curl
	has gzip || want gzip gzip
	has modprobe || want kmod kmod
	[ -s /etc/ssl/certs/ca-certificates.crt ] || [ -s /etc/pki/tls/certs/ca-bundle.crt ] || want ca-certificates ca-certificates
	# The guest asks the user's systemd for its cgroups, over this bus.
	[ -e /usr/lib/systemd/user/dbus.socket ] || want 'dbus-user-session libpam-systemd' 'dbus systemd-pam'
}

# shellcheck disable=SC2086 # a list of words
install_missing() {
	find_missing
	# An install that was cut short leaves programs that are there and do not work.
	missing="$missing$(cat "$state/installing" 2>/dev/null || true)"
	[ -n "$missing" ] || return 0
	missing=$(printf '%s\n' $missing | sort -u | tr '\n' ' ')
	echo " $missing" >"$state/installing"
	echo "Installing $missing"
	if has apt-get; then
		export DEBIAN_FRONTEND=noninteractive
		apt='apt-get -q -y -o DPkg::Lock::Timeout=600 -o Acquire::Retries=3'
		dpkg --configure -a || true
		# The image's own timer may hold the lists, and the install says what is really wrong.
		$apt update || { sleep 10 && $apt update; } || true
		$apt install --fix-broken --no-install-recommends $missing || fail "could not install $missing"
		apt-get clean
	elif has dnf; then
		dnf -y --setopt=install_weak_deps=False install $missing || fail "could not install $missing"
	else
		fail "this image has neither apt-get nor dnf, and lacks $missing"
	fi
	rm "$state/installing"
	find_missing
	[ -z "$missing" ] || fail "still missing after the install:$missing"
}

# put FILE LINE... writes a file, and fails if it was already so.
put() {
	file=$1
	shift
	[ "$(cat "$file" 2>/dev/null)" != "$(printf '%s\n' "$@")" ] || return 1
	{ mkdir -p "${file%/*}" && printf '%s\n' "$@" >"$file"; } || fail "could not write $file"
}

load_modules() {
	echo "Loading kernel modules"
	set -- overlay nf_tables nft_chain_nat nft_redir tcp_diag
	put /etc/modules-load.d/draftbox.conf "$@" || true
	# WSL brings its own kernel, whose built-in modules modprobe may not know.
	modprobe -a "$@" || grep -qi microsoft /proc/sys/kernel/osrelease || fail "the kernel lacks one of these modules: $*"
}

allow_namespaces() {
	# The VM exists to run the guest, so it needs no profile that singles the guest out.
	switch=/proc/sys/kernel/apparmor_restrict_unprivileged_userns
	if [ -e "$switch" ]; then
		put /etc/sysctl.d/90-draftbox.conf "kernel.${switch##*/} = 0" || true
		echo 0 >"$switch"
	fi
}

quieten_resolver() {
	# Debian 13's sshd looks up a name for each login over vsock, and LLMNR makes that slow.
	if has resolvectl && put /etc/systemd/resolved.conf.d/draftbox.conf '[Resolve]' LLMNR=no; then
		systemctl try-restart systemd-resolved.service || true
	fi
}

delegated() {
	[ -S "/run/user/$uid/bus" ] || return 1
	# Without v2 there is nothing to delegate, and the guest reports its limits as unenforced.
	[ -e /sys/fs/cgroup/cgroup.controllers ] || return 0
	for controller in cpu memory pids; do
		grep -qsw "$controller" "/sys/fs/cgroup/user.slice/user-$uid.slice/user@$uid.service/cgroup.controllers" || return 1
	done
}

delegate_cgroups() {
	echo "Delegating cgroups"
	put /etc/systemd/system/user@.service.d/draftbox.conf '[Service]' 'Delegate=cpu memory pids' || true
	# Otherwise the guest, and every run, would end with the SSH session.
	loginctl enable-linger "$user"
	# A restart would end the sandboxes of a VM that is only being brought up to date.
	delegated && return 0
	systemctl daemon-reload
	systemctl restart "user@$uid.service"
	delegated || fail "systemd did not delegate the cpu, memory and pids cgroups to $user"
}

main() {
	user=$1
	uid=$(id -u "$user")
	cd /
	mkdir -p "$state"
	# An earlier run may have outlived its manager.
	exec 9>"$state/lock"
	flock 9
	install_missing 9>&-
	load_modules
	allow_namespaces
	quieten_resolver
	delegate_cgroups
	echo "Trying a sandbox"
	sudo -u "$user" bwrap --unshare-all --ro-bind / / true || fail "bubblewrap cannot make a sandbox as $user"
	sync
}

# The script itself comes on stdin, so nothing runs until all of it is here, and nothing else may read it.
main "$@" </dev/null
