// Package admission decides whose costly work goes next when there is more of
// it than the processors can do at once.
package admission

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Priority says for whom work is done. The lowest number goes first.
type Priority int

// The priorities.
const (
	// Interactive is the owner at a terminal or in the UI.
	Interactive Priority = iota
	// Script is all else that the owner asks for.
	Script
	Agent
	// Background is the manager's own work. It bounds itself, so it is never refused.
	Background

	// Priorities is how many there are.
	Priorities
)

func (p Priority) String() string {
	return [...]string{"interactive", "script", "agent", "background"}[p]
}

// Limits are the sizes of a [Queue].
type Limits struct {
	// Slots is how much work goes on at once. Interactive work has one more.
	Slots int
	// After Turn, work loses its slot to whoever waits, and goes on beside the
	// others. While Long pieces do so it takes SlowTurn, or an overloaded machine,
	// on which all work is slow, would be given ever more.
	Turn, SlowTurn time.Duration
	Long           int
	// Waiting bounds those who wait with one priority, and WaitingEach those of one caller.
	Waiting, WaitingEach int
}

// DefaultLimits are those that the manual states.
func DefaultLimits() Limits {
	slots := max(4, 2*runtime.NumCPU())
	return Limits{Slots: slots, Turn: 50 * time.Millisecond, SlowTurn: time.Second, Long: 2 * slots, Waiting: 4096, WaitingEach: 1024}
}

// Queue hands out slots. Its fields must not change once it is in use.
type Queue struct {
	Limits
	// Admitted and Refused, unless they are nil, hear of each request, on its own goroutine.
	Admitted func(p Priority, waited time.Duration)
	Refused  func(p Priority)

	mu    sync.Mutex
	lines lines
	// held is in the order of admission, and long counts the work that has lost its slot.
	held []*Slot
	long int
	// timer runs only while somebody waits.
	timer *time.Timer
}

// Slot is leave for one piece of work.
type Slot struct {
	queue *Queue
	since time.Time
	long  bool
	// admitted is nil unless it had to wait.
	admitted chan struct{}
}

// Take returns a slot once it is the caller's turn, or ctx's error if that ends
// first. Past the limit it refuses at once. Whoever calls it should hold no lock and no slot.
func (q *Queue) Take(ctx context.Context, p Priority, caller string) (*Slot, error) {
	slot, asked := &Slot{queue: q}, time.Now()
	q.mu.Lock()
	if q.lines.empty() && q.hasRoom(p) {
		slot.since, q.held = asked, append(q.held, slot)
		q.mu.Unlock()
		q.noteAdmitted(p, 0)
		return slot, nil
	}
	if err := q.checkRoom(p, caller); err != nil {
		if q.mu.Unlock(); q.Refused != nil {
			q.Refused(p)
		}
		return nil, err
	}
	slot.admitted = make(chan struct{})
	q.lines[p].join(caller, slot)
	q.advance()
	q.mu.Unlock()

	select {
	case <-slot.admitted:
	case <-ctx.Done():
		q.mu.Lock()
		left := q.lines[p].leave(caller, slot)
		if q.mu.Unlock(); left {
			return nil, ctx.Err()
		}
	}
	q.noteAdmitted(p, time.Since(asked))
	return slot, nil
}

func (q *Queue) noteAdmitted(p Priority, waited time.Duration) {
	if q.Admitted != nil {
		q.Admitted(p, waited)
	}
}

func (q *Queue) hasRoom(p Priority) bool {
	return len(q.held) < q.Slots || p == Interactive && len(q.held) == q.Slots
}

func (q *Queue) checkRoom(p Priority, caller string) error {
	const hint = "Try again in a second, and send fewer at once."
	switch l := &q.lines[p]; {
	case p == Background:
	case len(l.byCaller[caller]) >= q.WaitingEach:
		return api.Errorf(api.CodeOverloaded, "the manager is busy, and %d of this caller's requests are waiting already", q.WaitingEach).Hintf(hint)
	case l.length >= q.Waiting:
		return api.Errorf(api.CodeOverloaded, "the manager is busy, and %d requests are waiting already", q.Waiting).Hintf(hint)
	}
	return nil
}

// Release ends the work. It can be repeated, and a nil slot has it too.
func (s *Slot) Release() {
	if s == nil {
		return
	}
	q := s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.held, s); i >= 0 {
		q.held = slices.Delete(q.held, i, i+1)
	} else if s.long {
		s.long = false
		q.long--
	}
	q.advance()
}

// advance admits all who can be, and sees to it that it is called again when the oldest turn ends.
func (q *Queue) advance() {
	for !q.lines.empty() {
		if q.hasRoom(Script) {
			q.admit(q.lines.next())
			continue
		}
		if q.hasRoom(Interactive) && q.lines[Interactive].length > 0 {
			q.admit(q.lines[Interactive].next())
			continue
		}
		oldest, turn := q.held[0], q.Turn
		if q.long >= q.Long {
			turn = q.SlowTurn
		}
		if left := turn - time.Since(oldest.since); left > 0 {
			q.advanceAfter(left)
			return
		}
		oldest.long, q.held = true, slices.Delete(q.held, 0, 1)
		q.long++
	}
}

func (q *Queue) admit(s *Slot) {
	s.since, q.held = time.Now(), append(q.held, s)
	close(s.admitted)
}

func (q *Queue) advanceAfter(wait time.Duration) {
	if q.timer != nil {
		q.timer.Reset(wait)
		return
	}
	q.timer = time.AfterFunc(wait, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.advance()
	})
}

// Queued returns how many wait with a priority.
func (q *Queue) Queued(p Priority) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.lines[p].length
}

// Working returns how much work has been admitted and has not ended.
func (q *Queue) Working() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.held) + q.long
}
