package sandbox

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxUndos is how many of a sandbox's applies can be undone.
const maxUndos = 20

// Undo takes a sandbox's last apply out of the project, all of it or none. Its
// changes are then the draft's again.
func (s *Service) Undo(ctx context.Context, caller auth.Caller, ref Ref) (result api.UndoResult, _ error) {
	b, err := s.lock(caller, auth.Apply, ref)
	if err != nil {
		return result, err
	}
	defer b.mu.Unlock()
	s.applying.Lock()
	defer s.applying.Unlock()
	r := b.row()
	if err := s.recoverJournals(r.Project); err != nil {
		return result, err
	}
	v, err := s.review(ctx, b, "undo an apply of", api.Selection{}, draft.ToApply)
	if err != nil {
		return result, err
	}
	defer v.Close()
	rows, err := s.Store.ListApplies(ctx, r.ID)
	if err != nil {
		return result, err
	} else if len(rows) == 0 {
		return result, api.Errorf(api.CodeNotFound, "sandbox %s has no apply to undo", r.Name).Hintf("The last %d of each sandbox can be undone, once.", maxUndos)
	}
	a, err := draft.UnmarshalApplication(rows[0].Record)
	if err != nil {
		return result, err
	}
	steps, conflicts, err := a.Reverse(r.Project)
	if err != nil {
		return result, err
	} else if len(conflicts) > 0 {
		return result, api.Errorf(api.CodeConflict, "nothing was undone: since the apply, the project has changed at %s", someOf(conflicts)).
			Hintf("Put that back as the apply left it, or undo first the other sandbox's apply that changed it.")
	}

	var files, deletions []draft.Version
	if r.Frozen == nil {
		// The changes go back first, so that a crash cannot leave them in neither place.
		files = v.Dropped(a)
		deletions = slices.DeleteFunc(slices.Clone(files), func(v draft.Version) bool { return v.Entry.Kind != 0 })
	}
	if err := s.writes(r).Put(s.ctx, s.blobs(r), files); err != nil {
		return result, err
	}
	if err := s.writes(r).DeleteAhead(s.ctx, deletions); err != nil {
		return result, err
	}
	defer s.pruneBlobs(r)
	// The ignore rules may be the apply's own work.
	barred := func(path string, _ bool) bool { return gitrepo.IsGitPath(path) }
	err = s.writeProject(ctx, b, r.Project, s.planOf(r, steps, barred), func(written map[string]project.Written) update {
		if v.Undone(a, r.top()); r.Frozen == nil {
			entries := map[string]tree.Entry{}
			for path, w := range written {
				entries[path] = w.Entry
			}
			v.base.Rewritten(entries)
		}
		forget := func(tx store.Tx) error { return tx.DeleteApply(tx.Ctx, rows[0].Seq) }
		return update{event: r.eventOfChanges(api.EventUndone, a.Changes), also: together(putBase(r.ID, v.base), forget)}
	})
	if err != nil {
		return result, err
	}
	return api.UndoResult{Undone: a.Changes}, nil
}

// pruneBlobs forgets the oldest applies, and deletes the content that nothing needs. It needs the box's lock.
func (s *Service) pruneBlobs(r record) {
	needed, err := s.neededBlobs(r)
	if err == nil {
		err = s.blobs(r).Prune(needed)
	}
	s.warn("delete what undo no longer needs", err)
}

func (s *Service) neededBlobs(r record) (hashes [][]byte, _ error) {
	applies, err := s.Store.ListApplies(s.ctx, r.ID)
	if err != nil {
		return nil, err
	}
	for i, row := range applies {
		a, err := draft.UnmarshalApplication(row.Record)
		if err == nil && i >= maxUndos {
			err = s.Store.WriteDurably(func(tx store.Tx) error { return tx.DeleteApply(tx.Ctx, row.Seq) })
		} else if err == nil {
			hashes = append(hashes, a.Hashes()...)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.Frozen == nil {
		return hashes, nil
	}
	bases, err := s.Store.ListBasesOf(s.ctx, r.ID)
	for _, record := range slices.DeleteFunc(bases, func(record []byte) bool { return len(record) == 0 }) {
		base, err := draft.UnmarshalBase(record)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, base.Hashes()...)
	}
	return hashes, err
}
