#!/usr/bin/env bash
# The first process of run.sh's namespaces: walls the machine off, starts the node, and runs the command.
set -euo pipefail
if (($$ != 1)); then
	echo "Only build/cluster/run.sh may start this." >&2
	exit 1
fi
here=$(cd "$(dirname "$0")" && pwd -P)
dir=$1 tools=$2 busybox=$3
shift 3
umask 022
mkdir "$dir"/{lib,logs,etc,etc.work,pause}
mkdir -m 1777 "$dir/tmp"

mount --no-mtab -t tmpfs -o mode=755 run /run
mount -t proc proc /proc
mount --bind "$dir/lib" /var/lib
mount --bind "$dir/logs" /var/log
# The users that the tests make stay in here too.
mount -t overlay -o "lowerdir=/etc,upperdir=$dir/etc,workdir=$dir/etc.work" etc /etc

mount -t sysfs -o ro sysfs /sys
mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
	case $controllers in
	'') mount --mkdir -t cgroup2 cgroup2 /sys/fs/cgroup/unified ;;
	name=*) mount --mkdir -t cgroup -o "none,$controllers" cgroup "/sys/fs/cgroup/${controllers#name=}" ;;
	*) mount --mkdir -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers" ;;
	esac
done </proc/self/cgroup

# The kubelet would set these for the whole machine. It is shown what it wants, and can write only the namespace's own network settings.
mkdir -m 700 /run/hidden
# A pod with a user namespace may mount /proc only while one is in sight with nothing on top of it.
mount --mkdir -t proc proc /run/hidden/proc
mount --bind -o ro /proc/sys /proc/sys
mount --bind /run/hidden/proc/sys/net /proc/sys/net
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
	kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
	echo "${setting#*=}" >"/run/hidden/${setting##*/}"
	mount --bind -o ro "/run/hidden/${setting##*/}" "/proc/sys/${setting%=*}"
done
# These were cut off from the machine's mounts by unshare, so they share only with the node's containers.
mount --make-rshared /

hostname node
ip link set lo up
# The kubelet refuses a loopback address. There is no route out.
address=192.0.2.1
ip address add $address/32 dev lo
install -m 644 /dev/null /etc/resolv.conf

mkdir -m 700 /run/node
cp "$here"/{containerd.toml,kubelet.yaml} /run/node
mkdir /run/node/cni
cp "$here/network.conflist" /run/node/cni
ln -s "$(dirname "$(find "$tools/conda" -name ptp -print -quit)")" /run/node/plugins
cert=/run/node/cert.pem key=/run/node/key.pem
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=system:masters/CN=admin \
	-addext "subjectAltName=IP:127.0.0.1,IP:$address" -keyout $key -out $cert 2>/dev/null
# All that this user may do comes from build/kube's binding of the group.
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=draftbox/CN=user \
	-CA $cert -CAkey $key -keyout "$dir/user-key.pem" -out "$dir/user.pem" 2>/dev/null
cp $cert "$dir/ca.pem"
openssl genrsa -out /run/node/accounts.pem 2048 2>/dev/null
install -m 600 /dev/stdin "$dir/kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: admin
contexts: [{name: admin, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority-data: $(base64 -w0 $cert)}}]
users: [{name: admin, user: {client-certificate-data: $(base64 -w0 $cert), client-key-data: $(base64 -w0 $key)}}]
END
install /dev/stdin "$dir/kubectl" <<END
#!/bin/sh
exec '$tools/bin/kubectl' --kubeconfig '$dir/kubeconfig' --cache-dir '$dir/cache' "\$@"
END
install /dev/stdin "$dir/ctr" <<END
#!/bin/sh
exec '$tools/bin/ctr' --namespace k8s.io "\$@"
END

start() {
	env -i PATH="$tools/bin:/usr/sbin:/usr/bin:/sbin:/bin" setsid "$@" </dev/null >"/var/log/$1.log" 2>&1 &
	disown
}
# await WHAT COMMAND...
await() {
	local deadline=$((SECONDS + 180))
	until "${@:2}" >/var/log/await.log 2>&1; do
		if ((SECONDS > deadline)); then
			tail -n 15 /var/log/*.log >&2
			echo "The test node did not start: waited in vain for $1." >&2
			exit 1
		fi
		sleep 0.5
	done
}

start etcd --data-dir /run/node/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
	--listen-peer-urls http://127.0.0.1:2380
start containerd --config /run/node/containerd.toml
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address $address \
	--tls-cert-file $cert --tls-private-key-file $key --client-ca-file $cert --authorization-mode RBAC --allow-privileged \
	--kubelet-client-certificate $cert --kubelet-client-key $key --kubelet-preferred-address-types InternalIP \
	--service-account-issuer https://cluster.example.com --service-account-key-file /run/node/accounts.pem \
	--service-account-signing-key-file /run/node/accounts.pem --service-cluster-ip-range 198.51.100.0/24

# The image that holds a pod's namespaces open.
(
	cd "$dir/pause"
	install "$busybox" sleep
	tar -cf layer.tar sleep
	printf '{"architecture":"%s","os":"linux","config":{"User":"65535:65535","Entrypoint":["/sleep","inf"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
		"$(dpkg --print-architecture)" "$(sha256sum <layer.tar | cut -d' ' -f1)" >config.json
	echo '[{"Config":"config.json","RepoTags":["example.com/pause:1"],"Layers":["layer.tar"]}]' >manifest.json
	tar -cf image.tar manifest.json config.json layer.tar
)
await containerd "$dir/ctr" images import "$dir/pause/image.tar"
if [[ -n ${DRAFTBOX_TEST_GUEST_IMAGE:-} ]]; then
	"$dir/ctr" images import "$DRAFTBOX_TEST_GUEST_IMAGE" >/dev/null
fi

await "the API server" "$dir/kubectl" get --raw /readyz
control=(--kubeconfig "$dir/kubeconfig" --leader-elect=false --secure-port 0 --kube-api-qps 200 --kube-api-burst 400)
start kube-scheduler "${control[@]}"
start kube-controller-manager "${control[@]}" --service-account-private-key-file /run/node/accounts.pem --root-ca-file $cert \
	--flex-volume-plugin-dir /var/lib/flex
start kubelet --kubeconfig "$dir/kubeconfig" --config /run/node/kubelet.yaml --node-ip $address

# Each volume is a folder, and serves one claim.
{
	echo '{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer,
		metadata: {name: folders, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}'
	mkdir -p /var/lib/volumes/{1..200}
	for volume in /var/lib/volumes/*; do
		echo "---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: folder-${volume##*/}}, spec: {storageClassName: folders,
	capacity: {storage: 1Ti}, accessModes: [ReadWriteOnce], local: {path: $volume},
	nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}}}"
	done
} | tr -d '\t' | "$dir/kubectl" create --validate=false -f - >/dev/null
ready() { [[ $("$dir/kubectl" get node node -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}') == True ]]; }
await "the kubelet" ready
await "the controllers" "$dir/kubectl" get serviceaccount default
echo "The test node is ready after $SECONDS s, in $dir." >&2

DRAFTBOX_TEST_CLUSTER=$dir TMPDIR=$dir/tmp "$@"
