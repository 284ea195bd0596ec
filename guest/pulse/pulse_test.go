//go:build linux

package pulse

import (
	"bufio"
	"io"
	"os/exec"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func TestAPulseIsFlatUntilADescendantRuns(t *testing.T) {
	// The grandchild echoes, and the two above it only wait.
	tree := exec.CommandContext(t.Context(), "sh", "-c", `sh -c 'cat; :'; :`)
	in, _ := tree.StdinPipe()
	out, _ := tree.StdoutPipe()
	if err := tree.Start(); err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	lines := bufio.NewReader(out)
	echo := func() {
		_, _ = io.WriteString(in, "hello\n")
		if _, err := lines.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	var p *Pulse
	rest := func(generations int) {
		eventually(t, "a flat pulse", func() bool {
			p = Take(tree.Process.Pid, generations)
			return p.Flat()
		})
		if len(p.clocks) != 2-generations {
			t.Fatalf("less %d generations it has %v", generations, p.clocks)
		}
	}
	echo()
	rest(0)
	rest(1)
	echo()
	eventually(t, "the echo", func() bool { return !p.Flat() })

	rest(1)
	_ = in.Close()
	if err := tree.Wait(); err != nil {
		t.Fatal(err)
	}
	if p.Flat() || Take(tree.Process.Pid, 0).Flat() {
		t.Error("a tree that has ended is flat")
	}
}
