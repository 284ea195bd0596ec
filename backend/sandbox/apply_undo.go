package sandbox

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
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
	r := b.row()
	a, err := s.undo(ctx, b)
	if err != nil {
		return result, err
	}
	// Last, since forks take content from here.
	defer s.pruneBlobs(r)
	result = api.UndoResult{Undone: a.Changes, Reopened: a.Kept, Warnings: s.takeBackInForks(r, a)}
	if result.Missing, err = s.missingFromDraft(ctx, r, a); err != nil {
		result.Warnings = append(result.Warnings, "cannot tell whether the draft shows these changes again: "+err.Error())
	}
	return result, nil
}

// missingFromDraft lists the files and links of an apply that are not among the draft's changes.
func (s *Service) missingFromDraft(ctx context.Context, r record, a *draft.Application) ([]api.Text, error) {
	v, err := s.compareDraft(ctx, r, "")
	if err != nil {
		return nil, err
	}
	defer v.Close()
	paths, shown := slices.Clone(a.Kept), map[api.Text]bool{}
	for _, c := range a.Changes {
		if c.Kind != "folder" {
			paths = append(paths, c.Path)
		}
	}
	for _, c := range v.Changes {
		shown[api.Text(c.Path)] = true
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path api.Text) bool { return shown[path] }), nil
}

func (s *Service) undo(ctx context.Context, b *box) (*draft.Application, error) {
	r := b.row()
	release, err := s.takeTurn(r.Project)
	if err != nil {
		return nil, err
	}
	defer release()
	v, err := s.review(ctx, b, "undo an apply of", api.Selection{}, draft.ToApply)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	rows, err := s.Store.ListApplies(ctx, r.ID)
	if err != nil {
		return nil, err
	} else if len(rows) == 0 {
		return nil, api.Errorf(api.CodeNotFound, "sandbox %s has no apply to undo", r.Name).Hintf("The last %d of each sandbox can be undone, once.", maxUndos)
	}
	a, err := draft.UnmarshalApplication(rows[0].Record)
	if err != nil {
		return nil, err
	}
	steps, conflicts, err := a.Reverse(r.Project)
	if err != nil {
		return nil, err
	} else if len(conflicts) > 0 {
		return nil, api.Errorf(api.CodeConflict, "nothing was undone: since the apply, the project has changed at %s", phrase.SomeOf(conflicts)).
			Hintf("Put that back as the apply left it, or undo first the other sandbox's apply that changed it.")
	}

	var files, deletions []draft.Version
	if r.Frozen == nil {
		// The changes go back first, so that a crash cannot leave them in neither place.
		files = v.Dropped(a)
		deletions = slices.DeleteFunc(slices.Clone(files), func(v draft.Version) bool { return v.Entry.Kind != 0 })
	}
	if err := s.writes(r).Put(s.ctx, s.blobs(r), files); err != nil {
		return nil, err
	}
	if err := s.writes(r).DeleteAhead(s.ctx, deletions); err != nil {
		return nil, err
	}
	var bases func(store.Tx) error
	if r.Frozen != nil {
		if bases, err = s.takeBack(ctx, r, r, a); err != nil {
			return nil, err
		}
	}
	// The ignore rules may be the apply's own work.
	barred := func(path string, _ bool) bool { return gitrepo.IsGitPath(path) }
	return a, s.writeSteps(ctx, b, s.planOf(r, steps, barred), func(written map[string]project.Written) update {
		if r.Frozen == nil {
			entries := map[string]tree.Entry{}
			for path, w := range written {
				entries[path] = w.Entry
			}
			v.base.Rewritten(entries)
			bases = putBase(r.ID, v.base)
		}
		forget := func(tx store.Tx) error { return tx.DeleteApply(tx.Ctx, rows[0].Seq) }
		return update{event: r.eventOfChanges(api.EventUndone, a.Changes), also: together(bases, forget)}
	})
}

// refuseOverwritten guards the project's side of a conflict, of which an apply's record may hold the only copy.
func (s *Service) refuseOverwritten(r record) error {
	rows, err := s.Store.ListApplies(s.ctx, r.ID)
	var paths []string
	for _, row := range rows {
		a, err := draft.UnmarshalApplication(row.Record)
		if err != nil {
			return err
		}
		for _, path := range a.Overwritten {
			paths = append(paths, string(path))
		}
	}
	if len(paths) == 0 {
		return err
	}
	slices.Sort(paths)
	return api.Errorf(api.CodeUnapplied, "sandbox %s may hold the only copy of your version of %s, which an apply overwrote", r.Name, phrase.SomeOf(slices.Compact(paths))).
		Hintf("Get it back with `draftbox undo %[1]s`, or drop it with `draftbox rm -f %[1]s`.", r.Name)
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
