#!/bin/sh
# Prints X.Y.Z at the tag vX.Y.Z. Any other tree is a prerelease of the next patch, ordered by its commit's time.
set -eu

cd "$(dirname "$0")/.."
# Otherwise `sudo make install` would leave an index that only root can write.
export GIT_OPTIONAL_LOCKS=0
# A repository further up is another project's.
if [ ! -e .git ] || ! commit=$(git rev-parse --verify --quiet HEAD 2>/dev/null); then
	echo dev
	exit
fi

latest() { git tag --sort=version:refname "$@" | sed -nE 's/^v(([0-9]+\.){2}[0-9]+)$/\1/p' | tail -n 1; }
dirty=$(git status --porcelain --untracked-files=no)
release=$(latest --points-at HEAD)
if [ -n "$release" ] && [ -z "$dirty" ]; then
	echo "$release"
	exit
fi

next=$(latest --merged HEAD | awk -F. '{ print $1 "." $2 "." $3 + 1 }')
time=$(TZ=UTC0 git log -1 --no-show-signature --format=%cd --date=format-local:%Y%m%d%H%M%S)
printf '%s-dev.%s.g%.7s%s\n' "${next:-0.1.0}" "$time" "$commit" "${dirty:+.dirty}"
