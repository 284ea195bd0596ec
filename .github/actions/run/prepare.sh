#!/usr/bin/env bash
# Gives the runner what sandboxes need and it lacks.
# shellcheck source-path=SCRIPTDIR
source "$GITHUB_ACTION_PATH/step.sh"

as_root() { if ((EUID == 0)); then "$@"; else sudo --non-interactive "$@"; fi; }

if ! type -P bwrap >/dev/null; then
	echo "Installing bubblewrap."
	# One broken source fails the update, though the package may be there.
	as_root apt-get update -qq || true
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends bubblewrap ||
		fail "bubblewrap could not be installed, which takes apt and root or sudo. Install it in an earlier step."
fi

# Ubuntu 24.04 and later withhold a user namespace's powers from programs without a profile.
[[ $(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null) == 1 ]] || exit 0
own_home
# The package brings a profile, and an earlier step may have loaded one.
! draftbox run --rm --no-project -- true >/dev/null 2>&1 || exit 0

guest=$(readlink -f "$DRAFTBOX_PROGRAMS/draftbox-guest")
profile=$(sh "$GITHUB_ACTION_PATH/../../../build/package/apparmor.sh" write "$guest" "$DRAFTBOX_HOME") || fail "No AppArmor profile can name $guest."
echo "Letting $guest make user namespaces, until the runner restarts."
as_root apparmor_parser --replace --skip-cache "$profile" ||
	fail "The AppArmor profile could not be loaded, which takes root or sudo. Install Draftbox's package on the runner."
