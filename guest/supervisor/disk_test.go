//go:build linux

package supervisor

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestDiskIsWalkedWhenItMayBeOver(t *testing.T) {
	const limit = 4 << 20
	start := space{bytes: 1 << 40, inodes: 1 << 20}
	for _, c := range []struct {
		name      string
		free      space
		now, soon bool
	}{
		{"nothing moved", start, false, false},
		{"a small write", space{start.bytes - 1, start.inodes}, false, true},
		{"a large write", space{start.bytes - limit - 1, start.inodes}, true, true},
		{"empty files", space{start.bytes, start.inodes - limit/inodeCost - 1}, true, true},
		{"another's deletion hides a write", space{start.bytes + limit, start.inodes}, false, true},
	} {
		d := diskUse{limit: limit, free: start}
		d.record(0, time.Now())
		// A slow walk puts the next routine one far off.
		d.walked, d.walkTook = time.Now().Add(-2*time.Minute), time.Minute
		if got := d.due(c.free, false); got != c.now {
			t.Errorf("%s: due at once is %v", c.name, got)
		}
		// The free space then stands still.
		d.walked = d.walked.Add(-time.Hour)
		if got := !d.isSettled(c.free) && d.due(c.free, false); got != c.soon {
			t.Errorf("%s: due later is %v", c.name, got)
		}
	}
}

func TestOnlyARoutineWalkOfAnIdleSandboxIsSpared(t *testing.T) {
	const limit = 4 << 20
	free := space{bytes: 1 << 40, inodes: 1 << 20}
	d := diskUse{limit: limit, free: free}
	d.record(0, time.Now())
	d.walked = d.walked.Add(-time.Hour)
	for _, step := range []struct {
		name               string
		fall               int64
		idle, due, settled bool
	}{
		{"another's write", 1, true, false, false},
		{"the free space stands still", 0, true, false, true},
		{"it ran, and another's deletion hides its write", -1, false, true, false},
		{"others take half of its room", limit / 2, true, false, false},
		{"and the other half", limit / 2, true, true, false},
	} {
		free.bytes -= step.fall
		d.spared = time.Time{}
		if due := d.dueUnlessIdle(free, func() bool { return step.idle }); due != step.due || d.isSettled(free) != step.settled {
			t.Errorf("%s: due is %v, and settled %v", step.name, due, d.isSettled(free))
		}
	}
}

func TestDiskSlackIsGivenOnce(t *testing.T) {
	const limit = 4 << 20
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "tmp"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b"} {
		if err := os.WriteFile(filepath.Join(dir, "tmp", name), make([]byte, limit), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var d diskUse
	d.init(dir, limit, false)
	ceiling := d.used + diskSlack
	if d.used < 2*limit || d.ceiling != ceiling {
		t.Fatalf("a restarted sandbox holds %d and may hold %d", d.used, d.ceiling)
	}
	for _, step := range []struct{ used, ceiling int64 }{
		{d.used + diskSlack/2, ceiling}, {limit + 1, limit + 1 + diskSlack}, {limit, limit},
	} {
		if d.record(step.used, time.Now()); d.ceiling != step.ceiling {
			t.Errorf("with %d used the ceiling is %d, want %d", step.used, d.ceiling, step.ceiling)
		}
	}
}
