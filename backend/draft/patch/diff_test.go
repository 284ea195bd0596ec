package patch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// commonLength is the length of the longest common subsequence, found the slow way.
func commonLength(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, line := range a {
		next := make([]int, len(row))
		for j := range b {
			if next[j+1] = max(next[j], row[j+1]); line == b[j] {
				next[j+1] = row[j] + 1
			}
		}
		row = next
	}
	return row[len(b)]
}

func TestDiffIsMinimal(t *testing.T) {
	side := rapid.Custom(func(t *rapid.T) []string {
		n := rapid.IntRange(0, 400).Draw(t, "length")
		return rapid.SliceOfN(rapid.StringMatching("[a-h]\n"), n, n).Draw(t, "lines")
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := side.Draw(t, "before"), side.Draw(t, "after")
		got, err := Count(text(strings.Join(a, "")).side(), text(strings.Join(b, "")).side())
		must(t, err)
		common := commonLength(a, b)
		if want := (Stat{Added: len(b) - common, Deleted: len(a) - common}); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestDiffStaysSmallPastOneSearch(t *testing.T) {
	const pairs = 3 * maxEdits / 2
	var before, after strings.Builder
	for i := range pairs {
		fmt.Fprintf(&before, "a%d\nb%[1]d\nc%[1]d\n", i)
		fmt.Fprintf(&after, "b%d\na%[1]d\nc%[1]d\n", i)
	}
	_, got := roundTrip(t, Write, newRepo(t), "f", text(before.String()), text(after.String()))
	if want := (Stat{Added: pairs, Deleted: pairs}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A minimal diff of these would take tens of billions of steps.
func TestDiffOfUnrelatedTextsEndsAndApplies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sides [2]strings.Builder
	for i := range 600_000 {
		fmt.Fprintln(&sides[i%2], random.IntN(100))
	}
	roundTrip(t, Write, newRepo(t), "f", text(sides[0].String()), text(sides[1].String()))
}
