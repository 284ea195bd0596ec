package gitrepo

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func checkIgnored(t *testing.T, ignore *Ignore, want map[string]bool) {
	t.Helper()
	for path, ignored := range want {
		if name, isDir := strings.CutSuffix(path, "/"); ignore.Ignored(name, isDir) != ignored {
			t.Errorf("Ignored(%q) is not %v", path, ignored)
		}
	}
	must(t, ignore.Err())
}

func TestIgnoreAgreesWithGit(t *testing.T) {
	s := newScratch(t)
	s.repo("main", "build/kept/tracked", "tracked.log", "src/main.c")
	s.git("main", "worktree", "add", "-q", "../p")
	const global = "*.swp\n*.bak\n*.tmp\n"
	s.write("home/.config/git/ignore", global)
	s.write("main/.git/info/exclude", "!*.bak\n*.local\n")
	s.write("p/.gitignore", byteOrderMark+"*.log\r\nbuild/\r\n!build/back\r\n/top\r\n!*.tmp\r\nout/*\r\n!out/keep\r\n!a.local")
	s.write("p/src/.gitignore", "!debug.log\n/gen\n")
	s.write("p/build/.gitignore", "!*\n")
	s.write("p/everything", "*\n")
	s.link("p/linked/.gitignore", "../everything")
	for _, name := range strings.Fields(`a.log a.swp a.bak a.tmp a.local b.local top src/top src/debug.log src/x/debug.log
		src/b.log src/gen/f src/x/gen/f src/build build/back build/kept/new build/x/y out/f out/keep/f linked/f`) {
		s.write("p/"+name, "")
	}
	paths, want := []string{"absent/x.log", "absent/x", "build/absent/x", "everything/x"}, map[string]bool{}
	dirs := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(s.path("p")), ".", func(path string, d fs.DirEntry, err error) error {
		if path != "." {
			if paths = append(paths, path); d.IsDir() {
				dirs[path] = "/"
			}
		}
		return err
	}))
	ignored := s.gitIgnores("p", paths)
	for _, path := range paths {
		want[path+dirs[path]] = ignored[path]
	}
	if !want["build/kept/new"] || want["build/kept/"] {
		t.Fatalf("git gave %v", ignored)
	}
	checkIgnored(t, s.open("p").Ignore([]byte(global)), want)
}

func TestIgnoreInRepositoriesWithin(t *testing.T) {
	s := newScratch(t)
	s.write("lib/.gitignore", "*.o\n")
	s.repo("lib", "tracked.o")
	s.repo("p")
	s.git("p", "submodule", "add", "-q", s.path("lib"), "vendor/lib")
	s.write("p/.git/modules/vendor/lib/info/exclude", "own\n")
	s.write("p/.gitignore", "vendor/\n*.log\n")
	s.git("p", "clone", "-q", s.path("lib"), "vendor/clone")
	s.git("p", "clone", "-q", s.path("lib"), "clone")
	s.commit("p/clone", "tracked.log")

	want := map[string]bool{
		"vendor/": false, "vendor/lib/": false, "vendor/other": true, "vendor/clone/tracked.o": true,
		"clone/tracked.o": false, "clone/tracked.log": false, "clone/new.o": true, "clone/new.log": true, "clone/new": false,
	}
	inner := []string{"tracked.o", "new.o", "new.log", "own", "d/new"}
	ignored := s.gitIgnores("p/vendor/lib", inner)
	for _, path := range inner {
		want["vendor/lib/"+path] = ignored[path]
	}
	checkIgnored(t, s.open("p").Ignore(nil), want)
}

func TestIgnoreWithoutARepositoryStaysInTheProject(t *testing.T) {
	s := newScratch(t)
	s.write("p/d/.gitignore", "cache/\n")
	s.write(".gitignore", "*\n")
	s.write("outside/d/.gitignore", "*\n")
	s.link("p/link", "../outside")
	checkIgnored(t, s.open("p").Ignore([]byte("*.swp")), map[string]bool{
		"": false, "a.swp": true, "d/cache/": true, "d/cache": false, "d/cache/x/y": true, "link/d/f": false, "../f": false, "/f": false,
	})
}

func TestIgnoreReadsTheIndexOnlyAfterAMatch(t *testing.T) {
	s := newScratch(t)
	s.repo("p")
	s.write("p/.gitignore", "*.log\n")
	s.write("p/.git/index", "damaged")
	ignore := s.open("p").Ignore(nil)
	checkIgnored(t, ignore, map[string]bool{"d/f": false})
	ignore.Ignored("a.log", false)
	wantInvalid(t, ignore.Err(), "index")
}

func TestIgnoreReportsWhatItCannotRead(t *testing.T) {
	full := strings.Repeat("#", maxIgnoreSize)
	for cause, setup := range map[string]func(*scratch){
		"limit of 1024 KiB": func(s *scratch) { s.write("p/.gitignore", full+"#") },
		"together": func(s *scratch) {
			for depth := range 9 {
				s.write(fmt.Sprintf("p/%s.gitignore", strings.Repeat("d/", depth)), full)
			}
		},
		"exclude": func(s *scratch) {
			s.write("outside/exclude", "*")
			s.link("p/.git/info", s.path("outside"))
		},
	} {
		s := newScratch(t)
		s.repo("p")
		setup(s)
		ignore := s.open("p").Ignore(nil)
		ignore.Ignored(strings.Repeat("d/", 9)+"f", false)
		wantInvalid(t, ignore.Err(), cause)
	}
}
