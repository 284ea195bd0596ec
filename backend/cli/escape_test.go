package cli

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", text, want)
		}
	}
}

func TestEscapes(t *testing.T) {
	for _, c := range []struct{ text, visible, quoted string }{
		{"src/a b.go", "src/a b.go", "src/a b.go"},
		{"é日本\ufffd", "é日本\ufffd", "é日本\ufffd"},
		{"a\tb\n", `a\tb\n`, `"a\tb\n"`},
		{"\x1b[2J\x7f", `\x1b[2J\x7f`, `"\033[2J\177"`},
		{`a"b\`, `a"b\`, `"a\"b\\"`},
		{"é\xff", `é\xff`, `"é\377"`},
		{"\u202ex\u009b", `\u202ex\u009b`, `"\342\200\256x\302\233"`},
	} {
		equal(t, "visible", visible(c.text), c.visible)
		equal(t, "quotePath", quotePath(c.text), c.quoted)
	}
}

func TestAnyNamePrintsSafelyAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		var encoded strings.Builder
		if err := writeJSON(&encoded, api.Text(name)); err != nil {
			t.Fatal(err)
		}
		quoted := quotePath(name)
		for _, shown := range []string{visible(name), quoted, strings.TrimSuffix(encoded.String(), "\n")} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, misleads) {
				t.Fatalf("%q is not safe to print", shown)
			}
		}
		if back, _ := strconv.Unquote(quoted); quoted != name && back != name {
			t.Fatalf("%s came back as %q", quoted, back)
		}
		var back api.Text
		if err := json.Unmarshal([]byte(encoded.String()), &back); err != nil || string(back) != name {
			t.Fatalf("%s came back as %q: %v", encoded.String(), back, err)
		}
	})
}

func TestJSONHasNoNullLists(t *testing.T) {
	var out strings.Builder
	equal(t, "error", writeJSON(&out, []api.Run(nil)), nil)
	equal(t, "no runs", out.String(), "[]\n")
	equal(t, "error", writeJSON(&out, []api.Profile{{Commands: &api.Commands{}}}), nil)
	equal(t, "has null", strings.Contains(out.String(), "null"), false)
}

func TestPatchView(t *testing.T) {
	const patch = "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n--- old\n+\té\x1b[2J\r\n same"
	for colour, want := range map[bool]string{
		false: "diff --git a/f b/f\n--- a/f\n@@ -1 +1 @@\n--- old\n+\té\\x1b[2J\\r\n same\n",
		true: "\x1b[1mdiff --git a/f b/f\x1b[m\n\x1b[1m--- a/f\x1b[m\n\x1b[36m@@ -1 +1 @@\x1b[m\n" +
			"\x1b[31m--- old\x1b[m\n\x1b[32m+\té\\x1b[2J\\r\x1b[m\n same\n",
	} {
		var out strings.Builder
		view := &patchView{to: &out, colour: colour}
		for _, b := range []byte(patch) {
			_, _ = view.Write([]byte{b})
		}
		equal(t, "error", view.flush(), nil)
		equal(t, "patch", out.String(), want)
	}
}

func TestChangeLists(t *testing.T) {
	changes := []api.Change{
		{Path: "a\tb", Status: api.Modified, Kind: "file", Lines: &api.Lines{Added: 10, Deleted: 2}},
		{Path: "d", Status: api.Added, Kind: "folder"},
		{Path: "p.png", Status: api.Deleted, Kind: "file", Lines: &api.Lines{Binary: true}},
	}
	var names, stat strings.Builder
	equal(t, "error", writeNameStatus(&names, changes), nil)
	equal(t, "names", names.String(), "M\t\"a\\tb\"\nA\td/\nD\tp.png\n")
	equal(t, "error", writeStat(&stat, changes), nil)
	equal(t, "stat", stat.String(), "M  +10 -2  \"a\\tb\"\nA  folder  d/\nD  binary  p.png\n3 changes, 10 lines added, 2 deleted\n")
}
