package profile

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, content string) (Profile, error) {
	t.Helper()
	return Library{}.File(write(t, t.TempDir(), "p.yaml", content))
}

func mustLoad(t *testing.T, content string) Profile {
	t.Helper()
	p, err := load(t, content)
	check(t, err)
	return p
}

func named(t *testing.T, name string) Profile {
	t.Helper()
	p, err := Library{}.Named(name)
	check(t, err)
	return p
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

// wantError checks the code, that there is a hint, and that the message and the
// hint together hold every part.
func wantError(t *testing.T, err error, code api.Code, parts ...string) {
	t.Helper()
	e, ok := errors.AsType[*api.Error](err)
	if !ok || e.Code != code || e.Hint == "" {
		t.Fatalf("got %#v, want %s with a hint and %q", err, code, parts)
	}
	for _, part := range parts {
		if text := e.Detail + "\n" + e.Hint; !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
