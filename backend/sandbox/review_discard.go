package sandbox

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Discard takes the selected hunks, and every write at and beneath the selected
// paths, out of a draft. With neither it resets the draft, its commits and its
// ignored files too.
func (s *Service) Discard(ctx context.Context, caller auth.Caller, ref Ref, selection api.Selection) (result api.DiscardResult, _ error) {
	b, err := s.lock(caller, auth.Work, ref)
	if err != nil {
		return result, err
	}
	defer b.mu.Unlock()
	if selection.Review != "" || len(selection.Resolutions) > 0 {
		return result, api.Errorf(api.CodeInvalidRequest, "a discard takes no review and no resolutions").Hintf("Name the revisions that were seen.")
	}
	v, err := s.review(ctx, b, "discard from", selection, draft.ToDiscard)
	if err != nil {
		return result, err
	}
	defer v.Close()
	r, whole := b.row(), v.paths[:len(selection.Paths)]
	if len(v.paths) == 0 {
		whole = []string{""}
	}
	result.Discarded, result.Ignored = v.List(), v.Summary().Ignored
	result.Commits = len(v.paths) == 0 && v.Summary().Commits
	if err := refuseUnseen(result.Discarded, selection, "discarded"); err != nil {
		return result, err
	}
	if len(selection.Hunks) > 0 {
		defer s.pruneBlobs(r)
	}
	trimmed, err := v.WithoutHunks(ctx, selection.Hunks)
	if err == nil && r.Frozen != nil {
		var before api.Snapshot
		before, err = s.autoSnapshot(b, api.SnapshotDiscard)
		result.Snapshot = before.Name
	}
	if err != nil {
		return result, err
	}
	dropped := v.ToDrop(whole)
	if err := s.dropWrites(r, trimmed, dropped, v.AppliedAt(dropped)); err != nil {
		return result, err
	}
	done := update{event: r.eventOfChanges(api.EventDiscarded, result.Discarded)}
	if r.Frozen == nil && len(whole) > 0 {
		v.Select(whole, draft.ToDiscard)
		v.base.Discarded(v.Diff)
		done.also = putBase(r.ID, v.base)
	}
	dropsIndex := slices.ContainsFunc(whole, func(path string) bool { return tree.Within(indexPath, path) })
	if err := s.save(b, done); err != nil || !dropsIndex {
		return result, err
	}
	return result, s.remarkHidden(b)
}

func (s *Service) dropWrites(r record, trimmed []draft.Version, paths []string, applied []draft.Version) error {
	writes := s.writes(r)
	if err := writes.Put(s.ctx, s.blobs(r), trimmed); err != nil {
		return err
	}
	if err := writes.Drop(s.ctx, paths, nil); err != nil {
		return err
	}
	return writes.Put(s.ctx, s.blobs(r), applied)
}
