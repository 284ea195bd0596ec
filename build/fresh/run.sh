#!/usr/bin/env bash
# Installs and uses Draftbox as a newcomer would, each way in a new Debian root, and fails if anything is left.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd -P)
repo=${here%/*/*}
usage='usage: build/fresh/run.sh [--caches] [--dist DIR] [CASE...] [VARIABLE=VALUE...]
  CASE            deb, archive, action, install, run or test. The default is all of them.
  --caches        Lends your Go and npm caches and your GOFLAGS, to save time. They are not changed.
  --dist DIR      Takes the packages from DIR. The default is to make them.
  VARIABLE=VALUE  Is given to make test, as in PACKAGES=./guest/tree'

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

cases=() test_variables=() caches='' dist=''
while (($#)); do
	case $1 in
	deb | archive | action | install | run | test) cases+=("$1") ;;
	--caches) caches=1 ;;
	--dist)
		[[ -d ${2:-} ]] || fail "--dist needs a folder." "$usage"
		dist=$(realpath "$2")
		shift
		;;
	[A-Z]*=*) test_variables+=("$1") ;;
	*) fail "$usage" ;;
	esac
	shift
done
((${#cases[@]})) || cases=(deb archive action install run test)

((EUID == 0)) || fail "A root with many users and sudo in it needs root. Run this as root."
[[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) != 1 ]] ||
	fail "AppArmor restricts user namespaces here, and a root may not load a profile for the whole machine." "Use a Debian machine."

source "$here/root.sh"
source "$here/job.sh"
source "$here/cases.sh"

[[ " ${cases[*]} " != *" test "* ]] || ((${#cgroups[@]})) ||
	fail "The case test needs cgroup v1. Its root has no systemd, which on v2 gives a user the groups that the tests of limits need." \
		"Name the other cases, or use a VM that was booted with systemd.unified_cgroup_hierarchy=0."

# The variables of an outer make are not for the inner ones.
unset MAKEFLAGS MAKELEVEL MFLAGS
"$here/../setup.sh" test-fresh
make -s -C "$repo" frontend/node_modules/.package-lock.json
arch=$(dpkg --print-architecture)
if [[ -z $dist && " ${cases[*]} " =~ \ (deb|archive|action)\  ]]; then
	rm -rf "$repo/build/tmp/fresh/dist"
	make -C "$repo" dist "DIST=linux/$arch" DIST_DIR=build/tmp/fresh/dist
	dist=$repo/build/tmp/fresh/dist
fi
make_tar

results=$repo/build/tmp/fresh
mkdir -p "$results"
passed=0 failed=0 job=
# The case hears the signal, and clears its root away.
trap 'trap "" INT TERM HUP; [[ -z $job ]] || kill -TERM -- "-$job"; wait; exit 130' INT TERM HUP
for name in "${cases[@]}"; do
	rm -f "$results/$name"[.-]*
	echo "$name: its log is $results/$name.log"
	# With -m it has a process group, and does not ignore SIGINT.
	set -m
	(
		trap close_root EXIT
		trap 'exit 130' INT TERM HUP
		open_root
		"case_$name"
	) </dev/null >"$results/$name.log" 2>&1 &
	job=$!
	set +m
	if wait $job; then
		passed=$((passed + 1))
		echo "$name: passed"
	else
		failed=$((failed + 1))
		tail -n 40 "$results/$name.log"
		echo "$name: FAILED"
	fi
	job=
done
echo "$passed passed, $failed failed"
((failed == 0))
