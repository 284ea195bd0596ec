package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// runsSh prepares a script for the sandbox named box.
func runsSh(w *harness.World, script string, flags ...string) *harness.Command {
	return w.CLI(slices.Concat([]string{"exec", "box"}, flags, []string{"--", "sh", "-c", script})...)
}

func runsDetach(w *harness.World, script string, flags ...string) string {
	return strings.TrimSpace(runsSh(w, script, append(flags, "-d")...).Must())
}

func runsWant(t *testing.T, got harness.Result, code int, stdout, inStderr string) {
	t.Helper()
	if got.Code != code || got.Stdout != stdout || !strings.Contains(got.Stderr, inStderr) || inStderr == "" && got.Stderr != "" {
		t.Errorf("want exit code %d, stdout %.200q and %q on stderr; got %s", code, stdout, inStderr, got)
	}
}

// runsProcess returns the id of the machine's process with this command line, or 0.
func runsProcess(w *harness.World, command string) int {
	for pid, task := range w.Tasks() {
		if task.Command == command {
			return pid
		}
	}
	return 0
}

func runsAwait(w *harness.World, command string) (pid int) {
	w.Eventually(command+" runs", func() bool { pid = runsProcess(w, command); return pid != 0 })
	return pid
}

func runsAwaitEnd(w *harness.World, pid int) {
	w.Eventually(fmt.Sprintf("process %d ends", pid), func() bool { return !harness.Alive(pid) })
}

// runsStates returns the state of each sandbox by name.
func runsStates(w *harness.World) map[string]api.State {
	var list []api.Sandbox
	w.CLI("ls", "--json").JSON(&list)
	states := map[string]api.State{}
	for _, sandbox := range list {
		states[sandbox.Name] = sandbox.State
	}
	return states
}

func runsNoise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// runsIn returns a function that runs subtests in a world with a sandbox named box.
func runsIn(t *testing.T, w *harness.World) func(string, func(*testing.T, *harness.World)) {
	w.MustDraftbox("create", "--name", "box")
	return func(name string, test func(*testing.T, *harness.World)) {
		t.Run(name, func(t *testing.T) { test(t, w.For(t)) })
	}
}

func TestRunsCarryExactBytes(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		sub := runsIn(t, w)
		sub("argv", func(t *testing.T, w *harness.World) {
			args := []string{"", " a  b ", "\xff\xfe\x80", "--help", "-d", "--", "$HOME *", "a\nb", "\ufffd", strings.Repeat("x\xe9", 50_000)}
			for _, verb := range [][]string{{"run"}, {"exec", "box"}} {
				runsWant(t, w.Draftbox(slices.Concat(verb, []string{"--", "printf", `%s\0`}, args)...), 0, strings.Join(args, "\x00")+"\x00", "")
			}
		})
		sub("binary both ways", func(t *testing.T, w *harness.World) {
			data := runsNoise(24<<20 + 7)
			runsWant(t, w.CLI("run", "--", "cat").Stdin(data).Run(), 0, data, "")
		})
		sub("separate streams, also by name", func(t *testing.T, w *harness.World) {
			got := runsSh(w, "echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr; cat /dev/stdin").Stdin("5").Run()
			runsWant(t, got, 0, "1\n3\n5", "2\n4\n")
		})
		sub("input that is never read", func(t *testing.T, w *harness.World) {
			runsWant(t, w.Shell("yes | draftbox exec box -- echo done").Run(), 0, "done\n", "")
			runsWant(t, runsSh(w, "echo done").Start().Wait(), 0, "done\n", "")
		})
		sub("no input", func(t *testing.T, w *harness.World) {
			runsWant(t, w.Shell("draftbox exec box -- sh -c 'cat; echo done' </dev/null; draftbox exec box -- cat <&-").Run(), 0, "done\n", "")
			got, err := w.Client().CreateRun(w.Context(), "box", api.CreateRun{Command: []api.Text{"sh", "-c", "cat; echo done"}, Wait: true})
			if err != nil || got.Stdout != "done\n" {
				t.Errorf("got %+v, %v", got, err)
			}
		})
		sub("a reader that leaves", func(t *testing.T, w *harness.World) {
			runsWant(t, w.Shell("draftbox run -- yes left | head -1").Run(), 0, "left\n", "")
			w.Eventually("nothing is left", func() bool { return runsProcess(w, "yes left") == 0 && len(runsStates(w)) == 1 })
		})
		sub("a full disk under stdout", func(t *testing.T, w *harness.World) {
			runsWant(t, w.Shell("draftbox exec box -- echo hi >/dev/full").Run(), 125, "", "no space left")
		})
		sub("a background process", func(t *testing.T, w *harness.World) {
			runsWant(t, runsSh(w, "sleep 601 & echo done").Run(), 0, "done\n", "")
			runsAwait(w, "sleep 601")
			runsWant(t, w.Draftbox("run", "--", "sh", "-c", "sleep 602 & echo done"), 0, "done\n", "")
			if runsProcess(w, "sleep 602") != 0 {
				t.Error("a process outlived its sandbox")
			}
		})
	})
}

func TestRunsEnd(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Write("plain", "text")
	sub := runsIn(t, w)
	sub("codes and reasons", func(t *testing.T, w *harness.World) {
		for _, c := range []struct {
			args         []string
			code         int
			reason, said string
		}{
			{[]string{"--", "true"}, 0, "exited", ""},
			{[]string{"--", "sh", "-c", "exit 255"}, 255, "exited", ""},
			{[]string{"--", "sh", "-c", "exit 137"}, 137, "exited", ""},
			{[]string{"--", "sh", "-c", "kill -KILL $$"}, 137, "signaled", ""},
			{[]string{"--", "sh", "-c", "kill -PIPE $$"}, 141, "signaled", ""},
			{[]string{"--timeout", "50ms", "--", "sleep", "600"}, 124, "timeout", "timeout"},
			{[]string{"--", "./plain"}, 126, "denied", "plain"},
			{[]string{"--", "no-such-program"}, 127, "exited", "no-such-program"},
		} {
			runsWant(t, w.Draftbox(append([]string{"run"}, c.args...)...), c.code, "", c.said)
			got := w.Draftbox(append([]string{"exec", "box", "--json"}, c.args...)...)
			var run api.RunResult
			if err := json.Unmarshal([]byte(got.Stdout), &run); err != nil || got.Code != c.code || *run.ExitCode != c.code || run.Reason != c.reason {
				t.Errorf("%q: want %d and %s, got %s", c.args, c.code, c.reason, got)
			}
		}
		runsWant(t, w.Draftbox("run", "--no-such-flag", "--", "true"), 125, "", "no-such-flag")
		runsWant(t, w.Draftbox("exec", "absent", "--", "true"), 125, "", "absent")
		runsWant(t, w.Draftbox("run", "--workdir", "absent", "--", "true"), 125, "", "absent")
		if states := runsStates(w); len(states) != 1 {
			t.Errorf("sandboxes are left: %v", states)
		}
	})
	sub("limits as reasons", func(t *testing.T, w *harness.World) {
		w.MustDraftbox("create", "--name", "small", "--machine", w.LimitingMachine(), "--mem", "64m", "--disk", "8m")
		for _, c := range [][2]string{{"oom", "exec dd if=/dev/zero of=/dev/null bs=256M count=1"}, {"disk", "exec dd if=/dev/zero of=big bs=1M count=32"}} {
			got := w.Draftbox("exec", "small", "--json", "--", "sh", "-c", c[1])
			var run api.RunResult
			if err := json.Unmarshal([]byte(got.Stdout), &run); err != nil || got.Code != 137 || run.Reason != c[0] {
				t.Errorf("want 137 and %s, got %s", c[0], got)
			}
		}
		w.MustDraftbox("rm", "-f", "small")
	})
	sub("signals are forwarded", func(t *testing.T, w *harness.World) {
		p := runsSh(w, `for s in HUP INT QUIT USR1 USR2 TERM; do trap "echo got $s" $s; done; echo ready; while :; do read x && exit 7; done`).Start()
		p.Expect("ready")
		for name, signal := range map[string]syscall.Signal{
			"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2, "TERM": syscall.SIGTERM,
		} {
			// The shell runs a trap only once it is asleep in read.
			w.Eventually("the shell waits", func() bool { return runsShellWaits(w, "for s in HUP") })
			p.Signal(signal)
			p.Expect("got " + name)
		}
		p.Send("\n")
		if got := p.Wait(); got.Code != 7 {
			t.Error(got)
		}
		p = w.CLI("run", "--", "sleep", "603").Start()
		runsAwait(w, "sleep 603")
		p.Signal(syscall.SIGINT)
		runsWant(t, p.Wait(), 130, "", "")
	})
	sub("a timeout ends the whole tree and no other", func(t *testing.T, w *harness.World) {
		runsSh(w, "(setsid sleep 604 &)").Must()
		server := runsAwait(w, "sleep 604")
		got := runsSh(w, `(setsid sleep 605 &); (trap '' TERM; env -i setsid sleep 605 &); trap 'echo term' TERM; echo partial; sleep 605 & wait; exec sleep 605`, "--timeout", "2s").Run()
		runsWant(t, got, 124, "partial\nterm\n", "timeout")
		if runsProcess(w, "sleep 605") != 0 || runsProcess(w, "sleep 604") != server {
			t.Errorf("want only the other run's server, got %v", w.Tasks())
		}
	})
	sub("a killed client ends its run", func(_ *testing.T, w *harness.World) {
		for _, verb := range [][]string{{"run"}, {"exec", "box"}} {
			p := w.CLI(append(verb, "--", "sh", "-c", "(setsid sleep 606 &); echo ready; exec sleep 607")...).Start()
			p.Expect("ready")
			child := runsAwait(w, "sleep 606")
			p.Signal(syscall.SIGKILL)
			w.Eventually("its child ends", func() bool { return w.Tasks()[child].State == 0 })
			w.Eventually("nothing is left", func() bool { return runsProcess(w, "sleep 607") == 0 && len(runsStates(w)) == 1 })
		}
	})
	sub("detached", func(t *testing.T, w *harness.World) {
		id := runsDetach(w, "echo out; echo err >&2; sleep 608; echo woke; exec sleep 609")
		follower := w.CLI("logs", "--follow", id).Start()
		follower.Expect("out\n")
		follower.ExpectStderr("err\n")
		runsWant(t, w.Draftbox("logs", id), 0, "out\n", "err\n")
		w.KillTask(runsAwait(w, "sleep 608"))
		follower.Expect("woke\n")
		for range 2 {
			runsWant(t, w.Draftbox("kill", id), 0, "", "")
		}
		runsWant(t, follower.Wait(), 0, "out\nwoke\n", "err\n")
		runsWant(t, w.Draftbox("attach", id), 143, "out\nwoke\n", "err\n")
		w.MustDraftbox("stop", "box")
		runsWant(t, w.Draftbox("logs", id), 0, "out\nwoke\n", "err\n")
		runsWant(t, w.Draftbox("logs", "run_absent"), 1, "", "no run")
		if got := w.Draftbox("exec", "box", "-d", "--", "no-such-program"); got.Code != 127 {
			t.Errorf("a detached command that cannot start: %s", got)
		}
	})
}

func runsShellWaits(w *harness.World, script string) bool {
	for _, task := range w.Tasks() {
		if strings.HasPrefix(task.Command, "sh -c "+script) {
			return task.State == 'S'
		}
	}
	return false
}

func TestRunsDecideWhatIsKept(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{".gitignore": "*.o\n"})
	for i, c := range []struct {
		flag, script, said string
		code               int
		kept, applied      bool
	}{
		{"-T", "true", "", 0, false, false},
		{"-T", "touch $0", "draftbox apply n1", 0, true, false},
		{"-T", "touch $0.o", "--keep", 0, false, false},
		{"-T", "git commit -q --allow-empty -m x", "commits", 0, true, false},
		{"--rm", "touch $0", "", 0, false, false},
		{"--keep", "true", "n5", 0, true, false},
		{"--apply", "touch $0", "applied 1 change", 0, false, true},
		{"--apply", "touch $0; exit 3", "nothing was applied", 3, true, false},
		{"--apply", "true", "", 0, false, false},
	} {
		name := fmt.Sprint("n", i)
		runsWant(t, w.Draftbox("run", c.flag, "--name", name, "--", "sh", "-c", c.script, name), c.code, "", c.said)
		if state, kept := runsStates(w)[name]; kept != c.kept || kept && state != api.Stopped || w.Exists(name) != c.applied {
			t.Errorf("%+v: the sandbox is %q, and the file is in the project: %t", c, state, w.Exists(name))
		}
	}
}
