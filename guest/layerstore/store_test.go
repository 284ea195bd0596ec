//go:build linux

package layerstore

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *Store {
	s, _, err := Open(t.TempDir(), layer.User{})
	check(t, err)
	return s
}

func create(t rapid.TB, s *Store, id string) *Writer {
	w, err := s.Create(id, 0o755)
	check(t, err)
	return w
}

func addFile(w *Writer, path, content string) error {
	return w.Add(wire.Piece{Entry: tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: int64(len(content))}}, []byte(content))
}

func read(t rapid.TB, s *Store, id, path string) string {
	var content strings.Builder
	check(t, s.Read(id, path, &content))
	return content.String()
}

func TestALayerIsWholeOrLost(t *testing.T) {
	s := open(t)
	for _, id := range []string{"synced", "unsynced", "unfinished"} {
		w := create(t, s, id)
		defer w.Close()
		if check(t, addFile(w, "f", id)); id != "unfinished" {
			check(t, w.Commit())
		}
	}
	check(t, s.Sync("synced"))
	s, leftovers, err := Open(s.dir, layer.User{})
	check(t, err)
	if ids, _ := s.List(); len(leftovers) != 1 || !slices.Equal(ids, []string{"synced", "unsynced"}) || read(t, s, "unsynced", "f") != "unsynced" {
		t.Errorf("after a crash: layers %q, leftovers %q", ids, leftovers)
	}
	s.boot = []byte("the next boot")
	if s.Lost("synced") || !s.Lost("unsynced") || s.Sync("unsynced") == nil {
		t.Error("after a power cut, only the synced layer may be trusted")
	}
}

func TestNoPieceLeavesItsLayer(t *testing.T) {
	s, outside := open(t), t.TempDir()
	w := create(t, s, "l")
	defer w.Close()
	for _, name := range []string{"link", "replaced"} {
		check(t, w.Add(wire.Piece{Entry: tree.Entry{Path: name, Kind: tree.Link, Target: outside}}, nil))
	}
	for _, path := range []string{"link/f", "../f", outside + "/f", ""} {
		if addFile(w, path, "x") == nil {
			t.Errorf("%q was taken", path)
		}
	}
	check(t, errors.Join(addFile(w, "replaced", "x"), w.Commit()))
	if entries, _ := os.ReadDir(outside); len(entries) > 0 || read(t, s, "l", "replaced") != "x" {
		t.Errorf("outside: %v", entries)
	}
	check(t, os.WriteFile(filepath.Join(outside, "canary"), nil, 0o644))
	for _, path := range []string{"link/canary", "link", "../boot"} {
		if s.Read("l", path, new(strings.Builder)) == nil {
			t.Errorf("%q was read", path)
		}
	}
}

func TestOnlyTheScannedFileIsCloned(t *testing.T) {
	s, source := open(t), t.TempDir()
	// Few file systems can clone, so a copy stands in.
	s.clone = func(to, from int) error {
		_, err := unix.Sendfile(to, from, new(int64), 1<<20)
		return err
	}
	scan := func(name, content string) tree.Entry {
		check(t, os.WriteFile(filepath.Join(source, name), []byte(content), 0o644))
		info, err := os.Lstat(filepath.Join(source, name))
		check(t, err)
		return tree.FromInfo(name, info)
	}
	steady, stale := scan("steady", "one"), scan("stale", "one")
	scan("stale", "longer")
	w := create(t, s, "l")
	defer w.Close()
	if !w.CloneFrom(source, steady) {
		t.Fatal("the trial failed")
	}
	for e, want := range map[tree.Entry]bool{steady: true, stale: false} {
		if done, err := w.Clone(e); done != want || err != nil {
			t.Errorf("%s: %v, %v", e.Path, done, err)
		}
	}
	check(t, w.Commit())
	if err := s.Read("l", "stale", new(strings.Builder)); !errors.Is(err, fs.ErrNotExist) || read(t, s, "l", "steady") != "one" {
		t.Errorf("the stale file: %v", err)
	}
}

// fill draws a folder of a layer, and lays it on shown, which holds "/" for a folder and else a file's layer.
func fill(t *rapid.T, w *Writer, dir string, shown map[string]string) {
	for _, name := range []string{"a", "b"} {
		path := tree.Join(dir, name)
		kinds := []string{"absent", "file", "deleted", "folder", "folder", "opaque"}
		if strings.Count(path, "/") == 2 {
			kinds = kinds[:3]
		}
		kind := rapid.SampledFrom(kinds).Draw(t, path)
		if kind != "absent" && (kind != "folder" || shown[path] != "/") {
			maps.DeleteFunc(shown, func(p, _ string) bool { return tree.Within(p, path) })
		}
		switch kind {
		case "file":
			shown[path] = w.id
			check(t, addFile(w, path, w.id))
		case "deleted":
			check(t, w.Add(wire.Piece{Entry: tree.Entry{Path: path, Kind: tree.Deleted}}, nil))
		case "folder", "opaque":
			shown[path] = "/"
			if check(t, w.Add(wire.Piece{Entry: tree.Entry{Path: path, Kind: tree.Dir, Perm: 0o755}}, nil)); kind == "opaque" {
				check(t, unix.Setxattr(filepath.Join(w.root.Name(), path), "user.overlay.opaque", []byte("y"), 0))
			}
			fill(t, w, path, shown)
		}
	}
}

func TestASquashShowsWhatItsStackDoes(t *testing.T) {
	s, made := open(t), 0
	newID := func() string { made++; return fmt.Sprint("l", made) }
	rapid.Check(t, func(t *rapid.T) {
		var stack []string
		want, got := map[string]string{}, map[string]string{}
		for range rapid.IntRange(1, 4).Draw(t, "layers") {
			w := create(t, s, newID())
			fill(t, w, "", want)
			check(t, w.Commit())
			w.Close()
			stack = slices.Insert(stack, 0, w.id)
		}
		flat := newID()
		check(t, s.Squash(t.Context(), flat, stack))
		check(t, layer.ScanFolder(s.path(flat, filesDir), func(e tree.Entry) error {
			if got[e.Path] = "/"; e.Kind != tree.Dir {
				got[e.Path] = read(t, s, flat, e.Path)
			}
			return nil
		}))
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
