package approval

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

const (
	// format is that of the records of approvals and of grants.
	format = 1
	// maxDetail bounds the part of an action that an event repeats.
	maxDetail = 1000
)

func checkFormat(found int) error {
	if found == format {
		return nil
	}
	return api.Errorf(api.CodeNewerData, "an approval or a grant is in format %d, and this Draftbox knows only %d", found, format).
		Hintf("Upgrade Draftbox. Nothing was changed.")
}

// entry is what the database holds of a question.
type entry struct {
	Format int `json:"format"`
	Question
	// Touched is when it was last asked or answered.
	Touched time.Time `json:"touched"`
}

var eventOfState = map[string]string{
	api.ApprovalWaiting: api.EventAsked, api.ApprovalMissed: api.EventMissed,
	api.ApprovalApproved: api.EventApproved, api.ApprovalDenied: api.EventDenied,
}

// in returns the entry as it is to be in another state.
func (e entry) in(state string) entry {
	e.State, e.Touched, e.ExpiresAt = state, time.Now().UTC(), nil
	return e
}

func (e entry) answered(answer api.Answer, by string) entry {
	if answer.Decision == api.Approve {
		e = e.in(api.ApprovalApproved)
	} else {
		e = e.in(api.ApprovalDenied)
	}
	e.Answer, e.AnsweredAt, e.AnsweredBy = &answer, new(e.Touched), by
	return e
}

func (d *Desk) put(tx store.Tx, e entry) error {
	record, err := json.Marshal(e)
	if err == nil {
		err = tx.PutApproval(tx.Ctx, db.PutApprovalParams{ID: e.ID, State: e.State, CreatedAt: e.CreatedAt.UnixNano(), Record: record})
	}
	if err != nil {
		return err
	}
	event := api.Event{Type: eventOfState[e.State], SandboxID: e.SandboxID, Sandbox: e.Sandbox, Approval: e.ID, By: e.AnsweredBy, Detail: mask.Text(string(e.Action))}
	if e.State == api.ApprovalWaiting || e.State == api.ApprovalMissed {
		event.By, event.As = e.AskedBy, e.AskedAs
	}
	if len(event.Detail) > maxDetail {
		event.Detail = strings.ToValidUTF8(event.Detail[:maxDetail], "") + "…"
	}
	switch {
	case e.Error != nil:
		event.Detail += ", which failed: " + e.Error.Detail
	case e.Answer != nil && e.Answer.Reason != "":
		event.Detail += ": " + e.Answer.Reason
	}
	return d.Tell(tx, e.Target(), event)
}

func (d *Desk) write(e entry) error {
	return d.Store.Write(func(tx store.Tx) error { return d.put(tx, e) })
}

// become moves an item to its next state, and lets go of all who wait on it.
func (it *item) become(next entry, refusal *Refusal) {
	if h := it.hold; h != nil {
		if h.timer != nil {
			h.timer.Stop()
		}
		h.refusal = refusal
		close(h.done)
	}
	it.entry, it.hold = next, nil
}

// miss refuses what waits, even if that cannot be recorded.
func (d *Desk) miss(it *item, why string) {
	next := it.in(api.ApprovalMissed)
	d.Warn("record a missed approval", d.write(next))
	it.become(next, &Refusal{Approval: it.ID, Why: why})
}

const sandboxGone = "the sandbox was removed"

// withdraw ends a request to apply that nobody can grant any more.
func (d *Desk) withdraw(it *item, why string) {
	next := it.answered(api.Answer{Decision: api.Deny, Reason: why}, "")
	d.Warn("record the end of a request to apply", d.write(next))
	it.become(next, nil)
}

func (d *Desk) waitingApply(sandbox string) *item {
	return d.find(func(it *item) bool {
		return it.Kind == api.KindApply && it.SandboxID == sandbox && it.hold != nil && !it.busy
	})
}

// Review returns the one that a sandbox's request to apply has pinned, or "".
func (d *Desk) Review(sandbox string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if it := d.waitingApply(sandbox); it != nil {
		return it.Review
	}
	return ""
}

// Outdate ends a sandbox's request to apply, if that was made before a time.
func (d *Desk) Outdate(sandbox string, before time.Time, why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if it := d.waitingApply(sandbox); it != nil && it.CreatedAt.Before(before) {
		d.withdraw(it, why)
	}
}

// Forget follows a sandbox's removal, which has deleted the rows of its grants.
func (d *Desk) Forget(sandbox string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dropGrants(func(g Grant) bool { return g.SandboxID == sandbox })
	for _, it := range d.items {
		switch {
		case it.SandboxID != sandbox || it.hold == nil || it.busy:
		case it.Kind == api.KindApply:
			d.withdraw(it, sandboxGone)
		default:
			d.miss(it, sandboxGone)
		}
	}
}
