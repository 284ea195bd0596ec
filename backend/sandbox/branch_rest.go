package sandbox

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/project/branch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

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

// leftovers lists the draft's changes that a commit lacks. Committed adds paths
// at which the draft may have gone back to its base, as [commitCheck] has them.
func (s *Service) leftovers(ctx context.Context, b *box, commit string, committed map[string]bool) ([]string, error) {
	v, err := s.compareDraft(ctx, b.row(), "")
	if err != nil {
		return nil, err
	}
	defer v.Close()
	mayExist := maps.Clone(committed)
	if mayExist == nil {
		mayExist = map[string]bool{}
	}
	// No more can be said of a deletion, or of a submodule.
	maps.DeleteFunc(mayExist, func(_ string, isFile bool) bool { return !isFile })
	for _, c := range v.Changes {
		if c.After.Kind == tree.File || c.After.Kind == tree.Link {
			mayExist[c.Path] = true
		} else if c.Before.Kind == tree.File || c.Before.Kind == tree.Link {
			mayExist[c.Path] = false
		}
	}
	var gone, others []byte
	for _, path := range slices.Sorted(maps.Keys(mayExist)) {
		if mayExist[path] {
			others = append(others, path+"\x00"...)
		} else {
			gone = append(gone, path+"\x00"...)
		}
	}
	text, err := s.ask(ctx, b, append(gone, others...), gitPrelude+printUncommitted, commit, strconv.Itoa(len(gone)))
	if api.IsCode(err, codeScriptFailed) {
		// Git cannot read one of them, so none is known to be safe.
		return v.Paths(), nil
	}
	return slices.DeleteFunc(strings.Split(text, "\x00"), func(path string) bool {
		_, asked := mayExist[path]
		return !asked
	}), err
}

// hasCommitsElsewhere reports whether a draft's repository holds work that is in no ref of the project.
func (s *Service) hasCommitsElsewhere(ctx context.Context, b *box, repo branch.Repo, drafted refs) (bool, error) {
	r := b.row()
	written, err := s.scanGitWrites(ctx, r)
	if err != nil || written.lfs || written.other != "" {
		return true, err
	}
	project, err := repo.Refs(ctx)
	if err != nil {
		return true, err
	}
	// Only the newest of the project's stashes is a ref.
	safe, err := repo.Present(ctx, refs{stashes: drafted.stashes}.tips())
	if err != nil {
		return true, err
	}
	safe = slices.AppendSeq(safe, maps.Values(project))
	for _, mark := range r.Branches {
		if repo.Keeps(ctx, mark.Commit) {
			safe = append(safe, mark.Tip)
		}
	}
	if r.Frozen != nil {
		base, err := s.baseRefs(ctx, b)
		if err != nil {
			return true, err
		}
		safe = append(safe, base.tips()...)
	}
	other, err := s.ask(ctx, b, revisions(drafted.tips(), safe), gitPrelude+"git rev-list -n 1 --ignore-missing --stdin")
	return other != "", err
}

// lessBranches takes out of a summary the commits that the project's branches
// hold, and the changes that those made. It needs the box's lock.
func (s *Service) lessBranches(ctx context.Context, b *box, summary api.Summary) (api.Summary, error) {
	r := b.row()
	// A sync copies in commits that the project has, which only git can tell from the draft's own.
	if !summary.Commits || len(r.Branches) == 0 && (r.Frozen == nil || r.GitDir == "" || summary.Changes > 0) {
		return summary, nil
	}
	repo, err := branch.Open(r.Project, string(r.GitDir), string(r.CommonDir))
	if err != nil {
		return summary, err
	}
	err = s.whileRunning(b, func() error {
		drafted, err := s.draftRefs(ctx, b)
		if err != nil || drafted.head == "" {
			return err
		}
		if summary.Commits, err = s.hasCommitsElsewhere(ctx, b, repo, drafted); err != nil {
			return err
		}
		leftovers, err := s.leftovers(ctx, b, drafted.head, nil)
		summary.Changes = len(leftovers)
		return err
	})
	return summary, err
}
