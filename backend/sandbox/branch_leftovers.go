package sandbox

import (
	"context"
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/project/branch"
	"github.com/draftbox-dev/draftbox/backend/sandbox/draftgit"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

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
	paths, err := s.git(b).Uncommitted(ctx, commit, mayExist)
	if api.IsCode(err, codeScriptFailed) {
		// Git cannot read one of them, so none is known to be safe.
		return v.Paths(), nil
	}
	return paths, err
}

// hasCommitsElsewhere reports whether a draft's repository holds work that is in no ref of the project.
func (s *Service) hasCommitsElsewhere(ctx context.Context, b *box, repo branch.Repo, drafted draftgit.Refs) (bool, error) {
	r, git := b.row(), s.git(b)
	if more, err := git.HasMoreThanCommits(ctx); err != nil || more {
		return true, err
	}
	project, err := repo.Refs(ctx)
	if err != nil {
		return true, err
	}
	// Only the newest of the project's stashes is a ref.
	safe, err := repo.Present(ctx, drafted.Stashes())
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
		base, err := git.BaseRefs(ctx)
		if err != nil {
			return true, err
		}
		safe = append(safe, base.Tips()...)
	}
	return git.Exceeds(ctx, drafted, safe)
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
		drafted, err := s.git(b).Refs(ctx)
		if err != nil || drafted.Head == "" {
			return err
		}
		if summary.Commits, err = s.hasCommitsElsewhere(ctx, b, repo, drafted); err != nil {
			return err
		}
		leftovers, err := s.leftovers(ctx, b, drafted.Head, nil)
		summary.Changes = len(leftovers)
		return err
	})
	return summary, err
}
