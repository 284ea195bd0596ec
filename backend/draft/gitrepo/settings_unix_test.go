//go:build unix

package gitrepo

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

// asUser makes the scratch home the user's, with a git on PATH that counts its runs.
func asUser(t *testing.T) *scratch {
	s := newScratch(t)
	s.repo("p")
	s.repo("work/q")
	s.write("runs", "")
	s.script("bin/git", fmt.Sprintf("echo >>'%s'\nexec '%s' \"$@\"", s.path("runs"), s.gitPath))
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"} {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	t.Setenv("HOME", s.home)
	t.Setenv("GIT_CONFIG_SYSTEM", s.path("system"))
	t.Setenv("PATH", s.path("bin"))
	return s
}

func (s *scratch) script(name, body string) {
	s.write(name, "#!/bin/sh\n"+body+"\n")
	must(s.t, os.Chmod(s.path(name), 0o755))
}

func (s *scratch) wantSettings(u *User, dir string, want ...string) Settings {
	s.t.Helper()
	settings := u.Settings(s.t.Context(), s.open(dir))
	got, err := s.list(string(settings.Config))
	if err != nil || strings.Join(records(got), "|") != strings.Join(want, "|") {
		s.t.Errorf("%s: got %q, %v; want %q", dir, got, err, want)
	}
	return settings
}

func TestSettingsHoldOnlyTheUsersChosenKeys(t *testing.T) {
	s := asUser(t)
	const name = "a \"b\" \\ #;\n[core]\n\tpager = x \xff "
	s.write("system", "[init]defaultBranch=trunk\n[user]name=system")
	s.write("home/.config/git/config", "[core]eol=lf\nautocrlf\n[user]name=weaker")
	s.write("home/.config/git/ignore", "*.swp\n")
	s.write("home/.gitconfig", "[credential]helper=CANARY\n[user]signingKey=CANARY\n")
	s.git("", "config", "--global", "user.name", name)
	s.git("p", "config", "user.email", "repo@example.test")
	s.git("p", "config", "core.excludesFile", s.path("system"))
	want := []string{"user.name\n" + name, "core.autocrlf\ntrue", "core.eol\nlf", "init.defaultbranch\ntrunk"}
	var u User
	if got := s.wantSettings(&u, "p", want...).Excludes; string(got) != "*.swp\n" {
		t.Errorf("default excludes: %q", got)
	}
	s.write("home/mine", "*.bak\n")
	s.write("p/own", "*.own\n")
	s.link("p/out", "../home/mine")
	s.fifo("home/fifo")
	for file, content := range map[string]string{"~/mine": "*.bak\n", "own": "*.own\n", "out": "", "~/fifo": "", "": ""} {
		s.git("", "config", "--global", "core.excludesFile", file)
		if got := s.wantSettings(&u, "p", want...).Excludes; string(got) != content {
			t.Errorf("excludes from %q: %q", file, got)
		}
	}
}

func TestSettingsAreCachedUntilAFileChanges(t *testing.T) {
	s := asUser(t)
	var u User
	s.wantSettings(&u, "p")
	s.write("home/.gitconfig", "[user]name=one\n[include]path=later")
	s.wantSettings(&u, "p", "user.name\none")
	runs := s.read("runs")
	var wg sync.WaitGroup
	for _, dir := range []string{"p", "work/q", "work"} {
		wg.Go(func() { s.wantSettings(&u, dir, "user.name\none") })
	}
	wg.Wait()
	if runs == "" || s.read("runs") != runs {
		t.Errorf("git ran %d times when cold, and %d in all", len(runs), len(s.read("runs")))
	}
	s.write("home/later", "[user]name=two")
	s.wantSettings(&u, "p", "user.name\ntwo")
	s.write("home/later", "[user]name=three")
	s.wantSettings(&u, "p", "user.name\nthree")
}

func TestSettingsFollowIncludeIf(t *testing.T) {
	s := asUser(t)
	s.write("home/.gitconfig", fmt.Sprintf("[user]name=home\n[includeIf \"gitdir:%s/\"]path=~/work\n[includeIf \"onbranch:x\"]path=x", s.path("work")))
	s.write("home/work", "[user]name=work")
	s.write("home/x", "[user]name=branch")
	s.git("work/q", "config", "user.name", "repo")
	var u User
	var runs string
	for range 2 {
		runs = s.read("runs")
		s.wantSettings(&u, "p", "user.name\nhome")
		s.wantSettings(&u, "work/q", "user.name\nwork")
	}
	if s.read("runs") != runs {
		t.Error("git ran on the warm path")
	}
	s.git("p", "switch", "-qc", "x")
	s.wantSettings(&u, "p", "user.name\nbranch")

	s.fifo("work/q/.git/fifo")
	s.write("work/q/.git/config", "[include]path=absent\npath=more")
	for more, want := range map[string]string{"[user]name=repo": "work", "[include]path=fifo": "home", "[include]path=more": "home"} {
		s.write("work/q/.git/more", more)
		s.wantSettings(new(User), "work/q", "user.name\n"+want)
	}
	s.fifo("work/q/.git/config")
	s.wantSettings(new(User), "work/q", "user.name\nhome")

	for i := range maxCachedRepos + 2 {
		u.Settings(t.Context(), Repo{Root: s.path("p"), GitDir: s.path(fmt.Sprint(i))})
	}
	if len(u.cache) != maxCachedRepos+1 {
		t.Errorf("the cache holds %d entries", len(u.cache))
	}
}

func TestSettingsRunNoGitOfTheProjects(t *testing.T) {
	s := asUser(t)
	s.write("home/.gitconfig", "[user]name=one")
	s.script("p/bin/git", fmt.Sprintf("echo >'%s'", s.path("canary")))
	s.script("relative/git", fmt.Sprintf("echo >'%s'", s.path("canary")))
	s.link("folder-link", "p/bin")
	s.link("file-link/git", "../p/bin/git")
	t.Chdir(s.path("relative"))
	unsafe := strings.Join([]string{"", ".", "../relative", s.path("p/bin"), s.path("folder-link"), s.path("file-link")}, ":")
	var u User
	t.Setenv("PATH", unsafe)
	s.wantSettings(&u, "p")
	t.Setenv("PATH", unsafe+":"+s.path("bin"))
	s.wantSettings(&u, "p", "user.name\none")
	if _, err := os.Stat(s.path("canary")); err == nil {
		t.Error("the project's git ran")
	}
}

func TestSettingsOfACancelledCallAreNotCached(t *testing.T) {
	s := asUser(t)
	s.write("home/.gitconfig", "[user]name=one")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var u User
	if got := u.Settings(ctx, s.open("p")); got.Config != nil {
		t.Errorf("got %q", got.Config)
	}
	s.wantSettings(&u, "p", "user.name\none")
}
