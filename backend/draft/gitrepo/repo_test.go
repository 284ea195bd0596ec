package gitrepo

import (
	"strings"
	"testing"
)

func TestOpenAgreesWithGit(t *testing.T) {
	s := newScratch(t)
	s.repo("lib", "a/f")
	s.repo("main", "f")
	s.git("main", "worktree", "add", "-q", "../linked")
	s.git("main", "worktree", "add", "-q", "../relative")
	s.write("relative/.git", "gitdir: ../main/.git/worktrees/relative\r\n")
	s.write("main/.git/worktrees/relative/gitdir", "../../../../relative/.git\n")
	s.git("main", "worktree", "add", "-q", "../by-link")
	s.link("by-link/.git", "../main/.git/worktrees/by-link")
	s.git("main", "submodule", "add", "-q", s.path("lib"), "deps/lib")
	s.git("main", "submodule", "add", "-q", s.path("lib"), "sparse")
	s.git("main/sparse", "sparse-checkout", "set", "a")
	s.git("", "clone", "-q", "--bare", "lib", "bare.git")
	s.git("bare.git", "worktree", "add", "-q", "inside")
	s.link("alias", "main")

	for _, dir := range []string{"main", "alias", "linked", "relative", "by-link", "main/deps/lib", "main/sparse", "bare.git/inside"} {
		r := s.open(dir)
		want := s.git(dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
		if got := r.Root + "\n" + r.GitDir + "\n" + r.CommonDir + "\n" + r.Unfollowed; got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", dir, got, want)
		}
		if want := dir != "main" && dir != "alias"; r.External() != want {
			t.Errorf("%s: External is not %v", dir, want)
		}
	}
	if r := s.open("lib/a"); r != (Repo{Root: s.path("lib/a")}) || r.External() {
		t.Errorf("a plain folder gave %+v", r)
	}
	_, err := Open(s.path("missing"))
	wantInvalid(t, err, "missing")
	_, err = Open(s.path("main/f"))
	wantInvalid(t, err, "cannot open the project")
}

func TestOpenFollowsOnlyWhatPointsBack(t *testing.T) {
	// worktree forges the files of a linked worktree.
	worktree := func(s *scratch, root, gitDir, commonDir string) {
		s.write(root+"/.git", "gitdir: "+s.path(gitDir))
		s.write(gitDir+"/gitdir", s.path(root+"/.git"))
		s.write(gitDir+"/commondir", s.path(commonDir))
	}
	for _, c := range []struct {
		name, root, why string
		setup           func(*scratch)
	}{
		{"another repository", "p", "core.worktree", func(s *scratch) { s.write("p/.git", "gitdir: ../other/.git") }},
		{"link to another repository", "p", "core.worktree", func(s *scratch) { s.link("p/.git", "../other/.git") }},
		{"another's worktree", "p", "belongs to", func(s *scratch) { s.write("p/.git", s.read("linked/.git")) }},
		{"link to another's .git file", "p", "not a", func(s *scratch) { s.link("p/.git", "../linked/.git") }},
		{"another's submodule", "p", "belongs to", func(s *scratch) {
			s.git("other", "config", "core.worktree", "..")
			s.write("p/.git", "gitdir: ../other/.git")
		}},
		{"forged commondir", "p", "not among", func(s *scratch) { worktree(s, "p", "p/x/worktrees/w", "other/.git") }},
		{"project named worktrees", "other/.git/worktrees", "in the project", func(s *scratch) {
			worktree(s, "other/.git/worktrees", "other/.git/worktrees/w", "other/.git")
		}},
		{"project as its own git folder", "other/.git/worktrees/p", "holds the project", func(s *scratch) {
			worktree(s, "other/.git/worktrees/p", "other/.git/worktrees/p", "other/.git")
		}},
		{"neighbour in a folder named worktrees", "home/worktrees/p", "not a repository", func(s *scratch) {
			worktree(s, "home/worktrees/p", "home/worktrees/q", "home")
		}},
		{"parent dressed as a repository", "home/p", "holds the project", func(s *scratch) {
			s.git("home", "init", "-q", "--bare")
			s.write("home/config", "[core]\nworktree = p\n")
			s.write("home/p/.git", "gitdir: ..")
		}},
		{"dangling", "p", "gone", func(s *scratch) { s.write("p/.git", "gitdir: gone") }},
		{"empty", "p", "gitdir: PATH", func(s *scratch) { s.write("p/.git", "") }},
		{"huge", "p", "limit", func(s *scratch) { s.write("p/.git", strings.Repeat("x", maxPointerSize+1)) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScratch(t)
			s.repo("other")
			s.git("other", "worktree", "add", "-q", "../linked")
			c.setup(s)
			if r := s.open(c.root); r.GitDir != "" || r.CommonDir != "" || !strings.Contains(r.Unfollowed, c.why) {
				t.Errorf("got %+v, want it unfollowed because of %q", r, c.why)
			}
		})
	}
}

func TestOpenLeavesCommondirOfAFolderUnfollowed(t *testing.T) {
	s := newScratch(t)
	s.repo("other")
	s.repo("p")
	s.write("p/.git/commondir", s.path("other/.git"))
	if r := s.open("p"); r.CommonDir != s.path("p/.git") {
		t.Errorf("got %+v", r)
	}
}

func TestIsGitPathAgreesWithGit(t *testing.T) {
	s := newScratch(t)
	s.repo("p", "f")
	blob := strings.TrimSpace(s.git("p", "rev-parse", "HEAD:f"))
	for _, path := range []string{
		".git", "a/.git/config", ".GiT/x", "GIT~1/x", ".git. . /x", ".git::$INDEX_ALLOCATION/x", "git~1 :s", `a\.git\x`,
		".g\u200cit/x", "\ufeff.GIT\u206f", ".gitignore", "a.git", "git", "git~2", "git~10", ".git x", "..git", "\xff.git", ".g\u0131t",
	} {
		_, _, err := s.try("p", "", "-c", "core.protectHFS", "-c", "core.protectNTFS", "update-index", "--add", "--cacheinfo", "100644", blob, path)
		if refused := err != nil; IsGitPath(path) != refused {
			t.Errorf("IsGitPath(%q) is not %v", path, refused)
		}
	}
}
