package project

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

func TestAFileThatIsOpenElsewhereStopsAllOfAnApply(t *testing.T) {
	dir := t.TempDir()
	plan := Plan{
		Staging: ".staging", Barred: func(string, bool) bool { return false },
		Open: func(context.Context, tree.Entry) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("new")), nil
		},
		Begin: func([]byte) error { return nil }, Commit: func(map[string]Written) error { return nil },
	}
	for _, name := range []string{"a", "b"} {
		writeErr := os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o644)
		info, err := os.Lstat(filepath.Join(dir, name))
		if err = errors.Join(writeErr, err); err != nil {
			t.Fatal(err)
		}
		plan.Steps = append(plan.Steps, Step{name, tree.FromInfo(name, info), tree.Entry{Path: name, Kind: tree.File, Perm: 0o755, Size: 3}})
	}
	holds := func(want string) {
		t.Helper()
		a, _ := os.ReadFile(filepath.Join(dir, "a"))
		b, _ := os.ReadFile(filepath.Join(dir, "b"))
		if entries, _ := os.ReadDir(dir); string(a) != want || string(b) != want || len(entries) != 2 {
			t.Errorf("the project has %q and %q, in %v", a, b, entries)
		}
	}
	held, err := os.Open(filepath.Join(dir, "b"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Apply(t.Context(), dir, plan); err == nil || !strings.Contains(err.Error(), errInUse.Error()) {
		t.Errorf("the apply says: %v", err)
	}
	holds("old")
	_ = held.Close()
	if _, err := Apply(t.Context(), dir, plan); err != nil {
		t.Error(err)
	}
	holds("new")
}
