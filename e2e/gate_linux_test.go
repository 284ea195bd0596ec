package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// gateProject pushes $REF to a repository in the sandbox's /tmp, by a script and by make.
var gateProject = map[string]string{
	"release.sh": "exec sh push.sh\n",
	"push.sh":    "git init -q --bare /tmp/up.git\ngit push -q /tmp/up.git HEAD:refs/heads/${REF:-x} && echo pushed\n",
	"Makefile":   "app: main.c\n\t@mkdir -p out && cc -o out/app main.c && out/app && rm -rf out && git status -s\nship:\n\t@git push -q /tmp/up.git HEAD:refs/heads/made\n",
	"main.c":     "#include <stdio.h>\nint main(void) { puts(\"built\"); }\n",
	"notes.md":   "md\n",
}

// gateAnyCommand returns a profile with the walls of strict, and no rule that would stop a command short of them.
func gateAnyCommand(w *harness.World, name string) string {
	return w.Write(w.Home+"/"+name+"-walls.yaml", "extends: strict\ncommands: {default: allow}\n")
}

func gateResult(t *testing.T, r harness.Result) (result api.RunResult) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &result); err != nil {
		t.Fatalf("%v: %s", err, r)
	}
	return result
}

// gateWatch watches until the test ends.
func gateWatch(t *testing.T, w *harness.World) *harness.Process {
	watcher := approvalWatcher(w)
	t.Cleanup(func() {
		watcher.Signal(syscall.SIGKILL)
		watcher.Wait()
	})
	return watcher
}

func gateNoneWaits(w *harness.World) {
	w.Eventually("the question is withdrawn", func() bool { return len(approvalList(w)) == 0 })
}

func TestGateUnderStandard(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(gateProject)
		sub := runsIn(t, w)
		inBox := func(w *harness.World, args ...string) *harness.Command {
			return w.CLI(append([]string{"exec", "box"}, args...)...)
		}
		sub("an ordinary build asks nothing", func(t *testing.T, w *harness.World) {
			runsWant(t, inBox(w, "--", "make").Run(), 0, "built\n", "")
		})
		sub("nobody watches", func(t *testing.T, w *harness.World) {
			got := gateResult(t, inBox(w, "--json", "--", "sh", "release.sh").Run())
			const line = "draftbox allow box 'cmd:git push'"
			// A search of PATH is refused once.
			if len(got.Blocked) != 1 || got.Blocked[0].Count != 1 || !strings.Contains(got.Blocked[0].Hint, line) || !strings.Contains(got.Stderr, line) || got.Stdout != "" {
				t.Errorf("a script: %+v", got)
			}
			approvalResult(t, inBox(w, "--", "make", "ship").Run(), 2, "blocked the command git push", line)
			approvalResult(t, inBox(w, "--", "python3", "-c", `import os; os.execve(os.open("/usr/bin/git", 0), ["other", "push"], {})`).Run(), 1, "PermissionError", line)
			if got = gateResult(t, inBox(w, "--json", "--", "git", "push").Run()); *got.ExitCode != 126 || got.Reason != "denied" || got.Signal != "" {
				t.Errorf("a run's own command: %+v", got)
			}
			approvalResult(t, w.Draftbox("audit", "box"), 0, "git push")
			filter := w.Write(w.Home+"/custom.yaml", "seccomp: "+w.Write(w.Home+"/all.json", `{"defaultAction": "SCMP_ACT_ALLOW"}`))
			approvalResult(t, w.Draftbox("run", "--profile", filter, "--", "sh", "release.sh"), -1, "blocked the command git push")
		})
		sub("a person answers", func(t *testing.T, w *harness.World) {
			watcher := gateWatch(t, w)
			for _, command := range [][]string{{"sh", "release.sh"}, {"make", "ship"}, {"sh", "-c", "git push -q /tmp/up.git HEAD:refs/heads/own && true"}} {
				args := append([]string{"--"}, command...)
				p := inBox(w, args...).Stdin("").Start()
				w.MustDraftbox("deny", approvalNext(t, watcher, "git push").ID, "--reason", "not on a Friday")
				approvalResult(t, p.Wait(), -1, "not on a Friday")
				p = inBox(w, args...).Stdin("").Start()
				w.MustDraftbox("approve", approvalNext(t, watcher, "git push").ID)
				approvalResult(t, p.Wait(), 0)
			}
			runsWant(t, inBox(w, "--", "ls", "/tmp/up.git/refs/heads").Run(), 0, "made\nown\nx\n", "")
		})
		sub("a held command outlasts its timeout, and holds up nothing", func(t *testing.T, w *harness.World) {
			watcher := gateWatch(t, w)
			nested := inBox(w, "--timeout", "3s", "--env", "REF=late", "--", "sh", "release.sh").Stdin("").Start()
			first := approvalNext(t, watcher, "late")
			own := inBox(w, "--timeout", "3s", "--", "sh", "-c", "cat; git push -q /tmp/up.git HEAD:refs/heads/later").Stdin("typed early").Start()
			second := approvalNext(t, watcher, "later")
			w.MustDraftbox("snap", "create", "box", "held")
			approvalResult(t, inBox(w, "--timeout", "3s", "--", "sleep", "600").Run(), 124)
			w.MustDraftbox("approve", first.ID)
			w.MustDraftbox("approve", second.ID)
			runsWant(t, nested.Wait(), 0, "pushed\n", "")
			runsWant(t, own.Wait(), 0, "typed early", "")
		})
		sub("a held command can be ended", func(t *testing.T, w *harness.World) {
			watcher := gateWatch(t, w)
			handler := `import os; os.execvp("git", ["git", "push", "handler"])`
			for _, command := range [][]string{{"git", "push"}, {"sh", "release.sh"}, {"python3", "-c", handler}} {
				args := append([]string{"--"}, command...)
				p := inBox(w, args...).StartPTY()
				approvalNext(t, watcher, "git push")
				p.Send("\x03")
				approvalResult(t, p.Wait(), 130)
				gateNoneWaits(w)
				for _, verb := range []string{"kill", "stop"} {
					p = inBox(w, args...).Stdin("").Start()
					w.MustDraftbox(verb, map[string]string{"kill": approvalNext(t, watcher, "git push").Run, "stop": "box"}[verb])
					approvalResult(t, p.Wait(), 143)
					gateNoneWaits(w)
				}
			}
		})
		sub("no manager", func(t *testing.T, w *harness.World) {
			watcher := approvalWatcher(w)
			own := strings.TrimSpace(inBox(w, "-d", "--", "git", "push", "own").Must())
			approvalNext(t, watcher, "own")
			w.Write(w.Home+"/after.sh", "sh release.sh; sh release.sh; git status -s; echo status $?; exec sleep 631\n")
			w.MustDraftbox("cp", w.Home+"/after.sh", "box:/tmp/after.sh")
			nested := strings.TrimSpace(inBox(w, "-d", "--", "sh", "/tmp/after.sh").Must())
			approvalNext(t, watcher, "up.git")
			// Or it would start another manager.
			watcher.Signal(syscall.SIGSTOP)
			w.Kill(w.ManagerPID())
			w.Kill(runsAwait(w, "sleep 631"))
			watcher.Signal(syscall.SIGKILL)
			runsWant(t, w.Draftbox("attach", own), 126, "", "no manager was running")
			runsWant(t, w.Draftbox("attach", nested), 137, "status 0\n", "hint: Run it again")
		})
		sub("a grant", func(t *testing.T, w *harness.World) {
			w.MustDraftbox("allow", "box", "cmd:git push")
			runsWant(t, inBox(w, "--", "sh", "release.sh").Run(), 0, "pushed\n", "")
		})
		sub("a dry run", func(t *testing.T, w *harness.World) {
			runsWant(t, w.Draftbox("run", "--dry-run", "--", "sh", "release.sh"), 0, "pushed\n", "dry run: let through the command git push")
			runsWant(t, w.Draftbox("run", "--dry-run", "--profile", "strict", "--", "touch", "/tmp/x"), 0, "", "touch /tmp/x: it would be denied")
			agent := w.HTTP(w.Token("agent", "--project", w.Project))
			apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "dry_run": true}), 403, api.CodeForbidden)
		})
	})
}

func TestGateUnderLocked(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(gateProject)
	w.Write("notes.md", "changed\n")
	w.Setenv("SHELL", "/bin/bash")
	w.MustDraftbox("create", "--name", "box", "--profile", w.Write(w.Home+"/locked.yaml", fmt.Sprintf(hostLockedProfile, hostLockedCommands)))
	line := func(script string) *harness.Command {
		return w.CLI("exec", "box", "--", "bash", "-lc", script).Stdin("")
	}

	for script, want := range map[string]string{"CI=1 git status 2>&1": "modified", "git diff | grep md": "notes.md"} {
		if got := line(script).Run(); got.Code != 0 || !strings.Contains(got.Stdout, want) || got.Stderr != "" {
			t.Errorf("%s: %s", script, got)
		}
	}
	runsWant(t, line("PATH=. git status").Run(), 126, "", "PATH is set")
	runsWant(t, line("git status $(rm -rf x)").Run(), 126, "", "draftbox allow box cmd:rm")
	runsWant(t, w.Draftbox("exec", "box", "--", "shutdown", "--help"), 126, "", "the profile denies it")
	approvalResult(t, w.Draftbox("exec", "box", "-d", "--", "shutdown", "--help"), 126, "the profile denies it")

	watcher := gateWatch(t, w)
	// What an approved program starts is not asked about.
	p := w.CLI("exec", "box", "--", "make", "-s", "--eval", "two: ; @id -u | wc -l", "two").Stdin("").Start()
	w.MustDraftbox("approve", approvalNext(t, watcher, "make").ID)
	runsWant(t, p.Wait(), 0, "1\n", "")
	p = w.CLI("exec", "box", "--", "no-such-program").Stdin("").Start()
	w.MustDraftbox("approve", approvalNext(t, watcher, "no-such-program").ID)
	runsWant(t, p.Wait(), 127, "", "command not found")

	shell := w.CLI("shell", "box").StartPTY()
	shell.Send("git status -s; echo code $?\r")
	shell.Expect("code 0")
	shell.Send("uname; echo code $?\r")
	w.MustDraftbox("approve", approvalNext(t, watcher, "uname").ID)
	shell.Expect("Linux")
	shell.Send("uname; echo code $?\r")
	w.MustDraftbox("deny", approvalNext(t, watcher, "uname").ID, "--reason", "once was enough")
	shell.Expect("once was enough")
	shell.Expect("code 126")
	shell.Send("id\r")
	approvalNext(t, watcher, "id")
	shell.Send("\x03")
	gateNoneWaits(w)
	shell.Send("echo code $?; id\r")
	shell.Expect("code 130")
	approvalNext(t, watcher, "id")
	w.MustDraftbox("rm", "-f", "box")
	approvalResult(t, shell.Wait(), -1)
	gateNoneWaits(w)
}
