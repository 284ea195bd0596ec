package listing

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// layer is a stack or writes in memory.
type layer struct {
	entries []tree.Entry
	content map[string]string
	listed  []string
}

// newLayer takes "dir/", "opaque!", "-deleted", "link>target" and "file=content".
func newLayer(specs ...string) *layer {
	l := &layer{content: map[string]string{}}
	for _, spec := range specs {
		e := tree.Entry{Path: strings.Trim(spec, "-/!"), Kind: tree.Dir, Opaque: strings.HasSuffix(spec, "!")}
		if path, content, ok := strings.Cut(spec, "="); ok {
			e, l.content[path] = tree.Entry{Path: path, Kind: tree.File, Size: int64(len(content))}, content
		} else if path, target, ok := strings.Cut(spec, ">"); ok {
			e = tree.Entry{Path: path, Kind: tree.Link, Target: target}
		} else if spec[0] == '-' {
			e.Kind = tree.Deleted
		}
		l.entries = append(l.entries, e)
	}
	return l
}

func (l *layer) Lookup(path string) tree.Entry {
	if i := slices.IndexFunc(l.entries, func(e tree.Entry) bool { return e.Path == path }); i >= 0 {
		return l.entries[i]
	}
	return tree.Entry{}
}

func (l *layer) Children(dir string) []tree.Entry {
	l.listed = append(l.listed, dir)
	return slices.DeleteFunc(slices.Clone(l.entries), func(e tree.Entry) bool { parent, _ := tree.Split(e.Path); return parent != dir })
}

func (l *layer) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(l.content[e.Path])), nil
}

func (l *layer) Scan(_ context.Context, yield func(tree.Entry) error) error {
	for _, e := range l.entries {
		if err := yield(e); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) Hash(_ context.Context, paths []string) (hashes [][]byte, _ error) {
	for _, path := range paths {
		hash := sha256.Sum256([]byte(l.content[path]))
		hashes = append(hashes, hash[:])
	}
	return hashes, nil
}

func drawLayer(t *rapid.T, dir string, kinds ...string) (specs []string) {
	for _, name := range []string{"a", "a.b", "c"} {
		path := tree.Join(dir, name)
		switch kind := rapid.SampledFrom(kinds).Draw(t, path); kind {
		case "":
		case "-":
			specs = append(specs, "-"+path)
		default:
			if specs = append(specs, path+kind); (kind == "/" || kind == "!") && strings.Count(path, "/") < 2 {
				specs = append(specs, drawLayer(t, path, kinds...)...)
			}
		}
	}
	return specs
}

func describe(e tree.Entry, content string) string { return fmt.Sprint(e.Kind, e.Target, content) }

// overlay is the model: it plays the layers into a plain map.
func overlay(layers ...*layer) map[string]string {
	files := map[string]string{}
	for _, l := range layers {
		for _, e := range l.entries {
			if e.Kind != tree.Dir || e.Opaque {
				maps.DeleteFunc(files, func(path, _ string) bool { return tree.Within(path, e.Path) })
			}
			if e.Kind != tree.Deleted {
				files[e.Path] = describe(e, l.content[e.Path])
			}
		}
	}
	return files
}

func walk(ctx context.Context, t rapid.TB, of *Tree, dir string, files map[string]string) map[string]string {
	for _, e := range of.Children(dir) {
		if of.Lookup(e.Path) != e {
			t.Fatalf("%+v is listed, and %+v found", e, of.Lookup(e.Path))
		}
		file, _ := of.Open(ctx, e)
		content, _ := io.ReadAll(file)
		files[e.Path] = describe(e, string(content))
		walk(ctx, t, of, e.Path, files)
	}
	return files
}

func TestTreesAndTheirChangesAgreeWithAModel(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		var trees [2]*Tree
		var models [2]map[string]string
		var base *layer
		for i := range trees {
			if i == 0 || rapid.Bool().Draw(t, "another base") {
				base = newLayer(drawLayer(t, "", "/", "", "=1", "=2", "=33", ">x")...)
			}
			writes := newLayer(drawLayer(t, "", "", "/", "!", "-", "=1", "=2", ">x", ">y")...)
			var err error
			if trees[i], err = Of(ctx, base, writes); err != nil {
				t.Fatal(err)
			}
			models[i] = overlay(base, writes)
			if got := walk(ctx, t, trees[i], "", map[string]string{}); !maps.Equal(got, models[i]) {
				t.Fatalf("got %v, want %v", got, models[i])
			}
		}
		all := maps.Clone(models[0])
		maps.Copy(all, models[1])
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return models[0][path] == models[1][path] })
		changes, err := Confirm(ctx, trees[0], trees[1], Compare(trees[0], trees[1]))
		if err != nil || !slices.EqualFunc(changes, want, func(c Change, path string) bool { return c.Path == path }) {
			t.Fatalf("got %+v, %v, want %q", changes, err, want)
		}
	})
}

func TestDiffOfOneBaseReadsOnlyWhatWasWritten(t *testing.T) {
	base := newLayer(".git/", ".git/HEAD=a", "big/", "big/file=1", "gone/", "gone/file=1\n", "src/", "src/a=1\n")
	from, _ := Of(t.Context(), base, newLayer())
	to, err := Of(t.Context(), base, newLayer(".git/", ".git/HEAD=b", "-gone", "empty/", "out/", "out/a.o=1", "src/", "src/.GIT=x", "src/a=2\n3\n"))
	if err != nil {
		t.Fatal(err)
	}
	diff, err := NewDiff(t.Context(), from, to, nil, func(path string, _ bool) bool { return tree.Within(path, "out") })
	if err != nil {
		t.Fatal(err)
	}
	list, err := diff.List(t.Context(), true)
	got := fmt.Sprint(list.Summary.Ignored, err)
	for _, c := range list.Changes {
		got += fmt.Sprintf(", %s %s +%d -%d", c.Status, c.Path, c.Lines.Added, c.Lines.Deleted)
	}
	if want := "1 <nil>, A empty +0 -0, D gone/file +0 -1, M src/a +2 -1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if slices.Contains(base.listed, "") || slices.Contains(base.listed, "big") || slices.Contains(base.listed, "src") {
		t.Errorf("listed %q of the base", base.listed)
	}
}

func TestImpossibleWritesAreRefused(t *testing.T) {
	for _, specs := range []string{"../a=1", "/a=1", "a\x00=1", "a/b=1", "a=1 a=1", "a>/ a/b=1", "-a a/b=1"} {
		if _, err := Of(t.Context(), newLayer(), newLayer(strings.Fields(specs)...)); err == nil {
			t.Errorf("%q was taken", specs)
		}
	}
}
