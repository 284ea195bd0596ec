package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Apply writes a draft's changes to its project, all of the selected ones or none.
func (s *Service) Apply(ctx context.Context, caller auth.Caller, ref Ref, selection api.Selection) (api.ApplyResult, error) {
	b, err := s.lock(caller, auth.Apply, ref)
	if err != nil {
		return api.ApplyResult{}, err
	}
	defer b.mu.Unlock()
	return s.apply(ctx, b, selection, true)
}

func (s *Service) apply(ctx context.Context, b *box, selection api.Selection, byPerson bool) (result api.ApplyResult, _ error) {
	r := b.row()
	release, err := s.takeTurn(r.Project)
	if err != nil {
		return result, err
	}
	defer release()
	v, err := s.review(ctx, b, "apply", selection, draft.ToApply)
	if err != nil {
		return result, err
	}
	defer v.Close()
	// Each only if the one before it passed, since it narrows what the next one sees.
	if err = refuseUnseen(v.List(), selection, "applied"); err == nil {
		err = v.KeepHunks(ctx, selection.Hunks)
	}
	if err == nil {
		err = v.Resolve(selection.Resolutions)
	}
	result = api.ApplyResult{Applied: v.List(), Held: v.Held(), Summary: v.Summary(), MayHoldDeleted: v.MayHoldDeleted()}
	if err = cmp.Or(err, s.regoApply(ctx, r, result.Applied, byPerson), r.refuseConflicts("applied", v.Changes)); err != nil {
		return result, err
	}
	v.Flag(ctx, result.Applied)
	s.noteOverlaps(ctx, auth.Owner, r, result.Applied)
	if err := s.writeChanges(ctx, b, v); err != nil {
		return result, err
	}
	result.Overwritten = v.Overwritten()
	if r.Frozen == nil {
		if v.base.Unlinked(v.Diff) {
			s.warn("note a replaced file's other names", s.Store.Write(putBase(r.ID, v.base)))
		}
		// Only so that the host's later edits show through. The diff is right without it.
		s.warn("drop applied writes", s.writes(r).Drop(s.ctx, nil, v.Settled()))
	}
	return result, nil
}

// writeChanges writes to the project, and makes what was written the base.
func (s *Service) writeChanges(ctx context.Context, b *box, v *review) error {
	r := b.row()
	if err := s.checkSpace(v.Changes); err != nil {
		return err
	}
	defer s.pruneBlobs(r)
	a, err := v.Prepare(ctx, r.top())
	if err = cmp.Or(err, fault.At("apply.kept")); err != nil {
		return errNotKept(err)
	}
	agreed := r.Frozen == nil && v.base.Agreed(v.Diff)
	done := func(written map[string]project.Written) update {
		a.Written(func(path string) tree.Entry { return written[path].Entry })
		if v.base.Applied(v.Diff, a); !a.Undoable() {
			return update{also: putBase(r.ID, v.base)}
		}
		return update{event: r.eventOfChanges(api.EventApplied, a.Changes), also: together(putBase(r.ID, v.base), func(tx store.Tx) error {
			record, err := a.Marshal()
			if err != nil {
				return err
			}
			return tx.InsertApply(tx.Ctx, db.InsertApplyParams{SandboxID: r.ID, Record: record})
		})}
	}
	if len(a.Steps)+len(a.Bases) == 0 && !agreed {
		return nil
	}
	return s.writeSteps(ctx, b, s.planOf(r, a.Steps, v.live.Barred()), done)
}

// writeSteps is [Service.writeProject] for a plan that may have nothing to write.
func (s *Service) writeSteps(ctx context.Context, b *box, plan project.Plan, done func(map[string]project.Written) update) error {
	if len(plan.Steps) > 0 {
		return s.writeProject(ctx, b, b.row().Project, plan, done)
	}
	u := done(nil)
	u.durable = true
	return s.save(b, u)
}

func errNotKept(err error) error {
	if _, known := errors.AsType[*api.Error](err); known || errors.Is(err, context.Canceled) {
		return err
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return api.Errorf("apply_failed", "cannot keep a copy of the files in Draftbox's folder: %v", err).Hintf("Check its free space. Nothing was changed.")
}

func (r record) top() string {
	if r.Frozen == nil {
		return ""
	}
	return r.Frozen.Draft
}

func (r record) eventOfChanges(kind string, changes []api.Change) api.Event {
	event := r.event(kind)
	event.Count, event.Paths = len(changes), firstPaths(changes)
	return event
}

func (s *Service) blobs(r record) draft.Blobs { return draft.Blobs(s.Home.Blobs(r.ID)) }

// planOf takes each file's content from the blobs.
func (s *Service) planOf(r record, steps []draft.Step, barred func(path string, isDir bool) bool) project.Plan {
	hashes := map[string][]byte{}
	plan := project.Plan{Barred: barred, Open: func(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
		return s.blobs(r).Open(hashes[e.Path])
	}}
	plan.Placeholder = gitrepo.NewCheckout(hostpath.This, r.Project).IsPlaceholder
	for _, step := range steps {
		hashes[step.Path] = step.After.Hash
		plan.Steps = append(plan.Steps, project.Step{Path: step.Path, Before: step.Before.Entry, After: step.After.Entry})
	}
	return plan
}

// refuseUnseen holds a caller who names revisions to exactly those.
func refuseUnseen(changes []api.Change, selection api.Selection, done string) error {
	seen := slices.Sorted(slices.Values(selection.Revisions))
	for _, c := range changes {
		if _, ok := slices.BinarySearch(seen, c.Revision); !ok && selection.Revisions != nil {
			return api.Errorf(api.CodeConflict, "nothing was %s: %q changed a moment ago", done, c.Path).
				Hintf("Look at it again. If the sandbox keeps writing to it, stop the sandbox first.")
		}
	}
	return nil
}

func (r record) refuseConflicts(done string, changes []draft.Change) error {
	const shown = 20
	var conflicts []string
	for _, c := range changes {
		if c.Conflict != "" {
			conflicts = append(conflicts, fmt.Sprintf("%q was %s", c.Path, c.Conflict))
		}
	}
	if len(conflicts) == 0 {
		return nil
	}
	if len(conflicts) > shown {
		conflicts = append(conflicts[:shown], fmt.Sprintf("and so were %d more", len(conflicts)-shown))
	}
	refusal := api.Errorf(api.CodeConflict, "nothing was %s: since the sandbox was made, %s", done, strings.Join(conflicts, "; "))
	if r.Frozen == nil {
		return refusal.Hintf("Keep your version with `draftbox discard %[1]s PATH`, take the draft's with `draftbox diff %[1]s PATH | git apply`, or apply the other paths by name.", r.Name)
	}
	refusal.Detail = fmt.Sprintf("nothing was %s: the draft conflicts with the project, where %s", done, strings.Join(conflicts, "; "))
	return refusal.Hintf("See `draftbox diff %[1]s --conflicts`. Settle each in the app, or take one side whole with `--take draft` or `--take project`.", r.Name)
}

// checkSpace refuses files that cannot fit, before copying them fills the
// user's disk. A sparse file, or a guest that lies, can have any size.
func (s *Service) checkSpace(changes []draft.Change) error {
	free, err := freeBytes(s.Home.State)
	if err != nil {
		return nil //nolint:nilerr // The writes will tell.
	}
	left := free
	for _, c := range changes {
		if left -= c.After.Size; left < 0 {
			return api.Errorf(api.CodeTooLarge, "nothing was applied: Draftbox's folder has no room for a copy of %q", c.Path).
				Hintf("It has %s free. Free more, or choose the other paths by name.", wire.Size(free))
		}
	}
	return nil
}
