package patch

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// merged shows a conflict as <project|base|draft>.
func merged(base, project, draft string) (result string, clean bool) {
	var out strings.Builder
	clean = true
	for _, c := range Merge([]byte(base), []byte(project), []byte(draft)) {
		if out.Write(c.Text); c.Conflict {
			fmt.Fprintf(&out, "<%s|%s|%s>", c.Project, c.Base, c.Draft)
			clean = false
		}
	}
	return out.String(), clean
}

func TestMerge(t *testing.T) {
	const bom = byteOrderMark
	for name, c := range map[string][4]string{
		"apart":                      {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		"the same edit":              {"a\nb\nc\nd\n", "A\nb\nc\nd\n", "A\nb\nc\nD\n", "A\nb\nc\nD\n"},
		"the same edit in a run":     {"x\nk\na\na\nk\ny\n", "X\nk\na\na\na\nk\ny\n", "x\nk\na\na\na\nk\nY\n", "X\nk\na\na\na\nk\nY\n"},
		"the same cut in a run":      {"x\nk\na\na\na\nk\ny\n", "X\nk\na\na\nk\ny\n", "x\nk\na\na\nk\nY\n", "X\nk\na\na\nk\nY\n"},
		"touching":                   {"a\nb\n", "A\nb\n", "a\nB\n", "<A\nb\n|a\nb\n|a\nB\n>"},
		"added at one place":         {"a\n", "a\np\n", "a\nd\n", "a\n<p\n||d\n>"},
		"deleted and edited":         {"a\nb\nc\n", "a\nc\n", "a\nB\nc\n", "a\n<|b\n|B\n>c\n"},
		"trimmed":                    {"", "s\np\ne\n", "s\nd\ne\n", "s\n<p\n||d\n>e\n"},
		"emptied by both":            {"a\n", "", "", ""},
		"no final newline":           {"a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"},
		"nothing is glued":           {"a\nb\n", "a\nb", "a\nb\nc\n", "a\n<b|b\n|b\nc\n>"},
		"a mark is added":            {"a\n", bom + "a\n", "first\na\n", bom + "first\na\n"},
		"a mark is dropped":          {bom + "a\nb\n", bom + "A\nb\n", "a\nb\n", "A\nb\n"},
		"a mark stays":               {bom + "a\nb\nc\n", bom + "A\nb\nc\n", bom + "a\nb\nC\n", bom + "A\nb\nC\n"},
		"the project converted":      {"a\nb\n", "a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n"},
		"the project converted back": {"a\r\nb\n", "a\nb\n", "a\r\nB\r\n", "a\nB\n"},
		"the draft converted":        {"a\nb\n", "A\nb\n", "a\r\nb\r\n", "A\nb\n"},
		"LF in a CRLF checkout":      {"a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\nb\nC\n", "A\r\nb\r\nC\r\n"},
		"one LF line in one":         {"a\r\nb\r\n", "A\r\nb\r\n", "a\r\nb\r\nc\n", "A\r\nb\r\nc\r\n"},
		"a conflict in one":          {"a\r\n", "p\r\n", "d\n", "<p\r\n|a\r\n|d\r\n>"},
		"one CRLF line is an edit":   {"a\nb\nc\n", "A\nb\nc\n", "a\nb\nc\r\n", "A\nb\nc\r\n"},
		"mixed endings stay":         {"a\r\nb\nc\n", "A\r\nb\nc\n", "a\r\nb\nC\n", "A\r\nb\nC\n"},
		"binary":                     {"\x00\nb\nc\n", "\x00p\nb\nc\n", "\x00\nb\nd\n", "<\x00p\nb\nc\n|\x00\nb\nc\n|\x00\nb\nd\n>"},
		"binary on one side":         {"a\n", "a\n", "\x00", "\x00"},
	} {
		if got, _ := merged(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%s: got %q, want %q", name, got, c[3])
		}
	}
}

// edited changes some of the lines.
func edited(t *rapid.T, base []string, line *rapid.Generator[string]) []string {
	out := slices.Clone(base)
	for range rapid.IntRange(0, 3).Draw(t, "edits") {
		at := rapid.IntRange(0, len(out)).Draw(t, "at")
		end := min(at+rapid.IntRange(0, 2).Draw(t, "deleted"), len(out))
		out = slices.Replace(out, at, end, rapid.SliceOfN(line, 0, 2).Draw(t, "added")...)
	}
	return out
}

func joined(t *rapid.T, lines []string) string {
	if rapid.IntRange(0, 9).Draw(t, "ending") == 9 {
		return strings.TrimSuffix(strings.Join(lines, ""), "\n")
	}
	return strings.Join(lines, "")
}

func numbered(n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintln("line", i))
	}
	return lines
}

func gitMerge(t failer, dir, base, project, draft string) (result string, clean bool) {
	for name, content := range map[string]string{"base": base, "project": project, "draft": draft} {
		text(content).put(t, filepath.Join(dir, name))
	}
	cmd := exec.Command("git", "merge-file", "-p", "project", "base", "draft")
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() > 127 {
		must(t, err)
	}
	return string(out), err == nil
}

// The base's lines are unique, so that there is one right diff of each side.
func TestMergeAgreesWithGit(t *testing.T) {
	dir, line := t.TempDir(), rapid.StringMatching("[xyz]\n")
	rapid.Check(t, func(t *rapid.T) {
		lines := numbered(rapid.IntRange(0, 20).Draw(t, "lines"))
		base, project := joined(t, lines), edited(t, lines, line)
		if rapid.Bool().Draw(t, "shared edits") {
			lines, project = project, edited(t, project, line)
		}
		p, d := joined(t, project), joined(t, edited(t, lines, line))
		want, wantClean := gitMerge(t, dir, base, p, d)
		if got, clean := merged(base, p, d); clean != wantClean || clean && got != want {
			t.Fatalf("of %q, %q and %q:\ngot %q\ngit %q", base, p, d, got, want)
		}
	})
}

func TestMergeOfRepeatedLinesKeepsItsLaws(t *testing.T) {
	line := rapid.StringMatching("[abc]\n")
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 0, 20).Draw(t, "base")
		base, p, d := joined(t, lines), joined(t, edited(t, lines, line)), joined(t, edited(t, lines, line))
		for _, sides := range [][2]string{{p, base}, {base, p}, {p, p}} {
			if got, _ := merged(base, sides[0], sides[1]); got != p {
				t.Fatalf("%q and %q gave %q", base, sides, got)
			}
		}
		got, clean := merged(base, p, d)
		if swapped, alsoClean := merged(base, d, p); clean != alsoClean || clean && got != swapped {
			t.Fatalf("%q one way, and %q the other", got, swapped)
		}
		// What both did counts once, whatever each did elsewhere.
		shared, got := strings.Join(edited(t, lines, line), ""), ""
		got, _ = merged("1\n2\n"+strings.Join(lines, "")+"3\n4\n", "p\n2\n"+shared+"3\n4\n", "1\n2\n"+shared+"3\nd\n")
		if want := "p\n2\n" + shared + "3\nd\n"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestMergeOfLargeTextsEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sides [3]strings.Builder
	for i := range 15_000 {
		fmt.Fprintln(&sides[i%3], random.IntN(100))
	}
	if _, clean := merged(sides[0].String(), sides[1].String(), sides[2].String()); clean {
		t.Error("unrelated texts merged")
	}
	large := bytes.Repeat([]byte("1234567\n"), MaxMerge/8)
	if chunks := Merge(large, slices.Concat([]byte("p\n"), large[8:]), append(large, "d\n"...)); len(chunks) != 1 || !chunks[0].Conflict {
		t.Errorf("a file over the limit gave %d chunks", len(chunks))
	}
}

func TestPickTakesTheHunksOfThePatch(t *testing.T) {
	dir, line := newRepo(t), rapid.StringMatching("[xyz]\r?\n")
	rapid.Check(t, func(t *rapid.T) {
		lines := numbered(rapid.IntRange(0, 80).Draw(t, "lines"))
		before, after := joined(t, lines), joined(t, edited(t, edited(t, lines, line), line))
		var patch strings.Builder
		must(t, Write(&patch, "f", text(before).side(), text(after).side()))
		parts := strings.Split(strings.ReplaceAll(patch.String(), "\n@@ ", "\n\x00@@ "), "\x00")
		take := rapid.SliceOfN(rapid.Bool(), len(parts)-1, len(parts)-1).Draw(t, "take")
		partial := parts[0]
		for i, hunk := range parts[1:] {
			if take[i] {
				partial += hunk
			}
		}
		text(before).put(t, filepath.Join(dir, "f"))
		if slices.Contains(take, true) {
			git(t, dir, partial, "apply")
		}
		got, hunks := Pick([]byte(before), []byte(after), func(i int) bool { return take[i] })
		if want := get(t, filepath.Join(dir, "f")).content; string(got) != want || hunks != len(take) {
			t.Fatalf("got %q of %d hunks, and git %q of %d", got, hunks, want, len(take))
		}
	})
	if got, hunks := Pick([]byte("a"), []byte("\x00"), func(int) bool { return true }); string(got) != "a" || hunks != 0 {
		t.Errorf("a binary file gave %q of %d hunks", got, hunks)
	}
}
