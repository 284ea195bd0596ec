#!/usr/bin/env bash
# Runs the step's script in a sandbox, and reports what came of it.
# shellcheck source-path=SCRIPTDIR
source "$GITHUB_ACTION_PATH/step.sh"

# The runner does not enforce `required`.
[[ -n $(trimmed "$INPUT_RUN") ]] || fail "run is empty. Give the script to run."

checkout=$(cd "$GITHUB_WORKSPACE" && pwd -P)
dir=$(trimmed "$INPUT_WORKING_DIRECTORY")
cd "$checkout"
cd -P -- "${dir:-.}" || fail "working-directory is not a folder: $dir"
# The runner's own files lie beside the checkout.
[[ $PWD/ == "$checkout"/* ]] || fail "working-directory leads out of the checkout: $dir"
project=$PWD
until [[ $project == "$checkout" || -e $project/.git ]]; do project=${project%/*}; done

# The project's own file counts only once it is trusted. By name too, since a link in the checkout must not ask for that.
profile=$(trimmed "$INPUT_PROFILE") trust=
if [[ /$profile == */draftbox.yaml && $profile -ef $project/draftbox.yaml ]]; then profile='' trust=yes; fi

flags=(--name step --project "$project")
for pair in "profile=$profile" "net=$INPUT_NET" "timeout=$INPUT_TIMEOUT"; do
	value=$(trimmed "${pair#*=}")
	[[ -z $value ]] || flags+=("--${pair%%=*}=$value")
done

IFS=$' \t\r\n,' read -r -d '' -a hosts <<<"$INPUT_ALLOW" || true
for host in "${hosts[@]}"; do
	[[ -z $host ]] || flags+=("--allow=$host")
done

# A line of env or a profile could name these, so Draftbox is not given them either.
runners='^(ACTIONS_.*|(GITHUB|GH|GH_ENTERPRISE|GITHUB_ENTERPRISE)_TOKEN|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY))$'
for name in $(compgen -e); do
	[[ ! $name =~ $runners ]] || export -n "${name?}"
done
flags+=(--env=CI=true)
while IFS= read -r line; do
	line=$(trimmed "$line")
	[[ -n $line ]] || continue
	# The line is not shown, since it may be part of a secret.
	[[ $line =~ ^[A-Za-z_][A-Za-z0-9_]*(=|$) ]] || fail "Each line of env is NAME=VALUE or NAME. Pass a value of several lines by its name."
	[[ $line == *=* || ! $line =~ $runners ]] || fail "$line belongs to the runner, and is not passed on. Remove it from env."
	flags+=("--env=$line")
done <<<"$INPUT_ENV"

case $(trimmed "${INPUT_APPLY,,}") in
# A later `draftbox apply` would count as a person's answer to a policy's question.
true) flags+=(--apply) ;;
false | '') ;;
*) fail "apply is true or false, not $INPUT_APPLY." ;;
esac

own_home
[[ -z $trust ]] || draftbox trust --project "$project" || fail "draftbox.yaml could not be trusted."
# In the background, so that a cancelled job's signal is heard. Without -m it would ignore SIGINT, and so would the script.
set -m
draftbox run "${flags[@]}" -- bash --noprofile --norc -eo pipefail -c "$INPUT_RUN" &
set +m
code=0
wait $! || code=$?
output exit-code "$code"

unread="The changes could not be read. The exit code was $code."
changed=false patch=
kept=$(draftbox ls --json) || fail "$unread"
if [[ $kept != '[]' ]]; then
	patch=$(mktemp "$RUNNER_TEMP/draftbox.XXXXXX.patch")
	draftbox diff step >"$patch" || fail "$unread"
	if [[ -s $patch ]]; then changed=true; else patch=; fi
fi
# A sandbox that was applied is gone, but for its record. Its open connections are recorded after that.
record=$(draftbox audit --json --limit 2000) || fail "$unread"
if [[ $record =~ \"type\":\ *\"draft\.applied\" ]]; then changed=true; fi
output changed "$changed"
output patch "$patch"

((code == 0)) || fail "The sandboxed step ended with exit code $code." "$code"
