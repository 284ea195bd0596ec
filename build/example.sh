#!/usr/bin/env bash
# Runs the example project's release script in a sandbox and shows the draft.
# With "open", only opens the UI on it. With "clean", only removes what the last time left.
set -euo pipefail

build=$(cd "$(dirname "$0")" && pwd -P)
project=$build/tmp/example
export DRAFTBOX_HOME=$build/tmp/home PATH=$build/bin:$PATH

if [[ ${1:-} == open ]]; then
	if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} || $(uname -s) != Linux ]]; then
		printf '\nOpening the app. Its first build takes a few minutes.\n'
		make --silent --no-print-directory -C "$build/.." app && draftbox app example --tab changes && exit
	fi
	# shellcheck disable=SC2016
	printf '\nTo see the draft in a browser, use this link. It works once, and `draftbox ui example` makes another.\n\n'
	exec draftbox ui example --tab changes
fi

if [[ -d $DRAFTBOX_HOME && $(uname -s) != Linux && ${1:-} != clean ]]; then
	# The VM stays, since it takes minutes to make.
	draftbox rm -f example 2>/dev/null || true
elif [[ -d $DRAFTBOX_HOME ]]; then
	if [[ -x $build/bin/draftbox ]]; then
		[[ $(uname -s) == Linux ]] || draftbox machine rm -f lima
		draftbox shutdown
	fi
	# Overlays leave folders that even their owner cannot enter.
	chmod -R u+rwX "$DRAFTBOX_HOME"
	# A window that is still open stays this home's only one.
	find "$DRAFTBOX_HOME" -mindepth 1 -maxdepth 1 ! -name 'app.*' ! -name window.json -exec rm -rf {} +
fi
rm -rf "$project"
if [[ ${1:-} == clean ]]; then
	rm -rf "$DRAFTBOX_HOME"
	exit
fi

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

mkdir -p "$project"
# This keeps `go build ./...` out of the drafts.
echo "module scratch" >"$build/tmp/go.mod"
cp -R "$build/example/." "$project"
cd "$project"
# The user's hooks and signing have no business in a scratch repository.
GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 sh -ec '
	git -c init.defaultBranch=main init -q
	git add -A
	git -c user.name=Example -c user.email=example@example.com commit -q -m "Add the example"'

echo "The example's release script runs the tests, then rewrites, adds and deletes files."
show draftbox run --name example -- npm run --silent release
show draftbox diff example
show git status --short
cat <<END

Git lists nothing: the project is as it was, and the changes are in the draft. To take them:

  export DRAFTBOX_HOME=$(printf %q "$DRAFTBOX_HOME") PATH=$(printf %q "$build/bin"):"\$PATH"
  cd $(printf %q "$project")
  draftbox apply example

With that PATH, \`draftbox run -- COMMAND\` works in any project of yours.
\`make run\` and \`make clean\` empty that DRAFTBOX_HOME, so unset it for drafts that you want to keep.
END
