//go:build vm

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// TestVM boots a real VM through the driver, and keeps it for all of its subtests.
func TestVM(t *testing.T) {
	w := harness.OnVM(t)
	began := time.Now()
	made := vmDo(w, "add", "--cpu", "2", "--mem", "3g", "--disk", "10g")
	wallsMentions(t, made, 0, "Boot the VM", "Install tools")
	if t.Failed() {
		return
	}
	t.Logf("made in %v:\n%s", time.Since(began).Round(time.Second), made.Stderr)

	runScenarios(t, scenarios)
	for _, step := range []struct {
		name string
		test func(*testing.T, *harness.World)
	}{
		{"SeesNothingOfTheHost", vmSeesNothingOfTheHost},
		{"RunsOutliveTheLink", vmRunsOutliveTheLink},
		{"ClockIsMended", vmClockIsMended},
		{"DraftsOutliveAPowerCut", vmDraftsOutliveAPowerCut},
		{"StopResizeAndRemove", vmStopResizeAndRemove},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(t, harness.New(t, harness.User)) })
	}
}

func vmDo(w *harness.World, verb string, flags ...string) harness.Result {
	return w.CLI(append([]string{"machine", verb, api.MachineLima}, flags...)...).Within(harness.BootTime).Run()
}

func vmSeesNothingOfTheHost(t *testing.T, w *harness.World) {
	w.Write("file", "")
	w.MustDraftbox("create", "--name", "box")
	runsWant(t, runsSh(w, "ls; uname -r | grep -c cloud").Run(), 0, "file\n1\n", "")
	runsWant(t, w.InVM("test ! -e "+w.Dir+" && ! grep -wE '9p|virtiofs|fuse.sshfs' /proc/mounts && stat -fc %T /sys/fs/cgroup && test $(id -u) != 0").Run(), 0, "cgroup2fs\n", "")
}

func vmRunsOutliveTheLink(t *testing.T, w *harness.World) {
	w.MustDraftbox("create", "--name", "box")
	const echo = `echo ready; while read x; do echo "got $x"; done; exit 4`
	piped, terminal := runsSh(w, echo).Start(), runsSh(w, echo).StartPTY()
	id := runsDetach(w, "echo before; sleep 700; echo after")
	piped.Expect("ready")
	terminal.Expect("ready")
	sleeper, vm := runsAwait(w, "sleep 700"), w.VMPID()
	for _, word := range []string{"one", "two"} {
		w.Kill(w.LinkPID())
		for _, p := range []*harness.Process{piped, terminal} {
			p.Send(word + "\n")
			p.Expect("got " + word)
		}
	}
	piped.CloseInput()
	runsWant(t, piped.Wait(), 4, "ready\ngot one\ngot two\n", "")
	terminal.CloseInput()
	terminalWantRestored(t, terminal, 4)
	if runsProcess(w, "sleep 700") != sleeper || w.VMPID() != vm {
		t.Fatal("the run or the VM did not survive")
	}
	w.KillTask(sleeper)
	runsWant(t, w.Draftbox("attach", id), 0, "before\nafter\n", "Killed")
}

func vmClockIsMended(t *testing.T, w *harness.World) {
	w.MustDraftbox("create", "--name", "box")
	off := func() time.Duration {
		seconds, _ := strconv.ParseInt(strings.TrimSpace(runsSh(w, "date +%s").Must()), 10, 64)
		return time.Since(time.Unix(seconds, 0)).Abs()
	}
	for _, wrong := range []string{"3 hours ago", "2 days"} {
		w.InVM("sudo date -s '" + wrong + "'").Must()
		if off() < time.Hour {
			t.Fatal("the clock was not set")
		}
		// As after a sleep.
		w.Kill(w.LinkPID())
		w.Eventually("the clock is mended", func() bool { return off() < time.Minute })
	}
}

func vmDraftsOutliveAPowerCut(t *testing.T, w *harness.World) {
	snapSh(snapWorld(w), "work", "echo early >a.txt; git commit -qam first; echo token >~/.rc")
	early := snapState(w, "work")
	w.MustDraftbox("create", "--name", "box")
	busy := runsSh(w, "seq 100000 >long; echo written; exec sleep 800").Within(harness.BootTime).Start()
	busy.Expect("written")
	w.MustDraftbox("snap", "create", "work", "early")
	snapSh(w, "work", "seq 50000 >late; rm sub/b.txt; git add late; git commit -qm second")
	late, diff := snapState(w, "work"), w.MustDraftbox("diff", "work")
	var work api.Sandbox
	w.CLI("inspect", "work", "--json").JSON(&work)
	w.Eventually("the guest has synced the draft", func() bool {
		return w.InVM("cd .draftbox/guest/sandboxes/"+work.ID+" && test ! -e unsynced").Run().Code == 0
	})

	w.Kill(w.VMPID())
	wallsMentions(t, busy.Wait(), 137, "lost")
	// Any use starts it again.
	got := w.CLI("diff", "work").Within(harness.BootTime).Run()
	if got.Code != 0 || got.Stdout != diff || strings.Contains(got.Stderr, "went down") {
		t.Fatalf("the diff of a draft that was at rest: %s", got)
	}
	wantEqual(t, "the draft", snapState(w, "work"), late)
	snapSh(w, "work", "git fsck")
	w.MustDraftbox("snap", "restore", "work", "early")
	wantEqual(t, "the snapshot", snapState(w, "work"), early)

	// What a long run wrote before the last sync is there, and nobody vouches for the rest.
	runsWant(t, w.Draftbox("diff", "box", "--name-status"), 0, "A\tlong\n", "went down")
	wallsMentions(t, w.Draftbox("apply", "box"), 0, "may be missing or cut short")
	w.Shell("seq 100000 | cmp - long").Must()
}

func vmStopResizeAndRemove(t *testing.T, w *harness.World) {
	w.MustDraftbox("create", "--name", "box")
	runsDetach(w, "echo only >copy; exec sleep 900")
	runsAwait(w, "sleep 900")
	wallsMentions(t, vmDo(w, "stop"), 1, "runs are live", "box")
	vm := w.VMPID()
	wallsMentions(t, vmDo(w, "stop", "-f"), 0, "")
	w.Eventually("QEMU ends", func() bool { return !harness.Alive(vm) })
	wallsMentions(t, vmDo(w, "rm"), 1, "box", "hint:")

	wallsMentions(t, vmDo(w, "resize", "--cpu", "1", "--mem", "2g", "--disk", "12g"), 0, "")
	if m := machineNow(t, w, api.MachineLima); m.State != api.MachineStopped || m.MachineSize != (api.MachineSize{CPUs: 1, MemoryBytes: 2 << 30, DiskBytes: 12 << 30}) {
		t.Errorf("after the resize: %+v", m)
	}
	wallsMentions(t, vmDo(w, "start"), 0, "")
	var cpus, memory, disk int
	said := runsSh(w, "nproc; awk '/MemTotal/ { print int($2 / 1024) }' /proc/meminfo; df -BM --output=size /tmp | tr -dc 0-9").Must()
	if _, err := fmt.Sscan(said, &cpus, &memory, &disk); err != nil || cpus != 1 || memory < 1800 || memory > 2048 || disk < 11<<10 {
		t.Errorf("the CPUs, and the MiB of memory and disk, are %q", said)
	}
	runsWant(t, w.Draftbox("diff", "box", "--name-status"), 0, "A\tcopy\n", "")
	wallsMentions(t, vmDo(w, "rm"), 1, "would drop the work in box")

	wallsMentions(t, w.Draftbox("apply", "box"), 0, "")
	wallsMentions(t, vmDo(w, "rm"), 0, "removed with it: box")
	if m := machineNow(t, w, api.MachineLima); m.State != api.MachineAbsent || w.Read("copy") != "only\n" {
		t.Errorf("after rm: %+v", m)
	}
}
