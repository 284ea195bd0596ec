package sandbox

import (
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// burstGap is the longest pause between two sandboxes of one burst.
const burstGap = time.Second

// burst follows a caller who makes one-command sandboxes in quick succession.
// For those the machine starts each next one in advance. A lone command leaves
// nothing running.
type burst struct {
	mu      sync.Mutex
	caller  string
	project string
	last    time.Time
	next    wire.Next
}

// join gives r the id and name of the sandbox that was started for it, if one
// was, and returns those of the one to start next, if one should be.
func (b *burst) join(r *record) wire.Next {
	if r.AfterRun == "" || r.Name != "" || len(r.Mounts) > 0 {
		return wire.Next{}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	going := b.caller == r.CreatedBy && b.project == r.Project && r.CreatedAt.Sub(b.last) < burstGap
	if going && b.next.ID != "" {
		r.ID, r.Name = b.next.ID, b.next.Name
	}
	b.caller, b.project, b.last, b.next = r.CreatedBy, r.Project, r.CreatedAt, wire.Next{}
	if going {
		b.next = wire.Next{ID: store.NewID(sandboxPrefix), Name: makeName(r.Project)}
	}
	return b.next
}
