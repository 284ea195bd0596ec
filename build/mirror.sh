#!/usr/bin/env bash
# Prints the address of a Debian mirror: DEBIAN_MIRROR, or else apt's.
set -euo pipefail

# shellcheck disable=SC2016
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)}
if [[ -z $mirror ]]; then
	echo "apt knows no Debian mirror here. Run 'apt-get update', or set DEBIAN_MIRROR to the address of one." >&2
	exit 1
fi
echo "$mirror"
