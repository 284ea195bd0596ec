# shellcheck shell=bash
# What each step starts with. Until it ends, nothing that is printed counts as a workflow command.
set -euo pipefail
unset CDPATH
# The runner keeps no order between the two streams, so stderr could come outside the pause.
exec 2>&1 </dev/null

resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
export -n resume
echo "::stop-commands::$resume"

# tidy is replaced by a step that starts something.
tidy() { :; }

failure=
finish() {
	local status=$?
	trap '' INT TERM
	tidy || true
	printf '\n::%s::\n' "$resume"
	if [[ -n $failure ]]; then
		failure=${failure//'%'/%25} failure=${failure//$'\r'/%0D} failure=${failure//$'\n'/%0A}
		echo "::error title=Draftbox::$failure"
	fi
	exit "$status"
}
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# fail MESSAGE [CODE]
fail() {
	failure=$1
	exit "${2:-125}"
}

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# trimmed TEXT prints it without the white space that YAML's block styles leave around it.
trimmed() {
	local text=${1#"${1%%[![:space:]]*}"}
	printf %s "${text%"${text##*[![:space:]]}"}"
}

# own_home gives the step a Draftbox that nobody watches, so whatever would ask is refused at once.
own_home() {
	DRAFTBOX_HOME=$(mktemp -d "$RUNNER_TEMP/draftbox-home.XXXXXX")
	export DRAFTBOX_HOME
	unset DRAFTBOX_MACHINE
	# shellcheck disable=SC2317,SC2329
	tidy() {
		draftbox shutdown >/dev/null 2>&1 || echo "Draftbox could not be shut down."
		wait
		# Overlays leave folders that even their owner cannot enter.
		chmod -R u+rwX "$DRAFTBOX_HOME" && rm -rf "$DRAFTBOX_HOME"
	}
}

draftbox() { "$DRAFTBOX_PROGRAMS/draftbox" "$@"; }
