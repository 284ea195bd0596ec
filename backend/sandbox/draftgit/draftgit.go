// Package draftgit runs git on a draft's repository. That happens inside the sandbox,
// since a repository's config runs programs, so nothing that git prints is trusted.
package draftgit

import (
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
)

// CodeFailed is that of a script which did not exit 0, or printed nonsense.
const CodeFailed api.Code = "script_failed"

// maxInput bounds what a script is given of the base's repository.
const maxInput = 64 << 20

// Repo is the repository of a sandbox, which must be running.
type Repo struct {
	// Sandbox is the name, for messages.
	Sandbox string
	// Run runs a shell script in the draft's root, and Ask returns what one prints.
	Run func(ctx context.Context, input []byte, stdout io.Writer, script string, args ...string) error
	Ask func(ctx context.Context, input []byte, script string, args ...string) (string, error)
	// InBase says that the project had a repository.
	InBase bool
	// Writes lists the repository at Root. Own leads from there to the worktree's part, or is ".".
	Writes    draft.Remote
	Root, Own string
	// Base returns the stack that holds a frozen base's repository, and where in it that lies.
	Base func() (draft.Stack, string, error)
}

// prelude keeps git in a sandbox from doing more than a script asks of it.
const prelude = `set -eu
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1 GIT_TERMINAL_PROMPT=0
git() {
	command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false -c log.showSignature=false \
		-c gc.auto=0 -c maintenance.auto=false -c rerere.enabled=false -c submodule.recurse=false "$@"
}
# commit makes one that nobody will see.
commit() { GIT_AUTHOR_NAME=x GIT_AUTHOR_EMAIL=x GIT_COMMITTER_NAME=x GIT_COMMITTER_EMAIL=x git commit-tree -m x "$@"; }
`

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func errAnswer(line string) error {
	return api.Errorf(CodeFailed, "git in the sandbox printed %.100q, which makes no sense", line).Hintf("Check its repository with `git fsck`, inside.")
}

// revisions is the input of `git rev-list --stdin`.
func revisions(wanted, known []string) (input []byte) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		input = append(input, id+"\n"...)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(known))) {
		input = append(input, "^"+id+"\n"...)
	}
	return input
}
