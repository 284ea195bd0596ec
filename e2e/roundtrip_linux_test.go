package e2e

import (
	_ "embed"
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

//go:embed testdata/edit.pl
var roundtripEditor string

// Each check runs some thirty commands. Pass -rapid.checks for a longer search.
func init() { _ = flag.Set("rapid.checks", "10") }

var (
	roundtripVerbs = []string{
		"write", "mkdir", "write", "append", "symlink", "hardlink", "chmod", "remove",
		"to-file", "to-link", "to-folder", "move", "move-folder", "move-over",
	}
	roundtripNames = []string{
		"a", "b", "a.b", "x.log", "secret", "with space", "-dash", "build", ".env", "line\nbreak",
		"\xff\xfe", "é", `q"\`, "tab\t", "*", "trailing ",
	}
	roundtripContent = rapid.OneOf(
		rapid.SampledFrom([]string{"one\n", "two\n", "", "one\r\ntwo\r\n", "no end", "\x00\x01\xff"}),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 40), func(b []byte) string { return string(b) }),
	)
)

func roundtripEdits(verbs []string, least, most int) *rapid.Generator[string] {
	edit := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("%s %d %d %s %x %x\n", rapid.SampledFrom(verbs).Draw(t, "verb"),
			rapid.IntRange(0, 40).Draw(t, "path"), rapid.IntRange(0, 40).Draw(t, "place"),
			rapid.SampledFrom([]string{"755", "600", "444", "555", "664", "750"}).Draw(t, "mode"),
			rapid.SampledFrom(roundtripNames).Draw(t, "name"), roundtripContent.Draw(t, "content"))
	})
	return rapid.Map(rapid.SliceOfN(edit, least, most), func(edits []string) string { return strings.Join(edits, "") })
}

type roundtripEntry struct{ kind, mode, content string }

// roundtripTree is the listing of a folder, by path.
type roundtripTree map[string]roundtripEntry

func (files roundtripTree) only(keep func(path string) bool) roundtripTree {
	kept := maps.Clone(files)
	maps.DeleteFunc(kept, func(path string, _ roundtripEntry) bool { return !keep(path) })
	return kept
}

// roundtripBarred reports whether a path is ignored or hidden.
func roundtripBarred(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return slices.Contains([]string{"x.log", "build", ".env", "secret"}, name)
	})
}

func (files roundtripTree) holdsBarred(dir string) bool {
	return len(files.only(func(path string) bool { return tree.Within(path, dir) && roundtripBarred(path) })) > 0
}

// roundtrip is one random project and its sandbox.
type roundtrip struct {
	*rapid.T
	w             *harness.World
	name, project string
}

func (r roundtrip) must(c *harness.Command) string {
	r.Helper()
	result := c.In(r.project).Run()
	if result.Code != 0 {
		r.Fatalf("%s", result)
	}
	return result.Stdout
}

func (r roundtrip) list(c *harness.Command) roundtripTree {
	r.Helper()
	files := roundtripTree{}
	for line := range strings.Lines(r.must(c)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		path, _ := hex.DecodeString(fields[0])
		files[string(path)] = roundtripEntry{fields[1], fields[2], fields[3]}
	}
	return files
}

func (r roundtrip) outside(edits string) roundtripTree {
	r.Helper()
	return r.list(r.w.Host("perl", "-e", roundtripEditor).Stdin(edits))
}

func (r roundtrip) inside(edits string) roundtripTree {
	r.Helper()
	return r.list(r.w.CLI("exec", r.name, "--", "perl", "-e", roundtripEditor).Stdin(edits))
}

func (r roundtrip) equal(what string, got, want roundtripTree, where func(path string) bool) {
	r.Helper()
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		if got[path] != want[path] && where(path) {
			r.Fatalf("%s: %q is %v, want %v\ngot  %q\nwant %q", what, path, got[path], want[path], got, want)
		}
	}
}

func roundtripAll(string) bool { return true }

// apply applies what lies at and beneath path, where "" is everything.
func (r roundtrip) apply(path string, view roundtripTree) {
	before := r.outside("")
	patch := r.must(r.w.CLI("diff", r.name, "./"+path))
	copied := r
	copied.project += ".copy"
	defer r.w.Remove(copied.project)
	// A patch knows nothing of folders, empty or read-only.
	r.must(r.w.Host("sh", "-ec", `cp -a . "$0"; cd "$0"; chmod -R u+w .; rm -rf .git; find . -type d -empty -delete`, copied.project))

	r.must(r.w.CLI("apply", r.name, "./"+path))
	after := r.outside("")
	r.equal("the project against the draft", after, view, func(p string) bool {
		// A folder stays for the sake of what is barred in it, and is not made for that.
		stays := before.holdsBarred(p) && view[p].kind != "folder"
		notMade := view.holdsBarred(p) && after[p].kind == ""
		return tree.Within(p, path) && !roundtripBarred(p) && !stays && !notMade
	})
	r.equal("what apply must leave alone", after, before, func(p string) bool {
		return roundtripBarred(p) || !tree.Within(p, path) && !tree.Within(path, p)
	})
	if left := r.must(r.w.CLI("diff", "--name-status", r.name)); path == "" && left != "" {
		r.Fatalf("the diff after an apply is\n%s", left)
	}
	r.equal("the draft after an apply", r.inside(""), view, roundtripAll)

	if patch != "" {
		result := r.w.Host("git", "apply", "--whitespace=nowarn").Stdin(patch).In(copied.project).Run()
		if strings.Contains(result.Stderr, "Too many levels of symbolic links") {
			// No patch makes git put a folder in place of a link that leads to itself.
			return
		} else if result.Code != 0 {
			r.Fatalf("%s", result)
		}
	}
	r.equal("the patched copy", copied.outside("").asGitSees(), after.asGitSees(), roundtripAll)
}

func (files roundtripTree) asGitSees() roundtripTree {
	seen := roundtripTree{}
	for path, e := range files {
		if e.mode = fmt.Sprint("executable: ", e.mode[0]&1 == 1); e.kind != "folder" {
			seen[path] = e
		}
	}
	return seen
}

func (r roundtrip) discard(path string, view roundtripTree) {
	project := r.outside("")
	r.must(r.w.CLI("discard", r.name, "./"+path))
	r.equal("the project after a discard", r.outside(""), project, roundtripAll)
	after := r.inside("")
	r.equal("what was discarded", after, project, func(p string) bool {
		return tree.Within(p, path) && !strings.Contains(p, "secret") && !strings.Contains(p, ".env")
	})
	r.equal("what was not discarded", after, view, func(p string) bool { return !tree.Within(p, path) && !tree.Within(path, p) })
}

func (r roundtrip) round(last bool) {
	view := r.inside(roundtripEdits(roundtripVerbs, 4, 16).Draw(r.T, "edits"))
	switch rapid.SampledFrom([]string{"idle", "stopped", "busy"}).Draw(r.T, "state") {
	case "stopped":
		r.must(r.w.CLI("stop", r.name))
	case "busy":
		r.must(r.w.CLI("exec", "-d", r.name, "--", "sleep", "infinity"))
	}
	if last {
		r.apply("", view)
		return
	}
	paths := r.outside("")
	maps.Copy(paths, view)
	paths = paths.only(func(path string) bool { return !roundtripBarred(path) })
	path := ""
	if len(paths) > 0 && rapid.IntRange(0, 2).Draw(r.T, "partial") != 1 {
		path = rapid.SampledFrom(slices.Sorted(maps.Keys(paths))).Draw(r.T, "path")
	}
	if rapid.IntRange(0, 2).Draw(r.T, "discard") == 2 {
		r.discard(path, view)
	} else {
		r.apply(path, view)
	}
}

func TestRoundtripProjectEqualsWhatTheSandboxSaw(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		t.Parallel()
		made := 0
		rapid.Check(t, func(t *rapid.T) {
			made++
			r := roundtrip{T: t, w: w, name: fmt.Sprint("p", made)}
			r.project = w.Mkdir(filepath.Join(w.Home, r.name))
			w.Write(r.project+"/.gitignore", "*.log\nbuild\n")
			w.Write(r.project+"/draftbox.yaml", "hide: [secret]\n")
			r.must(w.Host("git", "init", "-q", "--template="))
			r.outside(roundtripEdits([]string{"write", "mkdir", "write", "mkdir", "symlink", "hardlink", "chmod"}, 10, 30).Draw(t, "project"))
			r.must(w.CLI("create", "--name", r.name, "--base", rapid.SampledFrom([]string{"frozen", "live"}).Draw(t, "base")))
			defer w.Draftbox("rm", "-f", r.name)
			for left := rapid.IntRange(2, 4).Draw(t, "rounds"); left >= 0; left-- {
				r.round(left == 0)
			}
		})
	})
}
