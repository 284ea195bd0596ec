package sandbox

import (
	"fmt"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestEachKindOfSnapshotHasItsOwnCount(t *testing.T) {
	var all timeline
	for _, group := range []struct {
		reason string
		count  int
	}{{api.SnapshotRun, 22}, {api.SnapshotSync, 4}, {api.SnapshotFork, 6}, {api.SnapshotDiscard, 8}, {api.SnapshotNamed, 50}, {"of a later version", 50}} {
		for i := range group.count {
			all = append(all, snapshot{ID: fmt.Sprint(group.reason, i+1), snapshotFacts: snapshotFacts{Reason: group.reason}})
		}
	}
	var dropped []string
	for _, n := range all.surplus([]string{"discard8"}) {
		dropped = append(dropped, n.ID)
	}
	if want := []string{"run21", "run22", "fork6", "discard7"}; !slices.Equal(dropped, want) {
		t.Errorf("dropped %q, want %q", dropped, want)
	}
}

func TestAMadeUpNameIsFree(t *testing.T) {
	for want, names := range map[string][]string{
		"auto-1": nil, "auto-8": {"auto-2", "auto-7", "auto-x", "auto--9", "9"}, "auto-2147483649": {"auto-2147483647", "auto-2147483648"},
	} {
		var all timeline
		for _, name := range names {
			all = append(all, snapshot{Name: name})
		}
		if got := all.nextName(autoStem); got != want {
			t.Errorf("after %q comes %s, want %s", names, got, want)
		}
	}
}

func TestRunsThatComeQuicklyShareASnapshot(t *testing.T) {
	var a afterRuns
	got := fmt.Sprintln(a.ask("1"), a.ask("2"), a.next(), a.ask("3"), a.ask("4"), a.next(), a.next() == "", a.ask("5"))
	if want := "true false 2 false false 4 true true\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
