package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestSSHLinkBreaks(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	host := w.StartSSHD()
	host.Add()
	big := runsNoise(3 << 20)
	// cut runs a command that is cut off in its first MiB. It must finish, or else say why not and leave things as intact requires.
	cut := func(t *testing.T, w *harness.World, way harness.Direction, intact func() bool, args ...string) {
		t.Helper()
		before := host.Cuts()
		host.CutAfter(way, 1<<20)
		got := w.Draftbox(args...)
		if host.Cuts() == before {
			t.Fatalf("%q was not cut off: %s", args, got)
		}
		if got.Code != 0 {
			if !strings.Contains(got.Stderr, "connection") || !strings.Contains(got.Stderr, "hint:") || !intact() {
				t.Errorf("%q did not say what happened, or left half of its work: %s", args, got)
			}
			w.MustDraftbox(args...)
		}
	}
	step := func(name string, test func(*testing.T, *harness.World)) {
		if !t.Failed() {
			t.Run(name, func(t *testing.T) { test(t, w.For(t)) })
		}
	}

	step("in a base", func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n", "big": big})
		cut(t, w, harness.Outward, func() bool { return len(runsStates(w)) == 0 }, "create", "--name", "box")
		runsWant(t, runsSh(w, "cat big").Run(), 0, big, "")
	})
	step("in a run", func(t *testing.T, w *harness.World) {
		for _, way := range []harness.Direction{harness.Outward, harness.Inward} {
			before := host.Cuts()
			host.CutAfter(way, 1<<20)
			got := runsSh(w, "cat; exit 7").Stdin(big).Run()
			if got.Code != 7 || got.Stdout != big || host.Cuts() == before {
				t.Errorf("cut %d times in direction %d: code %d, %d of %d bytes, %s", host.Cuts()-before, way, got.Code, len(got.Stdout), len(big), got.Stderr)
			}
		}
	})
	step("in copies", func(t *testing.T, w *harness.World) {
		sent, back := w.Write(filepath.Join(w.Home, "sent"), big), w.Write(filepath.Join(w.Home, "back"), "old")
		cut(t, w, harness.Outward, func() bool { return runsSh(w, "cat a.txt").Must() == "one\n" && w.MustDraftbox("diff", "box") == "" }, "cp", sent, "box:a.txt")
		cut(t, w, harness.Inward, func() bool { return w.Read(back) == "old" }, "cp", "box:a.txt", back)
		if w.Read(back) != big {
			t.Error("the copy differs")
		}
	})
	step("in an apply", func(t *testing.T, w *harness.World) {
		runsSh(w, "echo first >0.txt").Must()
		cut(t, w, harness.Inward, func() bool { return w.Shell("git status --porcelain").Must() == "" }, "apply", "box")
		if w.Read("a.txt") != big || w.Read("0.txt") != "first\n" {
			t.Error("what was applied differs")
		}
	})

	// One run lives through all that follows.
	if t.Failed() {
		return
	}
	w.Setenv("DRAFTBOX_MACHINE_SILENCE", "6s")
	run := runsSh(w, `echo kept >new.txt; while read x; do echo "got $x"; done`).Within(3 * harness.Patience).Start()
	var heard string
	answers := func(word string) {
		run.Send(word + "\n")
		run.Expect("got " + word + "\n")
		heard += "got " + word + "\n"
	}
	answers("first")

	host.Down()
	machineBecomes(t, w, harness.SSHName, api.MachineUnreachable)
	machineSays(t, runsSh(w, "true").Run(), 125, "draftbox: machine far cannot be reached: ssh to far failed", "hint:")
	machineSays(t, w.Draftbox("machine", "ls"), 0, "far .*unreachable")
	machineSays(t, w.Draftbox("ls"), 0, "box +running")
	// Nor does a manager that has never reached the host give its runs up.
	w.Kill(w.ManagerPID())
	machineBecomes(t, w, harness.SSHName, api.MachineUnreachable)
	host.Up()
	machineBecomes(t, w, harness.SSHName, api.MachineRunning)
	answers("after the outage")

	w.Kill(w.ManagerPID())
	answers("after a kill")
	flood := runsSh(w, "echo up; read go; cat big big big; exit 5").Start()
	flood.Expect("up\n")
	host.Silence()
	flood.Send("go\n")
	answers("after the silence")
	if got := flood.Wait(); got.Code != 5 || got.Stdout != "up\n"+big+big+big {
		t.Errorf("through the silence: code %d, %d bytes, %s", got.Code, len(got.Stdout), got.Stderr)
	}
	w.Eventually("the silent link's relay is gone", func() bool { return strings.Count(fmt.Sprint(w.Processes()), "takeover guest") == 1 })

	// A restart, which the test cannot give the host: its guest dies, and the record is made another boot's.
	host.Down()
	w.Kill(host.GuestPID())
	w.Kill(w.ManagerPID())
	path, record := filepath.Join(w.Paths().Machine(harness.SSHName), "host.json"), map[string]any{}
	if err := json.Unmarshal([]byte(w.Read(path)), &record); err != nil {
		t.Fatal(err)
	}
	w.Write(path, strings.Replace(w.Read(path), fmt.Sprint(record["boot"]), "earlier", 1))
	host.Up()
	got := run.Wait()
	if machineSays(t, got, 137, "lost", "the host was restarted"); got.Stdout != heard {
		t.Errorf("the run printed %q, want %q", got.Stdout, heard)
	}
	machineSays(t, runsSh(w, "cat new.txt").Run(), 0, "^kept\n")
}
