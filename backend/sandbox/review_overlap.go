package sandbox

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const (
	// Only the newest sandboxes of a project, and the first paths of each, are compared.
	maxOverlapping  = 32
	maxOverlapPaths = 10_000
)

// noteOverlaps names, for each change, the project's other drafts that have one
// at its path. It waits for their counts no longer than a list does.
func (s *Service) noteOverlaps(ctx context.Context, caller auth.Caller, r record, changes []api.Change) {
	others := slices.DeleteFunc(s.boxes(), func(b *box) bool {
		other := b.current.Load()
		return len(changes) == 0 || other.ID == r.ID || other.Project != r.Project || !other.listedFor(caller)
	})
	slices.SortFunc(others, func(a, b *box) int { return b.current.Load().CreatedAt.Compare(a.current.Load().CreatedAt) })
	others = others[:min(len(others), maxOverlapping)]
	s.refresh(ctx, others, s.countLiveRuns(), false)
	for _, b := range slices.Backward(others) {
		t := b.tally.Load()
		for i := 0; t != nil && i < len(changes); i++ {
			if _, ok := slices.BinarySearch(t.paths, string(changes[i].Path)); ok {
				changes[i].AlsoIn = append(changes[i].AlsoIn, b.row().Name)
			}
		}
	}
}
