package mirror

import (
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// flatDraft holds files by name. Opening runs whenever one is read.
type flatDraft struct {
	files   map[string]string
	opening func()
}

func (d *flatDraft) Children(string) (children []tree.Entry, _ error) {
	for name, content := range d.files {
		children = append(children, tree.Entry{Path: name, Kind: tree.File, Perm: 0o644, Size: int64(len(content))})
	}
	return children, nil
}

func (d *flatDraft) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	d.opening()
	return io.NopCloser(strings.NewReader(d.files[e.Path])), nil
}

func (d *flatDraft) Hash(_ context.Context, e tree.Entry) ([]byte, error) {
	sum := sha256.Sum256([]byte(d.files[e.Path]))
	return sum[:], nil
}

func (*flatDraft) Stamp(tree.Entry) string                      { return "" }
func (*flatDraft) Withholds(context.Context, tree.Entry) string { return "" }
func (*flatDraft) Remove(context.Context, []Seen) error         { return fs.ErrPermission }

func (d *flatDraft) Put(_ context.Context, _ Seen, e tree.Entry, content []byte) error {
	d.files[e.Path] = string(content)
	return nil
}

func TestASaveWhileTheDraftsVersionIsOnItsWayIsKept(t *testing.T) {
	for _, before := range []map[string]string{{}, {"f": "base"}} {
		m, d := At(t.TempDir(), "work"), &flatDraft{before, func() {}}
		sync := func() {
			t.Helper()
			if _, err := m.Sync(t.Context(), Sides{
				Look: func(context.Context) (Draft, error) { return d, nil }, Writer: d,
				Rule: func(string, bool) (string, bool) { return "", false },
			}); err != nil {
				t.Fatal(err)
			}
		}
		if err := m.Make(); err != nil {
			t.Fatal(err)
		}
		sync()
		d.files["f"], d.opening = "them", func() {
			d.opening = func() {}
			if err := os.WriteFile(filepath.Join(m.Path(), "f"), []byte("mine"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		sync()
		sync()
		want := map[string]string{"f": "them", "f" + asideMark: "mine"}
		if !maps.Equal(d.files, want) {
			t.Errorf("the draft has %v, want %v", d.files, want)
		}
		for _, name := range slices.Sorted(maps.Keys(want)) {
			if got, _ := os.ReadFile(filepath.Join(m.Path(), name)); string(got) != want[name] {
				t.Errorf("the mirror has %q in %s, want %q", got, name, want[name])
			}
		}
	}
}
