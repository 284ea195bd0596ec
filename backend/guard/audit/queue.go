package audit

import (
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	maxQueued = 4096
	window    = time.Minute
)

// source is what a rate applies to, so that one flood hides nothing else.
type source struct{ sandboxID, sandbox, kind string }

// queue holds entries until they are committed.
type queue struct {
	mu      sync.Mutex
	entries []api.AuditEntry
	// taken counts those that the open transaction has.
	taken int

	since         time.Time
	seen, skipped map[source]int
}

// add reports false for an entry that it only counts.
func (q *queue) add(e api.AuditEntry, perWindow int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.Time.Sub(q.since).Abs() >= window {
		q.since, q.seen = e.Time, map[source]int{}
	}
	from := source{e.SandboxID, e.Sandbox, e.Type}
	if q.seen[from]++; q.seen[from] <= perWindow && len(q.entries) < maxQueued {
		q.entries = append(q.entries, e)
		return true
	}
	if q.skipped == nil {
		q.skipped = map[source]int{}
	}
	q.skipped[from]++
	return false
}

// tellSkipped turns the counts into entries.
func (q *queue) tellSkipped() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for from, count := range q.skipped {
		if len(q.entries) >= 2*maxQueued {
			return
		}
		q.entries = append(q.entries, api.AuditEntry{
			Time: time.Now().UTC(), Type: api.AuditSkipped, By: api.ByManager,
			SandboxID: from.sandboxID, Sandbox: from.sandbox, Count: count, Detail: api.Text(from.kind),
		})
		delete(q.skipped, from)
	}
}

func (q *queue) empty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.entries) == 0
}

func (q *queue) take() []api.AuditEntry {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := slices.Clone(q.entries[q.taken:])
	q.taken = len(q.entries)
	return taken
}

// settle forgets what was taken, or keeps it for the next transaction.
func (q *queue) settle(committed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if committed {
		q.entries = slices.Delete(q.entries, 0, q.taken)
	}
	q.taken = 0
}
