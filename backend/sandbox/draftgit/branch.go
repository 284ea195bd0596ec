package draftgit

import (
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/project/branch"
)

// Pack has the sandbox pack what the project lacks of a commit.
func (g Repo) Pack(ctx context.Context, repo branch.Repo, tip string, w io.Writer) error {
	text, err := g.Ask(ctx, nil, prelude+`git rev-list -n "$1" "$2" --`, strconv.Itoa(branch.MaxCommits+1), tip)
	if err != nil {
		return err
	}
	history := strings.Fields(text)
	if i := slices.IndexFunc(history, func(id string) bool { return !objectID.MatchString(id) }); i >= 0 {
		return errAnswer(history[i])
	}
	common, err := repo.Present(ctx, history)
	if err != nil {
		return err
	}
	return g.Run(ctx, revisions([]string{tip}, common), w, prelude+"git pack-objects -q --revs --delta-base-offset --stdout")
}

// printUncommitted takes $2 bytes of paths that are gone, and then those that may
// not be. It prints the ones that differ from the commit $1. It has an index of
// its own, since the draft's can be told to overlook a file.
const printUncommitted = `
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/paths"
export GIT_INDEX_FILE="$scratch/index"
here() { git -c core.splitIndex=false -c core.sparseCheckout=false -c core.ignoreStat=false -c core.safecrlf=false "$@"; }
here read-tree $1
head -c $2 "$scratch/paths" | here update-index --force-remove -z --stdin
tail -c +$(($2 + 1)) "$scratch/paths" | here update-index --add --remove --replace --info-only -z --stdin
here diff-index --cached --no-renames --name-only -z $1 --
`

// Uncommitted returns those of some paths that differ from a commit. For each, mayExist is false if it is known to be gone.
func (g Repo) Uncommitted(ctx context.Context, commit string, mayExist map[string]bool) ([]string, error) {
	var gone, others []byte
	for _, path := range slices.Sorted(maps.Keys(mayExist)) {
		if mayExist[path] {
			others = append(others, path+"\x00"...)
		} else {
			gone = append(gone, path+"\x00"...)
		}
	}
	text, err := g.Ask(ctx, append(gone, others...), prelude+printUncommitted, commit, strconv.Itoa(len(gone)))
	return slices.DeleteFunc(strings.Split(text, "\x00"), func(path string) bool {
		_, asked := mayExist[path]
		return !asked
	}), err
}

// Exceeds reports whether refs lead to a commit that the known ones do not.
func (g Repo) Exceeds(ctx context.Context, refs Refs, known []string) (bool, error) {
	other, err := g.Ask(ctx, revisions(refs.Tips(), known), prelude+"git rev-list -n 1 --ignore-missing --stdin")
	return other != "", err
}
