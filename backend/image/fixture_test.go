package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// TestMain keeps the tests from the user's own logins.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "image")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "REGISTRY_AUTH_FILE"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t testing.TB, err error, code api.Code, text string) {
	t.Helper()
	if refusal, _ := err.(*api.Error); refusal == nil || refusal.Code != code || refusal.Hint == "" || !strings.Contains(refusal.Detail+refusal.Hint, text) { //nolint:errorlint // It must not be wrapped.
		t.Errorf("got %+v, want %s with %q and a hint", err, code, text)
	}
}

func newStore(t testing.TB) *Store {
	dir := t.TempDir()
	db := must(store.Open(t.Context(), filepath.Join(dir, "db")))
	t.Cleanup(func() { db.Close() })
	return &Store{Dir: filepath.Join(dir, "images"), DB: db, Arch: func() string { return "amd64" }}
}

// onDisk counts the store's files, whole or not.
func onDisk(s *Store) int { return len(must(filepath.Glob(filepath.Join(s.Dir, "*", "*")))) }

type item struct {
	tar.Header
	content string
}

func file(name, content string) item {
	return item{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: 0o644, Size: int64(len(content))}, content}
}

func other(kind byte, name, target string) item {
	return item{Header: tar.Header{Typeflag: kind, Name: name, Linkname: target, Mode: 0o755}}
}

func dir(name string) item             { return other(tar.TypeDir, name, "") }
func symlink(name, target string) item { return other(tar.TypeSymlink, name, target) }
func hard(name, target string) item    { return other(tar.TypeLink, name, target) }

func (i item) mode(mode int64) item {
	i.Mode = mode
	return i
}

// tarOf stops after a header that promises more than its content.
func tarOf(items ...item) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, i := range items {
		must(0, archive.WriteHeader(&i.Header))
		must(io.WriteString(archive, i.content))
	}
	archive.Close()
	return out.Bytes()
}

func gz(content []byte) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	must(packer.Write(content))
	packer.Close()
	return out.Bytes()
}

// listing describes what a walk yields, and fails the test where that breaks a promise of [Store.Walk].
func listing(t testing.TB, walk func(func(Entry, io.Reader) error) error) (string, error) {
	var lines []string
	kinds := map[string]tree.Kind{".": tree.Dir}
	err := walk(func(e Entry, r io.Reader) error {
		content, err := io.ReadAll(r)
		if path.Clean("/"+e.Path) != "/"+e.Path || kinds[e.Path] != 0 || kinds[path.Dir(e.Path)] != tree.Dir || e.Perm > 0o777 ||
			e.SameAs != "" && kinds[e.SameAs] != tree.File || err == nil && e.SameAs == "" && int64(len(content)) != e.Size || isMarker(path.Base(e.Path)) {
			t.Fatalf("unsafe entry %+v after %q", e, lines)
		}
		kinds[e.Path] = e.Kind
		switch {
		case e.Kind == tree.Deleted:
			lines = append(lines, "-"+e.Path)
		case e.Kind == tree.Link:
			lines = append(lines, e.Path+"->"+e.Target)
		case e.Kind == tree.Dir:
			lines = append(lines, fmt.Sprintf("%s/%o%s", e.Path, e.Perm, map[bool]string{true: "!"}[e.Opaque]))
		case e.Kind != tree.File:
			t.Fatalf("%+v is of no kind that a layer may hold", e)
		case e.SameAs != "":
			lines = append(lines, e.Path+"=="+e.SameAs)
		default:
			lines = append(lines, fmt.Sprintf("%s:%o=%s", e.Path, e.Perm, content))
		}
		return err
	})
	return strings.Join(lines, " "), err
}

// contentOf lists each layer of an image.
func contentOf(t testing.TB, s *Store, image Image) string {
	var layers []string
	for _, id := range image.Layers {
		layers = append(layers, must(listing(t, func(visit func(Entry, io.Reader) error) error { return s.Walk(t.Context(), id, visit) })))
	}
	return strings.Join(layers, " | ")
}

func importBytes(t testing.TB, s *Store, name string, archive []byte) (Image, error) {
	return s.Import(t.Context(), name, bytes.NewReader(archive), 0)
}
