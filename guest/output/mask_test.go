package output

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func knownOf(values ...string) (known Known) {
	for _, value := range values {
		known = known.With([]byte(value))
	}
	return known
}

func masked(m Mask, known Known, writes ...string) (out string) {
	for _, data := range writes {
		out += string(m.Write(known, []byte(data)))
	}
	return out + string(m.End(known))
}

func TestKnownValuesAreMasked(t *testing.T) {
	known := knownOf("correct-horse-battery", "correct-horse", "line one\nline two\n", "abc")
	for _, c := range []struct {
		eager        bool
		writes, want string
	}{
		{false, "a correct-ho|rse-battery b", "a [masked] b"},
		{false, "correct-horse|-batter|ed", "[masked]-battered"},
		{false, "correct-horsecorrect-horse\n", "[masked][masked]\n"},
		{false, "c|orrect|ion", "correction"},
		{false, "it ends with corr", "it ends with corr"},
		{false, "killed at correct-hor", "killed at [masked]"},
		{false, "line one\nline two\n", "[masked]\n"},
		{false, "abc is too short", "abc is too short"},
		{true, "line one\r\nline two\r\n", "[masked]\r\n"},
		{true, "corre|ct-horse.", "[masked]."},
		{true, "c|o|r|r|e|ct-horse.", "cor[masked]."},
	} {
		if got := masked(Mask{Eager: c.eager}, known, strings.Split(c.writes, "|")...); got != c.want {
			t.Errorf("%q gives %q, want %q", c.writes, got, c.want)
		}
	}
	if got := (&Mask{Eager: true}).Write(known, []byte("$ c")); string(got) != "$ c" {
		t.Errorf("a terminal's echo is held back: %q", got)
	}
	if got := known.Args([]string{"curl", "key: correct-horse", "correct-hor"}); !slices.Equal(got, []string{"curl", "key: [masked]", "[masked]"}) {
		t.Errorf("the arguments are %q", got)
	}
}

func TestHowOutputIsCutChangesNoMask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[xy]{4,9}`), 1, 3).Draw(t, "values")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(append([]string{"x", "y", " "}, values...))).Draw(t, "text"), "") + "\n"
		var writes []string
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			writes, rest = append(writes, rest[:n]), rest[n:]
		}
		known := knownOf(values...)
		got, eager := masked(Mask{}, known, writes...), masked(Mask{Eager: true}, known, writes...)
		if got != known.Text(text) || slices.ContainsFunc(values, func(v string) bool { return strings.Contains(got+eager, v) }) {
			t.Fatalf("%q gives %q and on a terminal %q, but whole %q", writes, got, eager, known.Text(text))
		}
	})
}
