#!/usr/bin/env bash
# Unpacks apt's OpenSSH server into build/tools/sshd, with the libraries that this machine lacks.
# Installing it would start a server that listens on every address.
set -euo pipefail
cd "$(dirname "$0")"

cache=$(pwd -P)/tools/sshd
if [[ $(LD_LIBRARY_PATH=$cache/lib "$cache/sshd" -V 2>&1) == *OpenSSH* ]]; then
	exit
fi

rm -rf "$cache" "$cache.new"
mkdir -p "$cache.new/lib" "$cache.new/packages"
cd "$cache.new/packages"
libraries=$(apt-get install --simulate --no-install-recommends openssh-server | awk '$1 == "Inst" && $2 ~ /^lib/ && $3 !~ /^\[/ { print $2 }')
# shellcheck disable=SC2086
apt-get download -qq -o APT::Sandbox::User="$(id -un)" openssh-server $libraries
for package in *.deb; do dpkg-deb -x "$package" .; done
# Since OpenSSH 9.8 it is several programs.
find . -type f \( -path ./usr/sbin/sshd -o -name sshd-session -o -name sshd-auth \) -exec cp {} .. \;
find . -name 'lib*.so.*' -exec cp -L {} ../lib \;
cd "$cache.new"
rm -r packages
chmod -R a+rX .
mv "$cache.new" "$cache"
