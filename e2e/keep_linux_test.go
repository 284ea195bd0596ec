package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestApplyAfterARunKeepsTheOnlyCopyOfAMovedFile(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{".gitignore": "*.log\nout/\n"})
	for i, target := range []string{".env.local", "notes.log", "out/deep/notes"} {
		w.Write("notes.txt", "the only copy\n")
		name := fmt.Sprint("moved", i)
		r := w.Draftbox("run", "--apply", "--name", name, "--", "sh", "-c", `mkdir -p "$(dirname "$0")" && mv notes.txt "$0"`, target)
		if r.Code != 0 || !strings.Contains(r.Stderr, "only the sandbox has") {
			t.Fatalf("%s: %s", target, r)
		}
		if got := w.MustDraftbox("exec", name, "--", "cat", target); got != "the only copy\n" {
			t.Errorf("%s holds %q", target, got)
		}
	}
	w.Write("old.txt", "unwanted\n")
	w.MustDraftbox("run", "--apply", "--name", "plain", "--", "sh", "-c", "rm old.txt; echo built > build.log")
	if r := w.Draftbox("inspect", "plain"); r.Code != 1 || w.Exists("old.txt") {
		t.Errorf("a plain deletion was not applied, or kept its sandbox: %s", r)
	}
}

func TestInterruptedWorkIsNotApplied(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a": "a\n"})
	for _, way := range []string{"stop", "hangup"} {
		p := w.CLI("run", "--apply", "--name", way, "--", "sh", "-c", `trap "exit 0" TERM; echo half > b; echo ready; sleep 100 & wait`).Start()
		p.Expect("ready")
		if way == "stop" {
			w.MustDraftbox("stop", way)
			if r := p.Wait(); r.Code != 125 || !strings.Contains(r.Stderr, "interrupted") {
				t.Errorf("after a stop: %s", r)
			}
		} else {
			p.Signal(syscall.SIGKILL)
			p.Wait()
		}
		w.Eventually("the sandbox is kept", func() bool {
			s, err := w.Client().Sandbox(w.Context(), way)
			return err == nil && s.State == api.Stopped
		})
		if got := w.MustDraftbox("diff", way, "--name-status"); got != "A\tb\n" || w.Exists("b") {
			t.Errorf("%s: the diff is %q, and b is on the host: %t", way, got, w.Exists("b"))
		}
	}
}

func TestApplyLosesNoWriteOfABusySandbox(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	files := map[string]string{}
	for i := 1; i <= 500; i++ {
		files[fmt.Sprint("d/", i)] = "old\n"
	}
	w.Repo(files)
	w.MustDraftbox("create", "--name", "busy")
	// The files come back as the apply takes the last one, which is when it turns to the draft.
	p := w.CLI("exec", "busy", "--", "sh", "-c", `rm d/*; echo ready; read go; for i in $(seq 500); do echo new > d/$i; done`).Start()
	p.Expect("ready")
	apply := w.CLI("apply", "busy").Start()
	w.Eventually("the deletions are applied", func() bool { return !w.Exists("d/1") })
	p.Send("\n")
	if r, ran := apply.Wait(), p.Wait(); r.Code != 0 || ran.Code != 0 {
		t.Fatalf("%s\n%s", r, ran)
	}
	if got := w.MustDraftbox("exec", "busy", "--", "sh", "-c", "cat d/* | grep -c new"); got != "500\n" {
		t.Errorf("the draft has %q of the 500 files", got)
	}
}

func TestASecondApplyFinishesFoldersThatACrashLeftHalfMade(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a": "a\n"})
	w.MustDraftbox("create", "--name", "crash")
	w.MustDraftbox("exec", "crash", "--", "sh", "-c", "seq -f n%g 1000 2999 | xargs mkdir")
	manager := w.ManagerPID()
	apply := w.CLI("apply", "crash").Start()
	w.Eventually("the first folder is made", func() bool { return w.Exists("n1000") })
	w.Kill(manager)
	apply.Wait()

	w.MustDraftbox("apply", "crash")
	for _, name := range []string{"n1000", "n2999"} {
		if info, err := os.Stat(w.Path(name)); err != nil || info.Mode().Perm() != 0o755 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if got := w.MustDraftbox("diff", "crash", "--name-status"); got != "" {
		t.Errorf("the diff still has %.100q", got)
	}
}

func TestAConflictCanBeSettledUnderAnyUsualUmask(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"f": "base\n"})
	w.MustDraftbox("run", "--name", "mine", "--", "sh", "-c", "echo draft > f")
	w.Write("f", "host\n")
	w.Shell("umask 002; git apply").Stdin(w.MustDraftbox("diff", "mine", "f")).Must()
	w.MustDraftbox("apply", "mine")
	w.MustDraftbox("rm", "mine")
	if got := w.Read("f"); got != "draft\n" {
		t.Errorf("f holds %q", got)
	}
}

func TestAnEnvFileMadeDuringARunIsHiddenFromIt(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"draftbox.yaml": "hide: [key.pem]\n"})
	p := w.CLI("run", "--", "sh", "-c", "echo ready; read go; cat .env key.pem plain 2>/dev/null").Start()
	p.Expect("ready")
	w.WriteAll(map[string]string{".env": "secret\n", "key.pem": "secret\n", "plain": "shown\n"})
	p.Send("\n")
	if r := p.Wait(); r.Stdout != "ready\nshown\n" {
		t.Error(r)
	}
}

func TestAnAgentGetsNoProgramOfAProjectAndNoVariableOfAProfile(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	canary := filepath.Join(w.Home, "ran")
	for _, program := range []string{"bin/bwrap", "bin/git"} {
		w.Chmod(w.Write(program, "#!/bin/sh\n: > "+canary+"\nexit 1\n"), 0o755)
	}
	w.Write(filepath.Join(w.Paths().Profiles(), "deploy.yaml"), "env: [DEPLOY_KEY=made-up]\n")
	w.CLI("endpoint").Env("PATH=" + w.Path("bin") + ":" + w.Getenv("PATH")).Must()

	agent := w.HTTP(w.Token("agent"))
	if r := agent.Do("POST", "/v1/sandboxes", map[string]string{"name": "plain"}); r.Status != http.StatusCreated || w.Exists(canary) {
		t.Errorf("%s; the project's program ran: %t", r, w.Exists(canary))
	}
	deploy := map[string]string{"profile": "deploy"}
	if r := agent.Do("POST", "/v1/sandboxes", deploy); r.Status != http.StatusForbidden {
		t.Errorf("under the standard ceiling: %s", r)
	}
	if r := w.HTTP(w.Token("agent", "--profile", "deploy")).Do("POST", "/v1/sandboxes", deploy); r.Status != http.StatusCreated {
		t.Errorf("under its own ceiling: %s", r)
	}
}
