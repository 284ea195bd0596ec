package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// The project, the database and the guest share a disk that has a little more room at each try.
func TestAFullDiskLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	disk := w.MoveToSmallDisk(32)
	for name, a := range faultsActions() {
		t.Run(name, func(t *testing.T) {
			before, after := a.states(a.begin(t, w), func(do func()) { do() })
			d := a.begin(t, w)
			for room := 0; ; room += 12 + room/4 {
				var result harness.Result
				disk.Leaving(room, func() { result = a.run(d) })
				if result.Code != 0 && !strings.Contains(result.Stderr, "hint:") || room > 4096 {
					t.Fatalf("with %d KiB: %s", room, result)
				}
				state := faultsState(d)
				if state == before && result.Code != 0 {
					continue
				}
				if state != after || room == 0 {
					t.Fatalf("with %d KiB: %s\nagainst the old state: %s\nagainst the new: %s", room, result, faultsDifference(before, state), faultsDifference(after, state))
				}
				break
			}
			if a.prove != nil {
				a.prove(d)
			}
			faultsEnd(d)
		})
	}
}
