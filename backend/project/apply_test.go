//go:build unix

package project

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

func add(path string, size int64) Step {
	return Step{Path: path, After: tree.Entry{Path: path, Kind: tree.File, Perm: 0o644, Size: size}}
}

// applyBeside applies steps to a project with links out and into .git, and lists it and its surroundings.
func applyBeside(t *testing.T, content io.Reader, steps ...Step) (paths []string, applyErr error) {
	t.Helper()
	around := t.TempDir()
	dir := filepath.Join(around, "p")
	if err := errors.Join(os.MkdirAll(dir+"/.git", 0o755), os.Symlink("..", dir+"/out"), os.Symlink(".git", dir+"/git")); err != nil {
		t.Fatal(err)
	}
	_, applyErr = Apply(t.Context(), dir, Plan{
		Steps: steps, Staging: "staging",
		Begin: func([]byte) error { return nil }, Commit: func(map[string]Written) error { return nil },
		Barred: func(path string, _ bool) bool { return tree.Within(path, ".git") },
		Open:   func(context.Context, tree.Entry) (io.ReadCloser, error) { return io.NopCloser(content), nil },
	})
	if err := fs.WalkDir(os.DirFS(around), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths, applyErr
}

func TestABadPlanChangesNothing(t *testing.T) {
	untouched := []string{".", "p", "p/.git", "p/git", "p/out"}
	harmless := Step{Path: "a", After: tree.Entry{Kind: tree.Link, Target: ".git"}}
	for name, c := range map[string]struct {
		step    Step
		content io.Reader
	}{
		"a parent":            {step: add("../x", 1)},
		"a barred path":       {step: add(".git/x", 1)},
		"the staging folder":  {step: add("staging/x", 1)},
		"a link out":          {step: add("out/x", 1)},
		"a link into .git":    {step: add("git/x", 1)},
		"a link just made":    {step: add("a/x", 1)},
		"a taken name":        {step: add("git", 1)},
		"a device":            {step: Step{Path: "x", After: tree.Entry{Kind: tree.Special}}},
		"a file that is gone": {step: Step{Path: "x", Before: tree.Entry{Kind: tree.File}}},
		"too few bytes":       {step: add("x", 2)},
		"endless bytes":       {add("x", 1), rand.Reader},
		"a broken stream":     {add("x", 1), iotest.ErrReader(io.ErrUnexpectedEOF)},
	} {
		if c.content == nil {
			c.content = strings.NewReader("x")
		}
		if paths, err := applyBeside(t, c.content, harmless, c.step); err == nil || !slices.Equal(paths, untouched) {
			t.Errorf("%s: got %v, and %q", name, err, paths)
		}
	}
	paths, err := applyBeside(t, strings.NewReader("x"), harmless, add("x", 1))
	if want := []string{".", "p", "p/.git", "p/a", "p/git", "p/out", "p/x"}; err != nil || !slices.Equal(paths, want) {
		t.Errorf("a good plan: got %v, and %q", err, paths)
	}
}

func TestAFileThatIsCutShortIsNotLeft(t *testing.T) {
	dir := t.TempDir()
	p, err := open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer p.close()
	if _, err := writeNew(p.root, "f", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)), 0o644); err == nil {
		t.Fatal("a broken stream was written")
	}
	for _, content := range []string{"first", "second"} {
		created, err := CreateFile(dir, "f", []byte(content))
		if got, _ := os.ReadFile(dir + "/f"); err != nil || created != (content == "first") || string(got) != "first" {
			t.Errorf("%s: %v, %v, and the file has %q", content, created, err, got)
		}
	}
}
