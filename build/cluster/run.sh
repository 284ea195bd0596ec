#!/usr/bin/env bash
# usage: run.sh COMMAND...
# Runs a command beside a real Kubernetes node, in namespaces and cgroups that end with it, and fails if anything is left.
# DRAFTBOX_TEST_CLUSTER names the node's folder, which holds kubeconfig, kubectl, ctr and logs.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd -P)

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}
(($#)) || fail "usage: build/cluster/run.sh COMMAND..."
((EUID == 0)) || fail "The test node's kubelet needs root. Run this as root."
# On v2 a group with processes cannot hand its controllers on, and the current group must stay as it is.
grep -qE '^[0-9]+:([^:]*,)?memory[,:]' /proc/self/cgroup || fail "The test node needs cgroup v1, and this machine has only v2." \
	"Use a VM that was booted with systemd.unified_cgroup_hierarchy=0."
tools=$("$here/tools.sh")
busybox=$("$here/../rootfs.sh")/busybox

# The current group of each hierarchy.
parents=()
while IFS=: read -r _ controllers group; do
	if [[ -n $controllers ]]; then filter=(-t cgroup -O "$controllers"); else filter=(-t cgroup2); fi
	read -r target root < <(findmnt -rnf -o TARGET,FSROOT "${filter[@]}") || continue
	parents+=("$target/${group#"$root"}")
done </proc/self/cgroup

# remove NAME removes the cgroups and the folder of a node that was told to end.
remove() {
	local parent tries
	for ((tries = 0; tries < 300; tries++)); do
		local busy=
		for parent in "${parents[@]}"; do
			[[ -d $parent/$1 ]] || continue
			# A frozen process does not die.
			find "$parent/$1" -name freezer.state -exec sh -c 'for state; do echo THAWED >"$state"; done' - {} + 2>/dev/null || true
			find "$parent/$1" -depth -type d -delete 2>/dev/null || busy=1
		done
		[[ -n $busy ]] || break
		sleep 0.1
	done
	rm -rf --one-file-system "/tmp/$1"
}

# What a node could change outside its namespaces, and nothing else here has reason to.
settings() {
	(cd /proc/sys && grep -r . vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,hostname,keys} net/ipv4/ip_forward)
	cut -d' ' -f1 /proc/modules 2>/dev/null | sort || true
	ip -o link | cut -d: -f2
	ls -d /run/containerd /var/lib/{kubelet,containerd,cni} /var/log/{pods,containers} /opt/containerd /usr/libexec/kubernetes 2>/dev/null || true
}

finish() {
	local status=$? parent left=
	trap '' INT TERM HUP
	# The kernel ends every process of a PID namespace with its first.
	if [[ -n $node ]]; then kill -KILL "$node" 2>/dev/null && wait "$node" 2>/dev/null || true; fi
	remove "$name"
	# A process would have kept its cgroup, and only processes keep the namespaces.
	for parent in "${parents[@]}" /tmp; do
		if [[ -e $parent/$name ]]; then left+="$parent/$name"$'\n'; fi
	done
	left+=$(grep -F "$name" /proc/self/mountinfo || true)
	left+=$(diff <(echo "$before") <(settings) || true)
	[[ -z $left ]] || fail "The test node left this behind, or changed it:" "$left"
	echo "The test node is gone, and left nothing behind." >&2
	exit "$status"
}

# A run that was killed outright took its processes along, but not these.
for old in /tmp/dbxnode-*; do
	if [[ -O $old && ! -e /proc/${old##*-} ]]; then remove "${old##*/}"; fi
done

name=dbxnode-$$ node=
before=$(settings)
trap finish EXIT
trap 'exit 130' INT TERM HUP
mkdir -m 755 "/tmp/$name"
for parent in "${parents[@]}"; do
	mkdir "$parent/$name"
	for file in cpuset.cpus cpuset.mems; do
		if [[ -f $parent/tasks && -f $parent/$file ]]; then cat "$parent/$file" >"$parent/$name/$file"; fi
	done
done

(
	for parent in "${parents[@]}"; do echo "$BASHPID" >"$parent/$name/cgroup.procs"; done
	# A shell's background job ignores SIGINT, and the command would inherit that.
	exec env --default-signal setpriv --pdeathsig KILL unshare --net --mount --pid --uts --ipc --cgroup --kill-child \
		"$here/node.sh" "/tmp/$name" "$tools" "$busybox" "$@"
) <&0 &
node=$!
status=0
wait "$node" || status=$?
node=
exit "$status"
