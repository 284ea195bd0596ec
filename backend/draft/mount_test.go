package draft

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// farGuest has written entries, each file with its own path as its content, and counts its calls.
type farGuest struct {
	entries []tree.Entry
	// older lacks pages, and busy is a file that keeps changing.
	older bool
	busy  string
	calls atomic.Int64
}

func namedFile(path string) tree.Entry {
	return tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: int64(len(path))}
}

func (g *farGuest) Scan(_ context.Context, yield func(tree.Entry) error) error {
	for _, e := range g.entries {
		if err := yield(e); err != nil {
			return err
		}
	}
	return nil
}

func (g *farGuest) Hash(_ context.Context, paths []string) ([][]byte, error) {
	return make([][]byte, len(paths)), nil
}

func (g *farGuest) Open(_ context.Context, e tree.Entry) (io.ReadCloser, error) {
	if g.calls.Add(1); e.Path == g.busy {
		return nil, api.Errorf(codeChanged, "it changed")
	}
	return reader([]byte(e.Path)), nil
}

func (g *farGuest) ReadPage(_ context.Context, files []tree.Entry) ([][]byte, error) {
	if g.calls.Add(1); g.older {
		return nil, api.Errorf(api.CodeUnsupported, "it is older")
	}
	contents := make([][]byte, len(files))
	for i, e := range files {
		if e.Path != g.busy {
			contents[i] = []byte(e.Path)
		}
	}
	return contents, nil
}

type emptyStack struct{ Stack }

func (emptyStack) Lookup(string) tree.Entry     { return tree.Entry{} }
func (emptyStack) Children(string) []tree.Entry { return nil }

// writtenBack mounts an empty folder, or a file in one.
func writtenBack(t *testing.T, file string, g *farGuest) (*WriteBack, error) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil && file != "" {
		err = os.WriteFile(filepath.Join(dir, file), nil, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	m, err := Live{}.Mount(filepath.Join(dir, file))
	if err != nil {
		t.Fatal(err)
	}
	w, err := m.WriteBack(t.Context(), g, emptyStack{}, new(MountBase))
	if err != nil {
		return nil, err
	}
	t.Cleanup(w.Close)
	return w, w.Fetch(t.Context(), t.TempDir(), 1<<20)
}

func TestManyFilesComeInFewCalls(t *testing.T) {
	const files = 2000
	for _, older := range []bool{false, true} {
		g := &farGuest{older: older, busy: "f0700"}
		for i := range files {
			g.entries = append(g.entries, namedFile(fmt.Sprintf("f%04d", i)))
		}
		w, err := writtenBack(t, "", g)
		if err != nil {
			t.Fatal(err)
		}
		if calls := g.calls.Load(); !older && calls > files/pageFiles+3 {
			t.Errorf("%d files took %d calls", files, calls)
		}
		if len(w.Steps) != files-1 || len(w.Left) != 1 || w.Left[0] != (api.Held{Path: "f0700", Reason: LeftBusy}) {
			t.Fatalf("%d steps, and %v is left", len(w.Steps), w.Left)
		}
		for _, step := range w.Steps {
			file, _ := w.Open(t.Context(), step.After.Entry)
			if content, _ := io.ReadAll(file); string(content) != step.Path {
				t.Fatalf("%s holds %q", step.Path, content)
			}
		}
	}
}

func TestAHostileGuestWritesNothingBack(t *testing.T) {
	sized := func(size int64) tree.Entry { return tree.Entry{Path: "file", Kind: tree.File, Size: size} }
	for name, entries := range map[string][]tree.Entry{
		"a way out":           {namedFile("../f")},
		"beneath a link":      {{Path: "l", Kind: tree.Link, Target: "/"}, namedFile("l/f")},
		"setuid":              {{Path: "f", Kind: tree.File, Size: 1, Perm: fs.ModeSetuid | 0o755}},
		"a device":            {{Path: "f", Kind: tree.Special}},
		"git in another case": {{Path: ".GIT", Kind: tree.Dir}, namedFile(".GIT/config")},
		"a hidden file":       {namedFile(".env")},
		"a staging folder":    {{Path: StagingPrefix + "x", Kind: tree.Dir}},
		"more than it says":   {sized(3)},
		"less than it says":   {sized(5)},
		"no end of bytes":     {sized(1 << 62)},
		"beside one file":     {namedFile("other")},
	} {
		file := ""
		if strings.HasSuffix(name, "one file") {
			file = "one"
		}
		if w, err := writtenBack(t, file, &farGuest{entries: entries}); err == nil && len(w.Steps) > 0 {
			t.Errorf("%s: the steps are %v", name, w.Steps)
		}
	}
}

func TestNewerRecordsAreRefused(t *testing.T) {
	data, err := (&MountBase{Name: "mt_a"}).Marshal()
	if base, readErr := UnmarshalMountBase(data); err != nil || readErr != nil || base.Name != "mt_a" {
		t.Fatal(base, err, readErr)
	}
	newer := []byte(strings.Replace(string(data), "Format\x01", "Format\x02", 1))
	_, mountErr := UnmarshalMountBase(newer)
	_, baseErr := UnmarshalBase(newer)
	_, applyErr := UnmarshalApplication(newer)
	for _, err := range []error{mountErr, baseErr, applyErr} {
		if !api.IsCode(err, api.CodeNewerData) {
			t.Errorf("format 2 gave %v", err)
		}
	}
}
