package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// snapCounter counts in the draft and then in the home, so that a moment shows them at most one apart.
const snapCounter = `i=0; until [ -e /tmp/enough ]; do i=$((i+1)); echo $i >a.new; mv a.new a; echo $i >~/z.new; mv ~/z.new ~/z; [ $i != 1 ] || echo count''ing; done`

func snapPausesUnseen(t *testing.T, w *harness.World) {
	t.Parallel()
	shell := snapWorld(w).CLI("exec", "work", "-t", "--", "bash", "--norc", "-i").StartPTY()
	shell.Send("sleep 1000 & sleep 1001 & kill -STOP $!; until jobs -s | grep -q 1001; do :; done; disown $!; echo he''ld $!\r")
	held := shell.ExpectMatch(`held (\d+)`)[1]
	// The Ctrl-C is for the sleep, since bash can drop one that comes as a child is exiting.
	shell.Send("(" + snapCounter + "; exec sh -c 'echo rest\"\"ing; exec sleep 1002')\r")
	shell.Expect("counting")
	before := len(shell.Stdout())
	for _, name := range []string{"one", "two", "three"} {
		w.MustDraftbox("fork", "work", name)
		draft, home, _ := strings.Cut(strings.TrimSpace(snapSh(w, name, "cat a ~/z")), "\n")
		if n, err := strconv.Atoi(home); err != nil || draft != home && draft != strconv.Itoa(n+1) {
			t.Errorf("no moment had %q in the draft and %q in the home", draft, home)
		}
	}
	last := snapSh(w, "work", "cat a")
	w.Eventually("the count goes on", func() bool { return snapSh(w, "work", "cat a") != last })
	snapSh(w, "work", "touch /tmp/enough")
	shell.Expect("resting")
	shell.Send("\x03")
	shell.Expect("^C")
	shell.Send("jobs; grep State /proc/" + held + "/status\r")
	shell.ExpectMatch(`Running +sleep 1000[^$]*T \(stopped\)`)
	if said := shell.Stdout()[before:]; strings.Contains(said, "Stopped") {
		t.Errorf("the shell saw the pause: %q", said)
	}
	w.MustDraftbox("stop", "work")
	shell.Wait()
}

func TestSnapshotPausesUnseen(t *testing.T) {
	t.Parallel()
	harness.Each(t, snapPausesUnseen)
}

func TestSnapshotPausesUnseenWithoutCgroups(t *testing.T) {
	snapPausesUnseen(t, harness.New(t, harness.User, harness.WithoutCgroups()))
}

// A second write to a mapped page changes none of the file's times.
func TestSnapshotSeesWritesThroughAMapping(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		p := snapWorld(w).CLI("exec", "work", "--", "python3", "-uc", `import mmap, sys
with open("a.txt", "r+b") as f:
    m = mmap.mmap(f.fileno(), 0)
for line in sys.stdin.buffer:
    m[:] = line
    print("wrote", line.decode())`).Start()
		for _, word := range []string{"aaa", "bbb", "ccc"} {
			p.Send(word + "\n")
			p.Expect("wrote " + word)
			if word == "ccc" {
				p.CloseInput()
				p.Wait()
			}
			w.MustDraftbox("snap", "create", "work", word)
		}
		if diff := w.MustDraftbox("snap", "diff", "work", "aaa", "bbb"); !strings.Contains(diff, "-aaa\n+bbb\n") {
			t.Errorf("the snapshots differ by %q", diff)
		}
		for _, word := range []string{"bbb", "aaa", "ccc"} {
			w.MustDraftbox("snap", "restore", "work", word)
			wantEqual(t, "restored", snapSh(w, "work", "cat a.txt"), word+"\n")
		}
	})
}

func TestSnapshotDiffsAndTheWayBack(t *testing.T) {
	t.Parallel()
	w := snapWorld(harness.New(t, harness.User))
	snapSh(w, "work", "echo draft >a.txt; mkdir out; echo built >out/bin")
	w.MustDraftbox("snap", "create", "work", "one")
	snapSh(w, "work", "echo new >new.txt; echo rebuilt >out/bin")
	beforeSync := snapState(w, "work")
	w.Remove("sub")
	w.MustDraftbox("sync", "work")
	beforeDiscard := snapState(w, "work")
	w.MustDraftbox("discard", "work")
	wantEqual(t, "the snapshots", snapNames(w, "work"), "auto-2:discard auto-1:sync one:named")

	for snapshots, want := range map[string]string{
		"one auto-1": "A\tnew.txt\n", "auto-2 one": "D\tnew.txt\nA\tsub/b.txt\n", "one": "M\ta.txt\nD\tsub/b.txt\n", "one one": "",
	} {
		wantEqual(t, snapshots, w.MustDraftbox(strings.Fields("snap diff --name-status work "+snapshots)...), want)
	}
	for name, want := range map[string]string{"auto-1": beforeSync, "auto-2": beforeDiscard} {
		w.MustDraftbox("snap", "restore", "work", name)
		wantEqual(t, name, snapState(w, "work"), want)
	}
}
