# shellcheck shell=bash disable=SC2154,SC2034
# For run.sh: makes a case's root, runs commands in it and clears it away.

user=newcomer uid=1000 home=/home/newcomer

# make_tar names the system's tar, and first makes it unless it is cached: the least Debian that has apt and sudo.
make_tar() {
	local options=(--container --include=sudo) cache=$repo/build/tools/fresh
	tar=$cache/debian-$(cat - "$here/../debian.sh" <<<"${options[*]}" | sha256sum | cut -c1-12).tar
	[[ ! -f $tar ]] || return 0
	rm -rf "$cache"
	mkdir -p "$cache"
	"$here/../debian.sh" "${options[@]}" >"$tar.new"
	mv "$tar.new" "$tar"
}

# The caller's v1 group for each controller that Draftbox uses, by where it is mounted.
declare -A cgroups=()
while IFS=: read -r _ controllers group; do
	[[ ,$controllers, =~ ,(cpu|cpuacct|memory|pids|freezer), ]] || continue
	read -r target top < <(findmnt -rnf -o TARGET,FSROOT -t cgroup -O "$controllers") || continue
	cgroups[$target]=$target/${group#"$top"}
done </proc/self/cgroup

open_root() {
	work='' init='' xvfb='' display='' folder=. delegated=() variables=()
	# Only root can enter it, since it holds a sudo that asks for no password.
	work=$(mktemp -d /var/tmp/dbxfresh-XXXXXX)
	root=$work/root
	umask 022
	mkdir "$root"
	touch "$work/mounts"
	tar -xf "$tar" -C "$root" --numeric-owner --exclude='./dev/*'
	add_user
	pass_network
}

# boot gives the root its namespaces, with what has been lent so far.
boot() {
	mkfifo "$work/ready"
	setpriv --pdeathsig KILL unshare --mount --pid --kill-child "$here/init.sh" "$root" "$work/mounts" >"$work/ready" &
	read -r _ <"$work/ready" || fail "The root did not start."
	init=$(pgrep -P $!)
	start_display
}

close_root() {
	local status=$? group left=
	set +e
	trap '' INT TERM HUP
	if ((status != 0 && status != 130)) && [[ -n $init ]]; then
		tail -v -n 15 "$root$home"/.local/state/draftbox/{manager.log,app.log,guest/log} 2>/dev/null
		[[ -z $display ]] || screenshot failure
	fi
	# The kernel ends every process of a PID namespace with its first, and its mounts go with them.
	[[ -z $init ]] || kill "$init"
	[[ -z $xvfb ]] || kill "$xvfb"
	wait 2>/dev/null
	for group in "${delegated[@]}"; do
		find "$group" -depth -type d -delete || left+="$group"$'\n'
	done
	if [[ -n $work ]]; then
		left+=$(grep -F "$work" /proc/self/mountinfo)
		rm -rf --one-file-system "$work" || left+=$work
	fi
	[[ -z $left ]] || fail "The root left this behind:" "$left"
	exit "$status"
}

add_user() {
	echo "$user:x:$uid:$uid::$home:/bin/bash" >>"$root/etc/passwd"
	echo "$user:*:::::::" >>"$root/etc/shadow"
	echo "$user:x:$uid:" >>"$root/etc/group"
	echo "$user ALL=(ALL) NOPASSWD: ALL" >"$root/etc/sudoers.d/$user"
	install -d -m 700 -o $uid -g $uid "$root$home"
	path=/usr/local/bin:/usr/bin:/bin
}

# pass_network lets apt reach its mirror, and keeps packages from starting servers on the network that it shares.
pass_network() {
	local variable mirror
	cat /etc/resolv.conf >"$root/etc/resolv.conf"
	printf '127.0.0.1 localhost %s\n::1 localhost\n' "$(uname -n)" >"$root/etc/hosts"
	install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/fresh"
	# Not in its usual place, where it would hide that a package needs ca-certificates.
	bundle=/opt/lent/ca.pem
	install -D -m 644 "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$root$bundle"
	mirror=$("$here/../mirror.sh")
	echo "deb $mirror" "$(sed -n 's/^VERSION_CODENAME=//p' "$root/usr/lib/os-release") main" >"$root/etc/apt/sources.list"
	printf '%s;\n' 'Acquire::Check-Valid-Until "false"' 'Acquire::Languages "none"' 'APT::Get::Assume-Yes "true"' "Acquire::https::CaInfo \"$bundle\"" >"$root/etc/apt/apt.conf.d/fresh"
	echo 'Defaults env_keep += "http_proxy https_proxy no_proxy DEBIAN_FRONTEND"' >"$root/etc/sudoers.d/network"
	for variable in {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY DEBIAN_MIRROR; do
		[[ -z ${!variable:-} ]] || variables+=("$variable=${!variable}")
	done
}

# delegate_cgroups gives the user groups beneath the caller's, as a login with systemd would.
delegate_cgroups() {
	local target group
	for target in "${!cgroups[@]}"; do
		group=${cgroups[$target]}/${work##*/}
		mkdir "$group"
		delegated+=("$group")
		chown $uid:$uid "$group"{,/tasks,/cgroup.procs}
		at_boot mount --mkdir --bind "$group" "$root$target"
	done
}

# inside SCRIPT ARG... runs bash as the user, in their home.
inside() (
	local group
	for group in "${delegated[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
	exec nsenter --target "$init" --mount --pid /usr/bin/setpriv --reuid $uid --regid $uid --init-groups \
		/usr/bin/env -i -C $home HOME=$home USER=$user LOGNAME=$user SHELL=/bin/bash LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
		"PATH=$path" "${variables[@]}" bash -eo pipefail -c "$1" bash "${@:2}"
)

# typed SCRIPT ARG... is inside, for what the user would type.
typed() {
	printf '\n$ %s\n' "$1"
	inside "$@" || fail "That ended with exit code $?: $1"
}

# give SOURCE... copies files to the user's home.
give() {
	local source
	for source; do
		cp -R "$source" "$root$home/"
		chown -hR $uid:$uid "$root$home/${source##*/}"
	done
}

# at_boot COMMAND... has init.sh run it, in the root's mount namespace and with the caller's files still in sight.
at_boot() { echo "${@@Q}" >>"$work/mounts"; }

# lend SOURCE TARGET shows a file or a folder of the caller's, read-only.
lend() {
	if [[ -d $1 ]]; then mkdir -p "$root$2"; else install -D /dev/null "$root$2"; fi
	at_boot mount --bind -o ro "$1" "$root$2"
}

# lend_cache SOURCE NAME makes a cache of the caller's the user's own, in their home. Writes and owners stay in an overlay.
lend_cache() {
	[[ -d $1 ]] || return 0
	local target=$root$home/$2 layers
	layers=$(mktemp -d "$work/overlay.XXXXXX")
	mkdir -p "$target" "$layers"/{upper,work}
	chown -R $uid:$uid "$root$home/${2%%/*}"
	at_boot mount -t overlay -o "lowerdir=$1,upperdir=$layers/upper,workdir=$layers/work,metacopy=on,volatile" cache "$target"
	# Unpacked modules are never written to, and are most of the files.
	at_boot find "$target" -ignore_readdir_race -name '?*@v*' -prune -o -exec chown -hf $uid:$uid {} +
}
