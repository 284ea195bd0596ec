package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// checkOutBase lays a clean checkout of ref on the base of a sandbox that has
// not started. Git does that in the sandbox, as it must, and its writes become
// a layer. The result is safe from clean-up until release is called.
func (s *Service) checkOutBase(ctx context.Context, b *box, ref string, base frozenResult) (_ frozenResult, release func(), _ error) {
	if strings.HasPrefix(ref, "-") || strings.ContainsRune(ref, 0) {
		return base, nil, errNoCommit(ref)
	}
	r := b.row()
	// A mount could lie in the checkout's way, and be written.
	r.ReadOnly, r.Mounts, r.Seccomp, r.SeccompJSON, r.Limits = false, nil, "default", nil, api.Limits{}
	spec, err := s.spec(r, draft.View{})
	if err == nil {
		_, err = machine.Call(s.ctx, s.Machine, r.ID, wire.StartSandbox, spec)
	}
	if err != nil {
		return base, nil, err
	}
	hides := s.viewer(r).Hides()
	barred := func(e tree.Entry) bool {
		return e.Kind != tree.Deleted && !gitrepo.IsGitPath(e.Path) && hides(e.Path, e.Kind == tree.Dir)
	}
	base.Tracked, err = s.checkOut(ctx, b, ref, barred)
	_, stopErr := machine.Call(s.ctx, s.Machine, r.ID, wire.StopSandbox, r.ID)
	if err = cmp.Or(err, stopErr); err != nil {
		return base, nil, err
	}
	seal := func(request wire.Seal) error {
		_, err := machine.Call(s.ctx, s.Machine, r.ID, wire.SealWrites, request)
		return err
	}
	base.Base.Draft, release, err = s.layers.Seal(ctx, r.ID, base.Base.Draft, barred, func(id string) error { return seal(wire.Seal{Sandbox: r.ID, Draft: id}) })
	if err != nil || base.Base.Git == "" {
		return base, release, err
	}
	top, releaseGit, err := s.layers.Seal(ctx, r.ID, base.Base.Git, func(tree.Entry) bool { return false }, func(id string) error { return seal(wire.Seal{Sandbox: r.ID, Git: id}) })
	if err != nil {
		release()
		return base, nil, err
	}
	base.Base.Git = top
	releaseProject := release
	return base, func() { releaseProject(); releaseGit() }, nil
}

// checkOut takes the hidden paths that the commit holds out again, and returns them.
func (s *Service) checkOut(ctx context.Context, b *box, ref string, barred func(tree.Entry) bool) (hidden []string, _ error) {
	known, err := s.git(b).CheckOut(ctx, ref)
	if err != nil {
		return nil, explain(err, "cannot check the commit out")
	} else if !known {
		return nil, errNoCommit(ref)
	}
	writes := s.writes(b.row())
	err = writes.Scan(ctx, func(e tree.Entry) error {
		if barred(e) && (len(hidden) == 0 || !tree.Within(e.Path, hidden[len(hidden)-1])) {
			hidden = append(hidden, e.Path)
		}
		if len(hidden) > maxHiddenCheckedOut {
			return api.Errorf(api.CodeTooLarge, "the commit holds over %d hidden paths", maxHiddenCheckedOut).Hintf("Hide their folders instead, as in `secrets/`.")
		}
		return nil
	})
	if err == nil {
		err = writes.Drop(ctx, slices.Clone(hidden), nil)
	}
	if err == nil {
		err = s.skipWorktree(b.row().ID, hidden)
	}
	return hidden, err
}

const maxHiddenCheckedOut = 10_000

func errNoCommit(ref string) error {
	return api.Errorf(api.CodeNotFound, "the project's repository has no commit %.200q", ref).Hintf("Name a branch, a tag or a commit that `git log` takes.")
}
