package sandbox

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/caution"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/project/branch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxListed bounds each list in the answer about a branch or a mirror.
const maxListed = 100

// branchMark is a branch that holds a draft's commits. Its JSON is part of the database's format.
type branchMark struct {
	branch.Mark
	// Tip is the draft's commit, which signing replaces.
	Tip string `json:"tip"`
	// By is the sandbox that wrote it, since a fork inherits the mark.
	By string `json:"by"`
}

// Branch brings the commits at a draft's HEAD into the project's repository.
func (s *Service) Branch(ctx context.Context, caller auth.Caller, ref Ref, request api.CreateBranch) (result api.Branch, _ error) {
	b, err := s.lockToWork(caller, auth.Apply, ref)
	if err != nil {
		return result, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err := r.usable("take a branch from"); err != nil {
		return result, err
	}
	if r.GitDir == "" {
		return result, api.Errorf(api.CodeWrongState, "cannot take a branch from sandbox %s: it was not made from a git repository", r.Name).
			Hintf("Apply its files with `draftbox apply %s`.", r.Name)
	}
	repo, err := branch.Open(r.Project, string(r.GitDir), string(r.CommonDir))
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout,
		api.Errorf(api.CodeTooLarge, "the draft's commits did not come over in %s", scriptTimeout).Hintf("Bring over fewer or smaller commits."))
	defer cancel()
	err = s.whileRunning(b, func() (err error) {
		result, err = s.branch(ctx, b, repo, request)
		return err
	})
	return result, err
}

func (s *Service) branch(ctx context.Context, b *box, repo branch.Repo, request api.CreateBranch) (result api.Branch, _ error) {
	r, name := b.row(), request.Branch
	project, err := repo.Refs(ctx)
	if err == nil {
		err = repo.CheckName(ctx, name, project)
	}
	if err != nil {
		return result, err
	}
	drafted, err := s.git(b).Refs(ctx)
	if err != nil {
		return result, err
	}
	tip := drafted.Head
	if tip == "" || len(r.Branches) == 0 && project["refs/heads/"+name] != tip && repo.Keeps(ctx, tip) {
		return result, api.Errorf(api.CodeWrongState, "sandbox %s has no commits at its HEAD that the project lacks", r.Name).
			Hintf("Commit inside, as with `draftbox exec %[1]s -- git commit -am MESSAGE`, or apply the files with `draftbox apply %[1]s`.", r.Name)
	}
	check := newCommitCheck(s.live(ctx, r), r.Name)
	plan := branch.Plan{
		Name: name, Sign: request.Sign, Force: request.Force, Tip: tip,
		Check: func(c branch.Change) error { return cmp.Or(check.visit(c), s.regoCommit(ctx, r, c)) },
		Pack:  func(w io.Writer) error { return s.git(b).Pack(ctx, repo, tip, w) },
	}
	plan.Known, plan.Marks = r.ownBranches(project)
	done, err := repo.Update(ctx, plan)
	if err != nil {
		return result, err
	}
	err = s.save(b, update{durable: true, event: r.eventAbout(api.EventBranched, name), edit: func(r *record) {
		marks := map[string]branchMark{}
		maps.Copy(marks, r.Branches)
		marks[name], r.Branches = branchMark{done.Mark, tip, r.ID}, marks
	}})
	if err != nil {
		return result, explain(err, "the branch was written, but not recorded")
	}
	leftovers, leftErr := s.leftovers(ctx, b, tip, check.files)
	elsewhere, err := s.hasCommitsElsewhere(ctx, b, repo, drafted)
	if err = cmp.Or(leftErr, err); err != nil {
		return result, explain(err, "the branch was written, but what it lacks of the draft is not known")
	}
	return api.Branch{
		Branch: name, Commit: done.Commit, Commits: done.Commits, Replaced: done.Replaced, Push: repo.PushLine(ctx, name, done.Replaced != ""),
		Leftovers: orEmpty(api.Texts(leftovers[:min(len(leftovers), maxListed)])), Elsewhere: elsewhere, Flags: check.flags,
	}, nil
}

// ownBranches sorts a project's refs into its own commits, and the marks of what this sandbox wrote.
func (r record) ownBranches(project map[string]string) (known []string, marks map[string]branch.Mark) {
	marks, project = map[string]branch.Mark{}, maps.Clone(project)
	for name, mark := range r.Branches {
		if mark.By != r.ID {
			continue
		}
		if marks[name] = mark.Mark; project["refs/heads/"+name] == mark.Commit {
			project["refs/heads/"+name] = mark.Found
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(project)), func(id string) bool { return id == "" }), marks
}

// commitCheck holds commits to the rules of an apply, since a checkout will write them.
type commitCheck struct {
	sandbox          string
	shielded, barred func(path string, isDir bool) bool
	flags            []api.PathFlag
	// files holds each path that the commits change, and whether the last of them leaves a file or a link there.
	files map[string]bool
}

func newCommitCheck(live draft.Live, sandbox string) *commitCheck {
	return &commitCheck{sandbox: sandbox, shielded: live.Shielded(), barred: live.Barred(), flags: []api.PathFlag{}, files: map[string]bool{}}
}

func (k *commitCheck) visit(c branch.Change) error {
	if !tree.ValidPath(c.Path) || k.shielded(c.Path, c.After.Kind == tree.Dir) {
		return api.Errorf(api.CodeConflict, "no branch was written: the draft's commit %.12s changes %.200q, which is hidden from the sandbox", c.Commit, c.Path).
			Hintf("A checkout would replace your own. Take it out of that commit inside, or apply the files with `draftbox apply %s`.", k.sandbox)
	}
	if _, seen := k.files[c.Path]; !seen {
		k.files[c.Path] = c.After.Kind == tree.File || c.After.Kind == tree.Link
	}
	if len(k.flags) >= maxListed {
		return nil
	}
	flags := caution.Of(caution.Change{Path: c.Path, Before: c.Before, After: c.After, Read: c.Read, Link: c.Link})
	if c.After.Kind != 0 && k.barred(c.Path, c.After.Kind == tree.Dir) {
		flags = append(flags, api.Flag{Code: api.FlagIgnored, Message: "the project ignores this path, so a checkout replaces your own file unasked"})
	}
	for _, flag := range flags {
		if flag := (api.PathFlag{Path: api.Text(c.Path), Flag: flag}); len(k.flags) < maxListed && !slices.Contains(k.flags, flag) {
			k.flags = append(k.flags, flag)
		}
	}
	return nil
}
