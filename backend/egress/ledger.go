package egress

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// MaxOpen is how many connections one sandbox may have, those that wait included.
	MaxOpen   = 1024
	keptEnded = 200
	maxKnown  = 1000
)

// The states of an [api.Connection].
const (
	Waiting = "waiting"
	Open    = "open"
	Closed  = "closed"
	Refused = "refused"
	Failed  = "failed"
)

// Ledger lists the connections of one sandbox.
type Ledger struct {
	mu    sync.Mutex
	last  int64
	live  map[int64]*Entry
	ended []api.Connection
	known map[string]bool
}

// Entry is a connection that has not ended.
type Entry struct {
	Counts
	ledger *Ledger
	cut    context.CancelCauseFunc
	shown  api.Connection
	// lapsed says why it is no longer allowed, or returns nil.
	lapsed func() error
}

// Add lists a connection that cut can end. It returns nil if there are too many.
func (l *Ledger) Add(run, host string, port uint16, cut context.CancelCauseFunc) *Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.live) >= MaxOpen {
		return nil
	}
	if l.live == nil {
		l.live = map[int64]*Entry{}
	}
	l.last++
	e := &Entry{ledger: l, cut: cut, shown: api.Connection{ID: l.last, Run: run, Host: host, Port: int(port), State: Waiting, StartedAt: time.Now().UTC()}}
	l.live[l.last] = e
	return e
}

// Opened records that it was dialled. Lapsed is asked now and at each
// [Ledger.Review], never twice at once.
func (e *Entry) Opened(address, why string, lapsed func() error) {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	e.shown.State, e.shown.Address, e.shown.Why, e.lapsed = Open, address, why, lapsed
	e.review()
}

func (e *Entry) review() {
	if e.lapsed == nil {
		return
	}
	if err := e.lapsed(); err != nil {
		e.cut(err)
	}
}

// End returns the connection as it ended. With no why, it keeps the rule that let it through.
func (e *Entry) End(state, why string) api.Connection {
	l, now := e.ledger, time.Now().UTC()
	l.mu.Lock()
	defer l.mu.Unlock()
	c := e.now()
	c.State, c.Why, c.EndedAt = state, cmp.Or(why, c.Why), &now
	delete(l.live, c.ID)
	l.ended = append(l.ended[max(len(l.ended)+1-keptEnded, 0):], c)
	return c
}

func (e *Entry) now() api.Connection {
	c := e.shown
	c.SentBytes, c.ReceivedBytes = e.Sent.Load(), e.Received.Load()
	return c
}

// Review cuts the connections that are no longer allowed.
func (l *Ledger) Review() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.live {
		e.review()
	}
}

// CutAll ends every connection, and forgets which hosts were reached.
func (l *Ledger) CutAll(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.live {
		e.cut(why)
	}
	l.known = nil
}

// IsNew reports whether a host and port is reached for the first time, up to a limit.
func (l *Ledger) IsNew(target string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.known[target] || len(l.known) >= maxKnown {
		return false
	}
	if l.known == nil {
		l.known = map[string]bool{}
	}
	l.known[target] = true
	return true
}

// List returns the live connections and then the ended ones, newest first.
func (l *Ledger) List() []api.Connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := append([]api.Connection{}, l.ended...)
	for _, id := range slices.Sorted(maps.Keys(l.live)) {
		list = append(list, l.live[id].now())
	}
	slices.Reverse(list)
	return list
}
