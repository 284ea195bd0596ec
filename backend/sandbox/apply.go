package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Apply writes a draft's changes to its project. One conflict among the
// selected paths keeps all of them from being written.
func (s *Service) Apply(ctx context.Context, caller auth.Caller, ref Ref, selection api.Selection) (api.ApplyResult, error) {
	b, err := s.lock(caller, auth.Apply, ref)
	if err != nil {
		return api.ApplyResult{}, err
	}
	defer b.mu.Unlock()
	return s.apply(ctx, b, selection)
}

func (s *Service) apply(ctx context.Context, b *box, selection api.Selection) (api.ApplyResult, error) {
	// Or two drafts could each find a file unchanged, and both write it.
	s.applying.Lock()
	defer s.applying.Unlock()
	v, err := s.review(ctx, b, "apply", selection.Paths, draft.ToApply)
	if err != nil {
		return api.ApplyResult{}, err
	}
	defer v.Close()
	r := b.row()
	result := api.ApplyResult{Applied: v.List(), Held: v.Held(), Summary: v.Summary(), MayHoldDeleted: v.MayHoldDeleted()}
	if err := cmp.Or(refuseUnseen(result.Applied, selection, "applied"), refuseConflicts(r.Name, v.Changes)); err != nil {
		return result, err
	}
	agreed := v.base.Agreed(v.Diff)
	if len(v.Changes) > 0 {
		err = s.writeChanges(ctx, b, v)
	} else if agreed {
		err = s.Store.Write(putBase(r.ID, v.base))
	}
	if err == nil {
		// Only so that the host's later edits show through. The diff is right without it.
		s.warn("drop applied writes", s.writes(r).Drop(s.ctx, nil, v.Settled()))
	}
	return result, err
}

// writeChanges writes to the project, and makes whatever was written the base.
func (s *Service) writeChanges(ctx context.Context, b *box, v *review) error {
	r := b.row()
	plan := project.Plan{Staging: store.NewID(".draftbox-apply-"), Open: v.Open, Barred: v.live.Barred()}
	for _, c := range v.Changes {
		plan.Steps = append(plan.Steps, project.Step{Path: c.Path, Before: c.Before, After: c.After})
	}
	v.base.Applying(v.Diff)
	if err := s.save(b, update{durable: true, also: putBase(r.ID, v.base), edit: func(r *record) { r.Staging = plan.Staging }}); err != nil {
		return err
	}
	written, applyErr := project.Apply(ctx, r.Project, plan)
	for path, w := range written {
		v.base.Applied(v.Diff, path, w.Entry, w.Hash)
	}
	v.base.Unlinked(v.Diff)
	done := update{durable: true, also: putBase(r.ID, v.base), edit: func(r *record) { r.Staging = "" }}
	if len(written) > 0 {
		done.event = r.event(api.EventApplied)
		done.event.Count = min(len(written), len(v.List()))
		done.event.Paths = firstPaths(slices.DeleteFunc(v.List(), func(c api.Change) bool {
			_, ok := written[string(c.Path)]
			return !ok
		}))
	}
	return cmp.Or(applyErr, s.save(b, done))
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

func refuseConflicts(name string, changes []draft.Change) error {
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
	return api.Errorf(api.CodeConflict, "nothing was applied: since the sandbox was made, %s", strings.Join(conflicts, "; ")).
		Hintf("Keep your version with `draftbox discard %[1]s PATH`, take the draft's with `draftbox diff %[1]s PATH | git apply`, or apply the other paths by name.", name)
}

// Discard takes every write at and beneath the selected paths out of a draft.
// With none it resets the draft, its commits and its ignored files too.
func (s *Service) Discard(ctx context.Context, caller auth.Caller, ref Ref, selection api.Selection) (api.DiscardResult, error) {
	b, err := s.lock(caller, auth.Work, ref)
	if err != nil {
		return api.DiscardResult{}, err
	}
	defer b.mu.Unlock()
	v, err := s.review(ctx, b, "discard from", selection.Paths, draft.ToDiscard)
	if err != nil {
		return api.DiscardResult{}, err
	}
	defer v.Close()
	r := b.row()
	if err := refuseUnseen(v.List(), selection, "discarded"); err != nil {
		return api.DiscardResult{}, err
	}
	if len(v.paths) == 0 {
		v.paths = []string{""}
	}
	if err := s.writes(r).Drop(s.ctx, v.paths, nil); err != nil {
		return api.DiscardResult{}, err
	}
	v.base.Discarded(v.Diff)
	result := api.DiscardResult{Discarded: v.List()}
	event := r.event(api.EventDiscarded)
	event.Count, event.Paths = len(result.Discarded), firstPaths(result.Discarded)
	dropsIndex := slices.ContainsFunc(v.paths, func(path string) bool { return tree.Within(indexPath, path) })
	if err := s.save(b, update{event: event, also: putBase(r.ID, v.base)}); err != nil || !dropsIndex {
		return result, err
	}
	return result, s.remarkHidden(b)
}
