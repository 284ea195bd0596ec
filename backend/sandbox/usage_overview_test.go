package sandbox

import (
	"testing"
	"time"
)

func TestADraftIsRecountedWhenItMayHaveChanged(t *testing.T) {
	const s = time.Second
	for _, test := range []struct {
		what      string
		last      tally
		age       time.Duration
		now       stamp
		busy, due bool
	}{
		{what: "idle", age: 59 * s},
		{what: "idle for long", age: 60 * s, due: true},
		{what: "a new version", now: stamp{version: 1}, due: true},
		{what: "a write", now: stamp{touches: 1}, due: true},
		{what: "busy, and just counted", age: 2 * s, busy: true},
		{what: "busy", age: 3 * s, busy: true, due: true},
		{what: "busy when last counted", last: tally{busy: true}, age: 3 * s, due: true},
		{what: "costly", last: tally{cost: s}, age: 19 * s, now: stamp{version: 1}, busy: true},
		{what: "costly, and rested", last: tally{cost: s}, age: 20 * s, busy: true, due: true},
	} {
		if test.last.due(test.last.at.Add(test.age), test.now, test.busy) != test.due {
			t.Errorf("%s: want due to be %v", test.what, test.due)
		}
	}
}
