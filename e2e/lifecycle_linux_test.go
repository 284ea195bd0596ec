package e2e

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func lifecycleWant(t *testing.T, w *harness.World, want map[string]api.State) {
	t.Helper()
	if got := runsStates(w); !maps.Equal(got, want) {
		t.Errorf("want the sandboxes %v, got %v", want, got)
	}
}

func TestLifecycle(t *testing.T) {
	t.Parallel()
	sub := runsIn(t, harness.New(t, harness.User))
	sub("changes of state can be repeated", func(t *testing.T, w *harness.World) {
		p := runsSh(w, "echo draft >f; echo home >~/f; echo ready; exec sleep 600").Start()
		p.Expect("ready")
		for _, verb := range []string{"stop", "stop", "start", "start", "stop"} {
			w.MustDraftbox(verb, "box")
			lifecycleWant(t, w, map[string]api.State{"box": map[string]api.State{"stop": api.Stopped, "start": api.Running}[verb]})
		}
		runsWant(t, p.Wait(), 143, "ready\n", "stopped")
		runsWant(t, runsSh(w, "cat f ~/f").Run(), 0, "draft\nhome\n", "")
		runsWant(t, w.Draftbox("rm", "box"), 1, "", "unapplied")
		lifecycleWant(t, w, map[string]api.State{"box": api.Running})
	})
	sub("and can race", func(t *testing.T, w *harness.World) {
		var all []*harness.Process
		for range 8 {
			all = append(all, w.CLI("stop", "box").Start(), w.CLI("start", "box").Start(), runsSh(w, "true").Start())
		}
		for _, p := range all {
			if got := p.Wait(); got.Code != 0 && !strings.Contains(got.Stderr, "was stopped") {
				t.Error(got)
			}
		}
		p := runsSh(w, "cat f; exec sleep 600").Start()
		p.Expect("draft")
		w.MustDraftbox("rm", "-f", "box")
		runsWant(t, p.Wait(), 143, "draft\n", "sandbox")
		runsWant(t, w.Draftbox("rm", "box"), 1, "", "no sandbox")
		lifecycleWant(t, w, nil)
	})
	sub("a lifetime stops and a ttl removes", func(t *testing.T, w *harness.World) {
		w.MustDraftbox("create", "--name", "brief", "--ttl", "1s")
		profile := w.Write(filepath.Join(w.Dir, "brief.yaml"), "lifetime: 2s\n")
		got := w.Draftbox("run", "--name", "box", "--profile", profile, "--", "sh", "-c", "touch f; exec sleep 600")
		runsWant(t, got, 124, "", "lifetime")
		w.MustDraftbox("start", "box")
		w.Eventually("one is removed and one stopped", func() bool { return maps.Equal(runsStates(w), map[string]api.State{"box": api.Stopped}) })
		runsWant(t, w.Draftbox("diff", "box", "--name-status"), 0, "A\tf\n", "")
	})
	sub("shutdown", func(t *testing.T, w *harness.World) {
		p := w.CLI("run", "--name", "busy", "--", "sh", "-c", "touch g; echo ready; exec sleep 600").Start()
		p.Expect("ready")
		w.MustDraftbox("shutdown")
		runsWant(t, p.Wait(), 143, "ready\n", "kept sandbox busy")
		w.Eventually("no process is left", func() bool { return len(w.Processes()) == 0 })
		runsWant(t, w.Draftbox("shutdown"), 0, "", "")
		lifecycleWant(t, w, map[string]api.State{"box": api.Stopped, "busy": api.Stopped})
	})
}

func TestLifecycleOfTheManager(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	t.Run("clients race to start it", func(t *testing.T) {
		w := w.For(t)
		var all []*harness.Process
		for range 16 {
			all = append(all, w.CLI("run", "--", "echo", "hi").Start())
		}
		for _, p := range all {
			runsWant(t, p.Wait(), 0, "hi\n", "")
		}
		w.Eventually("one manager and one guest are left", func() bool { return len(w.Processes()) == 2 })
	})
	t.Run("a second home, with a long path", func(t *testing.T) {
		w := w.For(t)
		other := paths.HomeVar + "=" + filepath.Join(w.Dir, strings.Repeat("a long, odd: name/", 18))
		runsWant(t, w.CLI("ls").Env(other+strings.Repeat("/deeper", 30)).Run(), 1, "", "shorter path")
		defer func() { w.CLI("shutdown").Env(other).Must() }()
		w.MustDraftbox("create", "--name", "box")
		w.CLI("create", "--name", "box").Env(other).Must()
		runsSh(w, "touch other").Env(other).Must()
		runsWant(t, w.CLI("diff", "box", "--name-status").Env(other).Run(), 0, "A\tother\n", "")
		if w.Endpoint()+"\n" == w.CLI("endpoint").Env(other).Must() {
			t.Error("two homes share an endpoint")
		}
		w.CLI("shutdown").Env(other).Must()
		lifecycleWant(t, w, map[string]api.State{"box": api.Running})
		runsWant(t, runsSh(w, "ls").Run(), 0, "", "")
	})
	t.Run("it keeps nothing of its first client", func(t *testing.T) {
		w := w.For(t)
		w.MustDraftbox("shutdown")
		// The pipeline ends only if the manager lets go of descriptor 7.
		got := w.Shell(`trap '' HUP INT QUIT PIPE; draftbox run -- grep SigIgn /proc/self/status 7>&1 | cat`).Run()
		runsWant(t, got, 0, "SigIgn:\t0000000000000000\n", "")
	})
}

func TestLifecycleWhenIdle(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.MustDraftbox("create", "--name", "box")
	w.Kill(w.ManagerPID())
	manager := w.Host("draftboxd", "--idle-exit", "1s").Start()
	manager.Expect("http://")
	guest := w.GuestPID()

	// A second home's manager and guest, which have nothing to do, are the clock.
	idle := harness.New(t, harness.User)
	if got := idle.Host("draftboxd", "--idle-exit", "2s").Run(); got.Code != 0 {
		t.Fatal(got)
	}
	if manager.Ended() {
		t.Fatal("the manager left a running sandbox")
	}
	w.Kill(manager.PID())
	idle.Eventually("the idle guest exits", func() bool { return len(idle.Processes()) == 0 })

	manager = w.Host("draftboxd", "--idle-exit", "1s").Start()
	manager.Expect("http://")
	if w.GuestPID() != guest {
		t.Error("the guest left a running sandbox")
	}
	lifecycleWant(t, w, map[string]api.State{"box": api.Running})
	w.MustDraftbox("stop", "box")
	if got := manager.Wait(); got.Code != 0 {
		t.Error(got)
	}
	runsAwaitEnd(w, guest)
}

// lifecyclePipes is a process's stdout and stdin as one stream.
type lifecyclePipes struct {
	io.Reader
	io.WriteCloser
}

func TestLifecycleOfARelay(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.MustDraftbox("create", "--name", "box")
	w.MustDraftbox("shutdown")
	stdin, send, inErr := os.Pipe()
	receive, stdout, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		t.Fatal(err)
	}
	defer receive.Close()
	relay := w.Host("draftbox-guest", "connect", w.Paths().Guest()).StdinFrom(stdin).StdoutTo(stdout).Start()
	_, _ = stdin.Close(), stdout.Close()
	session, hello, err := wire.Dial(lifecyclePipes{receive, send})
	if err != nil || hello.CPUs == 0 {
		t.Fatalf("got %+v, %v", hello, err)
	}
	held, err := wire.ListSandboxes.Call(w.Context(), session, wire.Nothing{})
	if err != nil || len(held) != 1 || held[0].Name != "box" {
		t.Errorf("got %+v, %v", held, err)
	}
	guest := w.GuestPID()
	_ = session.Close()
	runsWant(t, relay.Wait(), 0, "", "")
	if !harness.Alive(guest) {
		t.Error("the guest ended with its stream")
	}
}
