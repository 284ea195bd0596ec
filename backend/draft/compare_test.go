//go:build unix

package draft

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// fakeWrites sends whatever entries it is given.
type fakeWrites []tree.Entry

func (f fakeWrites) Scan(_ context.Context, yield func(tree.Entry) error) error {
	for _, e := range f {
		if err := yield(e); err != nil {
			return err
		}
	}
	return nil
}

func (fakeWrites) Hash(_ context.Context, paths []string) ([][]byte, error) {
	return make([][]byte, len(paths)), nil
}

func (fakeWrites) Open(context.Context, tree.Entry) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader("x")), nil
}

func file(path string) tree.Entry {
	return tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: 1}
}
func folder(path string) tree.Entry  { return tree.Entry{Path: path, Kind: tree.Dir, Perm: 0o755} }
func deleted(path string) tree.Entry { return tree.Entry{Path: path, Kind: tree.Deleted} }
func link(path, target string) tree.Entry {
	return tree.Entry{Path: path, Kind: tree.Link, Target: target}
}

func compareWith(t *testing.T, writes fakeWrites) (*Diff, error) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	for path, content := range map[string]string{".git/config": "", ".gitignore": "*.log\n", ".env": "", "d/.env": "", "d/f": "", "a.log": ""} {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		check(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o644))
	}
	check(os.Symlink(".git", filepath.Join(dir, "git")))
	repo, err := gitrepo.Open(dir)
	check(err)
	live, base := Live{Project: repo.Root, Repo: repo}, NewBase(time.Now().Add(time.Hour))
	check(base.List(t.Context(), live))
	diff, err := live.Compare(t.Context(), Draft{Writes: writes, Base: base})
	if err == nil {
		t.Cleanup(diff.Close)
	}
	return diff, err
}

func TestImpossibleWritesAreRefused(t *testing.T) {
	for name, writes := range map[string]fakeWrites{
		"the root":           {folder("")},
		"a parent":           {file("../x")},
		"a dotted path":      {folder("d"), file("d/../.git/config")},
		"an absolute path":   {file("/x")},
		"a doubled slash":    {folder("d"), file("d//x")},
		"a NUL":              {file("a\x00b")},
		"a long path":        {file(strings.Repeat("a", tree.MaxPath+1))},
		"a child first":      {file("n/x"), folder("n")},
		"a path twice":       {folder("n"), link("n", ".git")},
		"beneath a link":     {link("n", ".git"), file("n/config")},
		"beneath a deletion": {deleted("d"), file("d/x")},
		"a negative size":    {{Path: "x", Kind: tree.File, Size: -1}},
		"a setuid file":      {{Path: "x", Kind: tree.File, Perm: os.ModeSetuid | 0o755}},
		"no kind":            {{Path: "x"}},
		"an empty target":    {link("x", "")},
		"a NUL in a target":  {link("x", "a\x00")},
	} {
		if _, err := compareWith(t, writes); !api.IsCode(err, "invalid_draft") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBarredWritesAreNoChanges(t *testing.T) {
	for name, c := range map[string]struct {
		writes fakeWrites
		want   []string
	}{
		"in .git":                   {fakeWrites{folder(".git"), file(".git/config")}, nil},
		"in .git, with no parent":   {fakeWrites{file(".git/config")}, nil},
		"other spellings":           {fakeWrites{folder(".GiT"), file(".GiT/config"), link("git~1", "d")}, nil},
		"deletions":                 {fakeWrites{deleted(".env"), deleted(".git"), deleted("a.log")}, nil},
		"a device":                  {fakeWrites{{Path: "x", Kind: tree.Special}}, nil},
		"a hidden folder":           {fakeWrites{folder(".envs"), file(".envs/x")}, nil},
		"above a hidden file":       {fakeWrites{link("d", "/")}, []string{"D d/f"}},
		"where the host has a link": {fakeWrites{folder("git"), deleted("git/config"), file("git/x")}, []string{"D git", "A git/x"}},
	} {
		diff, err := compareWith(t, c.writes)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, change := range diff.List() {
			got = append(got, change.Status+" "+string(change.Path))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
