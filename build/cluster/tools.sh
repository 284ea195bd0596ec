#!/usr/bin/env bash
# Prints the folder of the programs that the test node is made of, and first fills it unless it is cached.
set -euo pipefail
cd "$(dirname "$0")"

cache=$(cd .. && pwd -P)/tools/cluster
if [[ $(cat "$cache/recipe" 2>/dev/null) == $(sha256sum <tools.sh) ]]; then
	echo "$cache"
	exit
fi

if ! command -v micromamba >/dev/null; then
	echo "The test node's Kubernetes comes from conda-forge. Install micromamba, put it on PATH, then try again." >&2
	exit 1
fi
mirror=$(../mirror.sh)

rm -rf "$cache"
mkdir -p "$cache"
work=$cache/work
trap 'rm -rf "$work"' EXIT

echo "Fetching Kubernetes, etcd, runc and the CNI plugins." >&2
CONDA_PKGS_DIRS=$work/conda HOME=$work micromamba create --quiet --yes --root-prefix "$work/conda" --prefix "$cache/conda" --override-channels -c conda-forge \
	'kubernetes-server=1.34' 'kubernetes-node=1.34' 'kubernetes-client=1.34' etcd 'runc>=1.2' cni-plugins >&2

# Pods with a user namespace need containerd 2. An apt with a state of its own checks the signatures and installs nothing.
echo "Fetching containerd from Debian testing." >&2
mkdir -p "$work"/apt/{lists/partial,archives/partial,none}
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror testing main" >"$work/apt/sources.list"
apt=(apt-get -qq -o Dir::Etc::SourceList="$work/apt/sources.list" -o Dir::Etc::SourceParts="$work/apt/none"
	-o Dir::Etc::PreferencesParts="$work/apt/none" -o Dir::State="$work/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt"
	-o Acquire::Languages=none -o Acquire::Check-Valid-Until=false -o APT::Sandbox::User="$(id -un)" -o APT::Update::Error-Mode=any)
"${apt[@]}" update >&2
(cd "$work" && "${apt[@]}" download containerd) >&2
dpkg-deb --extract "$work"/containerd_*.deb "$work/containerd"

mkdir "$cache/bin"
mv "$work"/containerd/usr/bin/{containerd,containerd-shim-runc-v2,ctr} "$cache/bin"
for program in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl runc; do
	ln -s "../conda/bin/$program" "$cache/bin"
done
"$cache/bin/containerd" --version >&2
chmod -R a+rX "$cache"
sha256sum <tools.sh >"$cache/recipe"
echo "$cache"
