package sandbox

import (
	"cmp"
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/draftgit"
	"github.com/draftbox-dev/draftbox/guest/fault"
)

// Sync moves a draft onto the project's present state, or changes nothing. It
// ends the sandbox's processes, and starts it again if it ran.
func (s *Service) Sync(ctx context.Context, caller auth.Caller, ref Ref, request api.Sync) (result api.SyncResult, err error) {
	b, err := s.lockToWork(caller, auth.Work, ref)
	if err != nil {
		return result, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err := r.needFrozen("sync"); err != nil {
		return result, err
	}
	// First while it runs, so that a conflict stops nothing.
	v, err := s.reviewToSync(ctx, b, request)
	if err != nil {
		return result, err
	}
	v.Close()
	if r.Hide, err = s.presentHide(r); err != nil {
		return result, err
	}
	next, release, err := s.freeze(ctx, r)
	if err != nil {
		return result, err
	}
	defer release()
	if err := s.keepSetup(ctx, r, &next.Base); err != nil {
		return result, err
	}
	if result.Merged = []api.Text{}; next.Base == *r.Frozen && len(v.base.Overrides) == 0 && len(request.Resolutions) == 0 {
		return result, nil
	}
	if err := s.ensureStopped(b); err != nil {
		return result, err
	}
	result, err = s.moveDraft(ctx, b, request, next)
	// Where it failed halfway, this takes it back to its snapshot.
	if unsettled := s.settle(b); unsettled != nil {
		return result, unsettled
	}
	if now := b.row().State; now != r.State && now == api.Running {
		err = cmp.Or(err, s.stop(b))
	} else if now != r.State {
		err = cmp.Or(err, s.start(b))
	}
	return result, err
}

// presentHide adds to a sandbox's patterns what its project and its profile have come to hide since.
func (s *Service) presentHide(r record) ([]string, error) {
	p, err := s.profileFor(auth.Owner, r.Project, "")
	if named, unknown := s.profiles.Named(r.Profile); unknown == nil {
		p.Hide = append(p.Hide, named.Hide...)
	}
	hide := slices.Clone(r.Hide)
	for _, pattern := range p.Hide {
		if !slices.Contains(hide, pattern) {
			hide = append(hide, pattern)
		}
	}
	return hide, err
}

func (s *Service) reviewToSync(ctx context.Context, b *box, request api.Sync) (*review, error) {
	v, err := s.review(ctx, b, "sync", api.Selection{}, draft.ToApply)
	if err != nil {
		return nil, err
	}
	if err = v.Resolve(request.Resolutions); err == nil {
		err = b.row().refuseConflicts("synced", v.Changes)
	}
	if err != nil {
		v.Close()
	}
	return v, err
}

// moveDraft needs a stopped sandbox. If it fails after any change, it leaves Pending set.
func (s *Service) moveDraft(ctx context.Context, b *box, request api.Sync, next frozenResult) (result api.SyncResult, _ error) {
	r := b.row()
	defer func() { s.pruneBlobs(b.row()) }()
	v, err := s.reviewToSync(ctx, b, request)
	if err != nil {
		return result, err
	}
	defer v.Close()
	stack, err := s.stackOf(r, next.Base)
	if err != nil {
		return result, err
	}
	move, err := v.MoveTo(ctx, stack)
	if err != nil {
		return result, errNotKept(err)
	}
	before, err := s.autoSnapshot(b, api.SnapshotSync)
	if err != nil {
		return result, err
	}
	result = api.SyncResult{Moved: true, Merged: move.Merged, Snapshot: before.Name}

	var saved draftgit.Commits
	steps := []struct {
		label string
		do    func() error
	}{
		{"sync.save_commits", func() (err error) {
			if !move.Git {
				return nil
			}
			if err = s.start(b); err != nil {
				return err
			}
			saved, err = s.git(b).Save(ctx)
			return cmp.Or(err, s.stop(b))
		}},
		{"sync.switch", func() error {
			return s.save(b, update{durable: true, also: putBase(r.ID, v.base.Synced()), edit: func(r *record) {
				next.noteIn(r)
				r.Hide, r.Pending = next.hide, before.ID
			}})
		}},
		{"sync.drop", func() error { return s.writes(b.row()).Drop(s.ctx, move.Drop, nil) }},
		{"sync.put", func() error { return s.writes(b.row()).Put(s.ctx, s.blobs(r), move.Put) }},
		{"sync.rebase", func() (err error) {
			// A start also tells the guest which layers the sandbox needs now.
			if err = s.start(b); err == nil && move.Git {
				result.Rebased, err = s.git(b).Rebase(ctx, saved)
			}
			if err == nil {
				s.markSkipWorktree(b, next.Tracked)
			}
			return err
		}},
		{"sync.record", func() error {
			return s.save(b, update{durable: true, event: r.event(api.EventSynced), edit: func(r *record) { r.Pending = "" }})
		}},
	}
	for _, step := range steps {
		if err := fault.At(step.label); err != nil {
			return result, explain(err, "nothing was synced")
		}
		if err := step.do(); err != nil {
			return result, err
		}
	}
	return result, nil
}
