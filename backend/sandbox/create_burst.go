package sandbox

import (
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// burstGap is the longest pause between two sandboxes of one burst.
	burstGap = time.Second
	// spares is two because a start takes longer than a short command.
	spares = 2
)

// burst follows a caller who makes one-command sandboxes in quick succession.
// For those the machine starts the next ones in advance. A lone command leaves
// nothing running.
type burst struct {
	mu      sync.Mutex
	caller  string
	project string
	last    time.Time
	next    []wire.Next
}

// join gives r the id and name of the sandbox that was started for it, if one
// was, and returns those of the ones to start next.
func (b *burst) join(r *record) []wire.Next {
	// With placeholders each has its own CA, so one that was started in advance would not fit.
	if r.AfterRun == "" || r.Name != "" || len(r.Mounts) > 0 || r.Frozen != nil || r.setup != nil || r.placeholderEnv() != nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	going := b.caller == r.CreatedBy && b.project == r.Project && r.CreatedAt.Sub(b.last) < burstGap
	b.caller, b.project, b.last = r.CreatedBy, r.Project, r.CreatedAt
	if !going {
		b.next = nil
		return nil
	}
	if len(b.next) > 0 {
		r.ID, r.Name, b.next = b.next[0].ID, b.next[0].Name, b.next[1:]
	}
	for len(b.next) < spares {
		b.next = append(b.next, wire.Next{ID: store.NewID(sandboxPrefix), Name: makeName(r.Project)})
	}
	return slices.Clone(b.next)
}
