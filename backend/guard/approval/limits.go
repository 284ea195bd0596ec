package approval

import (
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
)

// A limit holds for each source of questions, and for all together.
type limit struct{ each, all int }

var (
	maxWaiting   = limit{16, 128}
	maxMissed    = limit{50, 500}
	maxAnswered  = limit{200, 500}
	maxPerMinute = limit{60, 300}
)

const (
	missedLife   = 7 * 24 * time.Hour
	answeredLife = 24 * time.Hour
	// maxAction is refused beyond, since a person must not approve what was cut short.
	maxAction = 32 << 10
	maxRuns   = 256
	maxGrants = 10_000
)

// tally counts against a limit.
type tally struct {
	each map[string]int
	all  int
}

// take counts one more, unless that is too many.
func (t *tally) take(source string, most limit) bool {
	if t.each[source] >= most.each || t.all >= most.all {
		return false
	}
	if t.each == nil {
		t.each = map[string]int{}
	}
	t.each[source]++
	t.all++
	return true
}

// rate counts the questions of the present minute that made an event.
type rate struct {
	since time.Time
	// applies are apart, so that no flood of connections keeps one out.
	applies, others tally
}

func (r *rate) admit(q Question) bool {
	if time.Since(r.since) > time.Minute {
		*r = rate{since: time.Now()}
	}
	if q.Kind == api.KindApply {
		return r.applies.take(q.source(), maxPerMinute)
	}
	return r.others.take(q.source(), maxPerMinute)
}

func (d *Desk) hasRoomToWait(q Question) bool {
	var waiting tally
	for _, it := range d.items {
		if it.hold != nil && it.Kind != api.KindApply {
			waiting.take(it.source(), maxWaiting)
		}
	}
	return waiting.take(q.source(), maxWaiting)
}

// prune forgets what is too old, and beyond the limits what was touched longest ago.
func (d *Desk) prune() {
	var missed, answered tally
	gone := map[*item]bool{}
	for _, it := range slices.SortedFunc(slices.Values(d.items), func(a, b *item) int { return b.Touched.Compare(a.Touched) }) {
		count, most, life := &answered, maxAnswered, answeredLife
		if it.State == api.ApprovalMissed {
			count, most, life = &missed, maxMissed, missedLife
		}
		if it.hold == nil && (time.Since(it.Touched) > life || !count.take(it.source(), most)) {
			gone[it] = true
		}
	}
	if len(gone) == 0 {
		return
	}
	d.items = slices.DeleteFunc(d.items, func(it *item) bool { return gone[it] })
	d.Warn("prune approvals", d.Store.Write(func(tx store.Tx) error {
		for it := range gone {
			if err := tx.DeleteApproval(tx.Ctx, it.ID); err != nil {
				return err
			}
		}
		return nil
	}))
}
