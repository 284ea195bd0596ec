package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

var mountTurns = flag.Int("mount-turns", 12, "turns of TestAMountStaysInStep")

// The host and the sandbox take turns at random edits, and then see the same.
func TestAMountStaysInStep(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	d, random := draftCase{w, t, "box"}, rand.New(rand.NewPCG(1, 2))
	path := func() string {
		return strings.Join([]string{"abc"[random.IntN(3):][:1], "ab"[random.IntN(2):][:1], "ab"[random.IntN(2):][:1]}[:1+random.IntN(3)], "/")
	}
	edits := func() string {
		script := "{ "
		for range 5 {
			edit := []string{
				"rm -rf $p", "mkdir -p $p", "mkdir -p $p", "rm -rf $p; mkdir -p $p; echo $n >$p/a", "echo $n >$p", "echo $n >>$p", "mv -T $p $q", "cp -rT $p $q",
				"rm -rf $p; echo $n >$p", "rm -rf $p; ln -s nowhere/$n $p", "chmod 7$((n%2*5))0 $p",
			}
			script += fmt.Sprintf("p=%s q=%s n=%d; %s; ", path(), path(), random.IntN(4), edit[random.IntN(len(edit))])
		}
		return script + "true; } 2>/dev/null"
	}
	const look = `find . -mindepth 1 -printf '%p %y %m %l\n' | LC_ALL=C sort; grep -r '' . | LC_ALL=C sort`
	d.mount("mkdir -p m/a/a m/b; echo 0 >m/a/a/a; echo 0 >m/b/a; echo 0 >m/c", "m:/rw:rw", "m:/ro:ro")
	for turn := range *mountTurns {
		script, inside, seen := edits(), random.IntN(2) == 0, ""
		if inside {
			result := d.do("exec", "--", "sh", "-c", "cd /rw; "+script+"; "+look)
			if seen = result.Stdout; result.Code != 0 || result.Stderr != "" {
				t.Fatalf("turn %d: %s: %s", turn, script, result)
			}
		} else {
			w.Shell("cd m; " + script).Must()
		}
		if random.IntN(8) == 0 {
			d.says(d.do("stop"), 0)
		}
		want := w.Shell("cd m; " + look).Must()
		if inside && want != seen {
			t.Fatalf("turn %d: %s\nthe sandbox left\n%s\nand the host has\n%s", turn, script, seen, want)
		}
		got := d.do("exec", "--", "sh", "-c", "cd /rw; "+look+"; cd /ro; "+look)
		if after := w.Shell("cd m; " + look).Must(); got.Stdout != want+want || got.Stderr != "" || after != want {
			t.Fatalf("turn %d, inside %v: %s\nthe host had\n%s\nand has\n%s\nand the sandbox %s", turn, inside, script, want, after, got)
		}
	}
}
