#!/bin/sh
set -e
# These are dpkg's and rpm's words for a removal. An upgrade keeps the profile, which running guests need.
case $1 in
remove | 0) /usr/share/draftbox/apparmor.sh disable /usr/share/draftbox/apparmor/draftbox-guest-* ;;
esac
