//go:build cluster

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func clusterAwaitState(w *harness.World, member string, state api.MachineState) {
	w.Eventually(fmt.Sprint(member, " is ", state), func() bool { return clusterMachine(w, member).State == state })
}

func clusterRunsOutliveTheLink(t *testing.T, c *harness.Cluster) {
	link := c.Link()
	w := clusterWorld(c)
	t.Cleanup(link.Up)
	w.MustDraftbox("create", "--name", "box")
	pod, member := clusterPod(t, c, w, "box"), clusterSandbox(w, "box").Member
	const echo = `echo ready; while read x; do echo "got $x"; done; exit 4`
	piped, terminal := runsSh(w, echo).Start(), runsSh(w, echo).StartPTY()
	ending := runsSh(w, "echo before; sleep 700; echo after; exit 3").Start()
	piped.Expect("ready")
	terminal.Expect("ready")
	sleeper := runsAwait(w, "sleep 700")

	link.Down()
	clusterAwaitState(w, member, api.MachineUnreachable)
	machineSays(t, runsSh(w, "true").Run(), 125, "cannot be reached|a request to the cluster of context test failed", "hint:")
	// One run ends unheard, and two are typed at.
	w.KillTask(sleeper)
	for _, p := range []*harness.Process{piped, terminal} {
		p.Send("meanwhile\n")
	}
	link.Up()
	for _, p := range []*harness.Process{piped, terminal} {
		p.Expect("got meanwhile")
		p.CloseInput()
	}
	if got := piped.Wait(); got.Code != 4 || got.Stdout != "ready\ngot meanwhile\n" {
		t.Error(got)
	}
	terminalWantRestored(t, terminal, 4)
	runsWant(t, ending.Wait(), 3, "before\nafter\n", "Killed")

	// In the middle of a run's output.
	before := link.Cuts()
	link.CutAfter(harness.Inward, 1<<20)
	got := runsSh(w, "head -c 8M /dev/urandom | tee /tmp/flood").Run()
	if sum := runsSh(w, "sha256sum </tmp/flood").Must(); got.Code != 0 || link.Cuts() == before || sum != sumLine(got.Stdout) {
		t.Errorf("%d bytes of output came, with exit code %d: %s", len(got.Stdout), got.Code, got.Stderr)
	}
	if clusterPod(t, c, w, "box").UID != pod.UID {
		t.Error("the pod was replaced")
	}
}

func clusterTransfersAreCut(t *testing.T, c *harness.Cluster) {
	link := c.Link()
	w := clusterWorld(c)
	data := runsNoise(6 << 20)
	w.Repo(map[string]string{"a.txt": "one\n"})
	w.MustDraftbox("create", "--name", "box")
	runsSh(w, "echo old >in").Must()
	w.Write("../out", "old\n")

	// A command that is cut off must finish, or else say why not, change nothing, and work when it is repeated.
	cut := func(way harness.Direction, unchanged func(), args ...string) {
		t.Helper()
		before := link.Cuts()
		link.CutAfter(way, 2<<20)
		got := w.Draftbox(args...)
		if link.Cuts() == before || got.Code != 0 && (!strings.Contains(got.Stderr, "connection") || !strings.Contains(got.Stderr, "hint:")) {
			t.Fatalf("%q, with the link cut %d times: %s", args, link.Cuts()-before, got)
		}
		if got.Code != 0 {
			unchanged()
			w.MustDraftbox(args...)
		}
	}
	cut(harness.Outward, func() { runsWant(t, runsSh(w, "cat in; ls -A").Run(), 0, "old\n.git\na.txt\nin\n", "") }, "cp", w.Write("../big", data), "box:in")
	wantEqual(t, "the copy", runsSh(w, "sha256sum <in").Must(), sumLine(data))

	cut(harness.Inward, func() { wantEqual(t, "the host's file", sumLine(w.Read("../out")), sumLine("old\n")) }, "cp", "box:in", "../out")
	wantEqual(t, "the copy back", sumLine(w.Read("../out")), sumLine(data))

	cut(harness.Inward, func() { wantEqual(t, "the project", w.Shell("git status --porcelain --ignored").Must(), "") }, "apply", "box")
	wantEqual(t, "the applied file", sumLine(w.Read("in")), sumLine(data))

	data = runsNoise(12 << 20)[6<<20:]
	w.Write("in", data)
	cut(harness.Outward, func() { wantEqual(t, "the sandboxes", fmt.Sprint(len(runsStates(w))), "1") }, "create", "--name", "later")
	wantEqual(t, "the base", snapSh(w, "later", "sha256sum <in"), sumLine(data))
}

func clusterDraftsOutliveThePod(t *testing.T, c *harness.Cluster) {
	w := snapWorld(clusterWorld(c))
	snapSh(w, "work", "echo early >a.txt; git commit -qam first; echo token >~/.rc")
	early := snapState(w, "work")
	w.MustDraftbox("snap", "create", "work", "early")
	for _, loss := range []struct {
		name, told string
		of         func(pod string)
	}{
		{"deleted", "deleted", func(pod string) { c.Kubectl("delete", "pod", pod, "--wait=false") }},
		{"forced", "deleted", func(pod string) { c.Kubectl("delete", "pod", pod, "--force", "--grace-period=0") }},
		{"evicted", "evicted", c.Evict},
	} {
		w.MustDraftbox("cp", w.Write("../copied", loss.name), "work:copied-"+loss.name)
		// It ignores TERM, and so is still there when a forced deletion lets the next pod start.
		busy := w.CLI("exec", "work", "--", "sh", "-c", "trap '' TERM; seq 1000 >"+loss.name+"; echo written; exec sleep 800").Start()
		busy.Expect("written")
		state, diff, pod := snapState(w, "work"), w.MustDraftbox("diff", "work"), clusterPod(t, c, w, "work")

		loss.of(pod.Name)
		wallsMentions(t, busy.Wait(), 137, "lost", loss.told, "hint:")
		wantEqual(t, "the diff after the pod was "+loss.name, w.MustDraftbox("diff", "work"), diff)
		wantEqual(t, "the draft after the pod was "+loss.name, snapState(w, "work"), state)
		if clusterPod(t, c, w, "work").UID == pod.UID || runsProcess(w, "sleep 800") != 0 {
			t.Fatalf("the pod that was %s is still at work", loss.name)
		}
	}
	snapSh(w, "work", "git fsck")
	w.MustDraftbox("apply", "work")
	w.Shell("for f in deleted forced evicted; do seq 1000 | cmp - $f && grep -qx $f copied-$f || exit; done").Must()
	w.MustDraftbox("snap", "restore", "work", "early")
	wantEqual(t, "the snapshot", snapState(w, "work"), early)
}

func clusterNoVolume(t *testing.T, c *harness.Cluster) {
	const warning = "has no persistent volume"
	w := c.World()
	wallsMentions(t, clusterAdd(c, w, "--volume", "none").Run(), 0, warning, "hint:")
	w.Repo(map[string]string{"a.txt": "one\n"})
	if said := w.Shell("draftbox run -- echo started 2>&1").Must(); !strings.Contains(said, warning) || !strings.HasSuffix(said, "\nstarted\n") {
		t.Errorf("the warning does not come before the command: %s", said)
	}
	wallsMentions(t, w.Draftbox("create", "--name", "box"), 0, warning)
	busy := runsSh(w, "echo only >copy; echo written; exec sleep 801").Start()
	busy.Expect("written")
	pod := clusterPod(t, c, w, "box")
	if holds := clusterHolds(c); holds != "pod/"+pod.Name+"\n" {
		t.Errorf("the namespace holds %s", holds)
	}

	c.Evict(pod.Name)
	wallsMentions(t, busy.Wait(), 137, "lost", "evicted", "no persistent volume", "gone")
	wallsMentions(t, w.Draftbox("diff", "box"), 1, "no persistent volume", "gone")
	wallsMentions(t, runsSh(w, "true").Run(), 125, "no persistent volume", "gone")
	w.MustDraftbox("rm", "-f", "box")
	runsWant(t, w.Draftbox("run", "--", "ls"), 0, "a.txt\n", warning)
}
