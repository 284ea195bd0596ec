package frozen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// foreign runs a script in a new folder, and returns the project p in it as that system's.
func foreign(t *testing.T, system hostpath.System, script string) draft.Live {
	top := project(t).Project
	cmd := exec.Command("sh", "-ec", "git config --global user.name a; git config --global user.email a@example.com\n"+script)
	cmd.Dir, cmd.Env = top, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := gitrepo.Open(filepath.Join(top, "p"))
	check(t, err)
	return draft.Live{Project: repo.Root, Repo: repo, System: system}
}

func TestAWindowsWorktreeIsSentAsGitKnowsIt(t *testing.T) {
	live := foreign(t, hostpath.Windows, `
		git init -q lib; cd lib; echo x >gen; chmod +x gen; git add .; git commit -qm a; cd ..
		git init -q main; cd main; echo x >tool; echo x >plain.sh; chmod +x tool; ln -s tool link; git submodule -q add ../lib; git add .; git commit -qm a
		git config core.filemode false; git config core.symlinks false
		git worktree add -q ../p; cd ../p; git submodule -q update --init; touch new.sh new.txt; chmod 666 tool plain.sh new.* lib/gen; chmod 777 . lib`)
	s, _ := scanned(t, Project(live, nil))
	for path, want := range map[string]string{
		"": "755 ", "lib": "755 ", "tool": "755 ", "plain.sh": "644 ", "new.sh": "755 ", "new.txt": "644 ", "lib/gen": "755 ", "link": "0 tool",
	} {
		if n := s.root.find(path); fmt.Sprintf("%o %s", n.perm, n.target) != want {
			t.Errorf("%q is %+v", path, n)
		}
	}
	repository, _ := scanned(t, Repository(live, ""))
	for want, got := range map[string][]byte{
		"gitdir: /repository/worktrees/p\n":             s.replaced[".git"],
		"gitdir: /repository/worktrees/p/modules/lib\n": s.replaced["lib/.git"],
		"/workspace/.git\n":                             repository.replaced["worktrees/p/gitdir"],
		`worktree = "/workspace/lib"`:                   repository.replaced["worktrees/p/modules/lib/config"],
		`filemode = "true"`:                             repository.replaced["config"],
		`symlinks = "true"`:                             repository.replaced["config"],
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestAMacsNamesAreComposedWhereGitHasComposedThem(t *testing.T) {
	live := foreign(t, hostpath.Mac, "git init -q p; cd p; touch caf\u00e9; git add .; mv caf\u00e9 cafe\u0301; touch nai\u0308ve")
	if s, _ := scanned(t, Project(live, nil)); s.root.find("caf\u00e9") == nil || s.root.find("nai\u0308ve") == nil || len(s.replaced) > 0 {
		t.Errorf("the base holds %+v", s.root.children)
	}
}
