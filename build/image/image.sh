#!/usr/bin/env bash
# Writes the guest's OCI image to TAR, named draftbox-guest:VERSION.
# IMAGE_PACKAGES names the Debian packages that sandboxes find in their `host` image.
set -euo pipefail
usage="usage: image.sh GUEST VERSION TAR"
guest=$(readlink -f "${1:?$usage}") version=${2:?$usage} tar=$(readlink -m "${3:?$usage}")
cd "$(dirname "$0")"

# What lima-templates/provision.sh gives the VM, and ps.
everyday="git nodejs npm python3 python3-venv golang-go gcc libc6-dev make curl procps"
system=$(./system.sh "${IMAGE_PACKAGES-$everyday}")
mkdir -p "$(dirname "$tar")"
CGO_ENABLED=0 go run . -system "$system" -guest "$guest" -name "draftbox-guest:$version" -o "$tar"
