package heap

import "testing"

func TestABurstEndsOnceAndATrickleIsNone(t *testing.T) {
	var b bursts
	var total uint64
	for i, step := range []struct {
		allocated uint64
		ended     bool
	}{
		{worthTrimming, false}, {worthTrimming, false}, {quiet - 1, true}, {0, false},
		{worthTrimming / 2, false}, {0, false}, {worthTrimming / 2, false}, {0, true},
	} {
		if total += step.allocated; b.ended(total) != step.ended {
			t.Errorf("step %d: want %v", i, step.ended)
		}
	}
	for range 100 {
		if total += quiet - 1; b.ended(total) {
			t.Fatal("a trickle counted as a burst")
		}
	}
}
