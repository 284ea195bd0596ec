#!/bin/sh
set -e
/usr/share/draftbox/apparmor.sh enable /usr/share/draftbox/apparmor/draftbox-guest-* ||
	echo "Draftbox's AppArmor profile was not loaded. \`draftbox doctor\` says if it is needed." >&2
