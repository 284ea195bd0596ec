//go:build linux

package supervisor

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAHeldQuestionWaitsForASuccessorAndNoLonger(t *testing.T) {
	for name, c := range map[string]struct {
		// then is done a second into the hold.
		then  func(q *questions, withdraw func())
		after time.Duration
		asked bool
	}{
		"a manager arrives":    {func(q *questions, _ func()) { q.resume() }, time.Second, true},
		"the manager stays":    {func(q *questions, _ func()) { _, _ = q.hold(t.Context(), false) }, time.Second, true},
		"the program gives up": {func(_ *questions, withdraw func()) { withdraw() }, time.Second, false},
		"none arrives":         {func(*questions, func()) {}, successorWithin, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var q questions
			ctx, withdraw := context.WithCancel(t.Context())
			defer withdraw()
			end, _ := q.begin(ctx)
			if open, _ := q.hold(ctx, true); open != 1 {
				t.Errorf("%s: %d questions are open, want 1", name, open)
			}
			end()
			time.AfterFunc(time.Second, func() { c.then(&q, withdraw) })
			began := time.Now()
			if _, err := q.begin(ctx); time.Since(began) != c.after || (err == nil) != c.asked || (q.open == 1) != c.asked {
				t.Errorf("%s: after %v, %d are open: %v", name, time.Since(began), q.open, err)
			}
		})
	}
}
