package sandbox

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPresence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p presence
		after := func(wait time.Duration, want bool) {
			t.Helper()
			if <-time.After(wait); p.abandoned() != want {
				t.Errorf("abandoned is %t", !want)
			}
		}
		p.seen()
		after(abandonedAfter, false)
		leave := p.enter()
		after(time.Hour, false)
		leave()
		after(abandonedAfter, false)
		after(time.Second, true)
	})
}
