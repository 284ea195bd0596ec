package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack makes the files in that order, and archives them.
func pack(t *testing.T, ending string, mode fs.FileMode, names ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "top")
	for i, name := range names {
		file := filepath.Join(dir, name)
		check(t, cmp.Or(os.MkdirAll(filepath.Dir(file), mode|0o700), os.WriteFile(file, []byte(name), mode), os.Chtimes(file, time.Time{}, time.Unix(int64(i)*1e8, 0))))
	}
	check(t, write(dir+ending, dir, time.Date(2026, 3, 4, 5, 6, 0, 0, time.UTC)))
	return dir + ending
}

func TestOnlyNamesAndContentCount(t *testing.T) {
	for _, ending := range []string{".tar.gz", ".zip"} {
		a, errA := os.ReadFile(pack(t, ending, 0o600, "bin/a", "share/b"))
		b, errB := os.ReadFile(pack(t, ending, 0o777, "share/b", "bin/a"))
		if check(t, cmp.Or(errA, errB)); !bytes.Equal(a, b) {
			t.Errorf("two %s archives differ", ending)
		}
	}
}

func TestArchivesHoldTheFolder(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "tar", "--utc", "-tzvf", pack(t, ".tar.gz", 0o600, "share/b", "bin/a")).Output()
	const want = `drwxr-xr-x root/root 0 2026-03-04 05:06 top/ drwxr-xr-x root/root 0 2026-03-04 05:06 top/bin/ ` +
		`-rwxr-xr-x root/root 5 2026-03-04 05:06 top/bin/a drwxr-xr-x root/root 0 2026-03-04 05:06 top/share/ ` +
		`-rw-r--r-- root/root 7 2026-03-04 05:06 top/share/b`
	if check(t, err); strings.Join(strings.Fields(string(listing)), " ") != want {
		t.Errorf("tar lists:\n%s", listing)
	}

	zipped, err := zip.OpenReader(pack(t, ".zip", 0o600, "bin/a"))
	check(t, err)
	defer zipped.Close()
	if content, err := fs.ReadFile(zipped, "top/bin/a"); string(content) != "bin/a" {
		t.Errorf("the zip has %q: %v", content, err)
	}
}
