package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

// Refusal says why an action may not go on.
type Refusal struct {
	// Approval is "" where the question was not kept.
	Approval string
	Why      string
	// Denied is set where a person said no.
	Denied bool
}

func (e entry) denial() *Refusal {
	refusal := &Refusal{Approval: e.ID, Why: "a person denied it", Denied: true}
	if e.Answer.Reason != "" {
		refusal.Why += ": " + e.Answer.Reason
	}
	return refusal
}

// Ask returns nil if the action may go on. It waits only while somebody
// watches, and then calls held first, unless that is nil. Ending ctx withdraws
// the question.
func (d *Desk) Ask(ctx context.Context, q Question, held func()) *Refusal {
	it, h, refusal := d.join(q, true)
	if h == nil {
		return refusal
	}
	if held != nil {
		held()
	}
	select {
	case <-h.done:
		return h.refusal
	case <-ctx.Done():
	}
	const why = "it gave up before a person answered"
	d.mu.Lock()
	defer d.mu.Unlock()
	if h.askers--; it.hold == h && h.askers == 0 && !h.standing {
		d.miss(it, why)
	}
	return &Refusal{Approval: it.ID, Why: why}
}

// Note is [Desk.Ask] for an action that is not to wait. Unless it has leave already, it is missed.
func (d *Desk) Note(q Question) *Refusal {
	_, _, refusal := d.join(q, false)
	return refusal
}

// join returns a hold to wait on, or else the verdict.
func (d *Desk) join(q Question, mayWait bool) (*item, *hold, *Refusal) {
	d.mu.Lock()
	defer d.mu.Unlock()
	about := q.topic()
	if d.covered(d.Grants(), q) || d.usePass(q, about) {
		return nil, nil, nil
	}
	it, refusal := d.file(q, about, mayWait)
	if refusal != nil || !mayWait {
		return it, nil, cmp.Or(refusal, &Refusal{Approval: it.id()})
	}
	it.hold.askers++
	return it, it.hold, nil
}

func (it *item) id() string {
	if it == nil {
		return ""
	}
	return it.ID
}

// Post puts a question for which no action waits: an apply, or a host that will be needed.
func (d *Desk) Post(q Question) (Question, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	it, refusal := d.file(q, q.topic(), true)
	if it == nil {
		return q, api.Errorf(api.CodeTooLarge, "the question was not put: %s", refusal.Why).Hintf("Wait a minute, and ask for less.")
	}
	if it.hold != nil {
		it.hold.standing = true
	}
	return d.view(it), nil
}

// Granted reports whether grants already allow what q asks for.
func (d *Desk) Granted(q Question) bool { return d.covered(d.Grants(), q) }

// file merges a question with its like, or makes an item of it. That waits unless there is a refusal.
func (d *Desk) file(q Question, about topic, mayWait bool) (*item, *Refusal) {
	same := func(it *item) bool { return it.about == about && it.SandboxID == q.SandboxID }
	switch denied := d.find(func(it *item) bool { return same(it) && it.bars(q.Run) }); {
	case d.closed:
		return nil, &Refusal{Why: "the manager is stopping"}
	case len(q.Action) > maxAction:
		return nil, &Refusal{Why: fmt.Sprintf("it is over %d KiB, too long to show to a person", maxAction>>10)}
	case denied != nil:
		denied.Count++
		return denied, denied.denial()
	}
	it := d.find(func(it *item) bool { return same(it) && it.open() })
	if it != nil {
		it.Count++
		it.Touched = time.Now().UTC()
		if it.hold != nil {
			it.noteRun(q.Run)
			return it, nil
		}
	}
	why, waits := d.obstacle(q, mayWait)
	// A repeat of what is missed makes no event and no write.
	if repeat := it != nil && !waits; repeat || !d.rate.admit(q) {
		if !repeat {
			why = "too many questions were asked within a minute"
		}
		if it != nil {
			it.noteRun(q.Run)
		}
		return it, &Refusal{Approval: it.id(), Why: why}
	}
	it, err := d.enter(it, q, about, waits)
	if err != nil {
		d.Warn("record a question", err)
		return nil, &Refusal{Why: "the question could not be recorded"}
	}
	if !waits {
		return it, &Refusal{Approval: it.ID, Why: why}
	}
	return it, nil
}

// obstacle says why a question cannot wait, if it cannot.
func (d *Desk) obstacle(q Question, mayWait bool) (why string, waits bool) {
	switch {
	case q.Kind == api.KindApply:
	case !mayWait:
		return "", false
	case d.watchers[""]+d.watchers[q.SandboxID] == 0:
		return "nobody is watching", false
	case !d.hasRoomToWait(q):
		return "too many questions are waiting", false
	}
	return "", true
}

// enter records a question as waiting or missed, in the item that it had, if any.
func (d *Desk) enter(it *item, q Question, about topic, waits bool) (*item, error) {
	next := entry{Format: format, Question: q}.in(api.ApprovalMissed)
	next.ID, next.CreatedAt, next.Count = store.NewID("apr_"), next.Touched, 1
	if it != nil {
		next.ID, next.CreatedAt, next.Count, next.Note = it.ID, it.CreatedAt, it.Count, cmp.Or(q.Note, it.Note)
	}
	if waits {
		next.State = api.ApprovalWaiting
	}
	if waits && q.Kind != api.KindApply {
		next.ExpiresAt = new(next.Touched.Add(d.Patience))
	} else if older := d.waitingApply(q.SandboxID); older != nil && q.Kind == api.KindApply {
		d.withdraw(older, "a newer request took its place")
	}
	if err := d.write(next); err != nil {
		return nil, err
	}
	if it == nil {
		it = &item{about: about}
		d.items = append(d.items, it)
	}
	it.entry, it.runs = next, []string{q.Run}
	if waits {
		it.hold = &hold{done: make(chan struct{})}
	}
	if h := it.hold; next.ExpiresAt != nil {
		h.timer = time.AfterFunc(d.Patience, func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			if it.hold == h {
				d.miss(it, fmt.Sprintf("nobody answered within %v", d.Patience))
			}
		})
	}
	d.prune()
	return it, nil
}

func (it *item) noteRun(run string) {
	if !slices.Contains(it.runs, run) {
		it.runs = append(it.runs[max(len(it.runs)+1-maxRuns, 0):], run)
	}
}

// bars reports whether a person's denial holds for a run. What comes from no known run is barred only briefly.
func (it *item) bars(run string) bool {
	return it.State == api.ApprovalDenied && it.AnsweredBy != "" && slices.Contains(it.runs, run) && (run != "" || time.Since(it.Touched) < briefly)
}
