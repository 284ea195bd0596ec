#!/usr/bin/env bash
# Finds, unpacks or builds Draftbox, and names the folder of its programs.
# shellcheck source-path=SCRIPTDIR
source "$GITHUB_ACTION_PATH/step.sh"

[[ $(uname -s) == Linux ]] || fail "This action needs a Linux runner."
archive=$(trimmed "$INPUT_ARCHIVE") sha256=$(trimmed "${INPUT_SHA256,,}")

if [[ -n $archive$sha256 ]]; then
	[[ -n $archive ]] || fail "sha256 is given, but archive is empty."
	[[ $sha256 =~ ^[0-9a-f]{64}$ ]] || fail "archive needs sha256: the 64 digits of its line in SHA256SUMS."
	dir=$(mktemp -d "$RUNNER_TEMP/draftbox.XXXXXX")
	if [[ $archive == *://* ]]; then
		curl --fail --silent --show-error --location --globoff --proto =https --output "$dir/archive" --url "$archive" ||
			fail "The archive could not be downloaded. It needs an https URL that asks for no sign-in."
	else
		cp -- "$archive" "$dir/archive" || fail "The archive could not be read. A path starts at $PWD."
	fi
	found=$(sha256sum <"$dir/archive" | cut -d' ' -f1)
	[[ $found == "$sha256" ]] || fail "The archive's checksum is $found, not $sha256. Nothing of it was run."
	tar -xzf "$dir/archive" -C "$dir" --strip-components=1 --no-same-owner || fail "The archive is not a .tar.gz."
	programs=$dir/bin
elif found=$(type -P draftbox); then
	programs=$(dirname "$(readlink -f "$found")")
else
	# Later steps of the job find the first one's build.
	programs=$RUNNER_TEMP/draftbox-built-$(cksum <<<"$GITHUB_ACTION_PATH" | cut -d' ' -f1)
	if [[ ! -d $programs ]]; then
		type -P go >/dev/null || fail "There is neither a draftbox nor a go on PATH. Give archive and sha256, or set up Go first."
		echo "Building Draftbox, without its UI."
		# The job's settings are for its own project.
		env -u GOOS -u GOARCH CGO_ENABLED=0 GOWORK=off GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH/../../.." build -mod=readonly -buildvcs=false -trimpath \
			-o "$programs.new/" ./backend/cmd/draftbox ./backend/cmd/draftboxd ./guest/cmd/draftbox-guest || fail "Draftbox could not be built."
		mv "$programs.new" "$programs"
	fi
fi

"$programs/draftbox" version || fail "That Draftbox does not run here. It must be the one for Linux on $(uname -m)."
output programs "$programs"
