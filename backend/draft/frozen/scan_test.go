package frozen

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project makes a folder of files, each of which holds its name unless it is given as NAME=CONTENT.
func project(t *testing.T, files ...string) draft.Live {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for _, file := range files {
		name, content, given := strings.Cut(file, "=")
		if !given {
			content = name
		}
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	repo, err := gitrepo.Open(dir)
	check(t, err)
	return draft.Live{Project: dir, Repo: repo}
}

func scanned(t *testing.T, source Source) (s *survey, files []string) {
	host, err := openHost(source.dir)
	check(t, err)
	defer host.close()
	s, err = scan(t.Context(), source, host, new(atomic.Int64))
	check(t, err)
	_ = s.root.walk("", func(path string, n *node) error {
		if n.kind != tree.Dir {
			files = append(files, path)
		}
		return nil
	})
	return s, files
}

func TestWhatIsIgnoredAndOversizedIsLeftOut(t *testing.T) {
	const (
		always = ".gitignore small/f src/1 src/2 src/3 src/4 src/5"
		clone  = "clones/x/.git/1 clones/x/.git/2 clones/x/.git/3 clones/x/.git/4"
		big    = "big/a/1 big/a/2 big/b/1 big/b/2 big/b/3 big/b/4 big/b/5 big/top"
	)
	live := project(t, append(strings.Fields(always+" "+clone+" "+big+" big/a/.env big/b/.env"),
		".gitignore=big\nsmall\nclones\n*.iso\n", "disk.iso="+strings.Repeat("x", 101))...)
	for _, c := range []struct{ include, carried, oversized, hidden string }{
		{"", "", "big clones disk.iso", ""},
		{"big", big, "clones disk.iso", "big/a/.env big/b/.env"},
		{"big/a", "big/a/1 big/a/2", "clones disk.iso", "big/a/.env"},
		{"big/b/3 disk.iso", "big/b/3 disk.iso", "clones", ""},
		{"clones absent", clone, "big disk.iso", ""},
	} {
		source := Project(live, strings.Fields(c.include))
		source.oversized = func(entries, bytes int64, _ bool) bool { return entries > 4 || bytes > 100 }
		// The workers come by in another order each time.
		for range 20 {
			s, files := scanned(t, source)
			want := strings.Fields(always + " " + c.carried)
			slices.Sort(want)
			if !slices.Equal(files, want) || strings.Join(s.Oversized, " ") != c.oversized || strings.Join(s.Hidden, " ") != c.hidden {
				t.Fatalf("with %q included: files %q, omissions %q", c.include, files, s.Omissions)
			}
		}
	}
}

func TestRepositoriesLoseLocksAndCredentials(t *testing.T) {
	const config = "/config=[remote \"o\"]\nurl = https://me:made-up@example.com/r\n"
	live := project(t, ".git"+config, ".git/HEAD", ".git/index.lock", ".git/refs/heads/.env", "Cargo.lock",
		"in/.git"+config, "in/.git/HEAD", "bad/.git/config=[")
	s, files := scanned(t, Project(live, nil))
	if want := strings.Fields(".git/HEAD .git/config .git/refs/heads/.env Cargo.lock in/.git/HEAD in/.git/config"); !slices.Equal(files, want) {
		t.Errorf("the files are %q", files)
	}
	if !slices.Equal(s.Unreadable, []string{"bad/.git"}) {
		t.Errorf("unreadable: %q", s.Unreadable)
	}
	for _, path := range []string{".git/config", "in/.git/config"} {
		if clean := string(s.replaced[path]); !strings.Contains(clean, "example.com") || strings.Contains(clean, "made-up") {
			t.Errorf("%s becomes %q", path, clean)
		}
	}
}
