//go:build linux

package cgroup

import (
	"os"
	"testing"
)

func TestEnclosingLimits(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		version       int
		above, own    files
		set, tightest Limits
	}{
		"v2": {version: 2, own: files{"cpu.max": "50000 100000", "memory.max": "268435456"},
			set: Limits{CPU: 0.5, Memory: 256 << 20}, tightest: Limits{CPU: 0.5, Memory: 256 << 20}},
		"v2 with none": {version: 2, own: files{"cpu.max": "max 100000", "memory.max": "max"}},
		"v2 under a tighter group": {version: 2, above: files{"cpu.max": "10000 10000", "memory.max": "1048576"},
			own: files{"cpu.max": "max 100000", "memory.max": "2097152"}, set: Limits{Memory: 2 << 20}, tightest: Limits{CPU: 1, Memory: 1 << 20}},
		"v1": {version: 1, above: files{"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000", "memory.limit_in_bytes": "9223372036854771712"},
			own: files{"cpu.cfs_quota_us": "75000", "cpu.cfs_period_us": "50000", "memory.limit_in_bytes": "67108864"},
			set: Limits{CPU: 1.5, Memory: 64 << 20}, tightest: Limits{CPU: 1.5, Memory: 64 << 20}},
		"v1 with none": {version: 1, own: files{"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000", "memory.limit_in_bytes": "9223372036854710272"}},
		"no files":     {version: 2},
		"nonsense":     {version: 2, own: files{"cpu.max": "5 0", "memory.max": "-4"}},
	} {
		m := &model{t: t, top: t.TempDir()}
		own := m.top + "/own"
		must(t, os.Mkdir(own, 0o755))
		for dir, content := range map[string]files{m.top: c.above, own: c.own} {
			m.put(dir, "cgroup.procs", "")
			for file, text := range content {
				m.put(dir, file, text)
			}
		}
		e := Enclosure{c.version, map[string]string{cpu: own, memory: own}}
		if e.Own() != c.set || e.Tightest() != c.tightest || e.KillsAll() {
			t.Errorf("%s: its own limits are %+v and the tightest %+v", name, e.Own(), e.Tightest())
		}
	}
	if none := (Enclosure{}); none.Own() != (Limits{}) || none.Tightest() != (Limits{}) {
		t.Error("found limits with no cgroups")
	}
}

func TestV2ContainerIsDelegated(t *testing.T) {
	m, h := newModel(t, "cpu memory pids")
	scope := m.top + "/scope"
	must(t, m.write(scope+"/cgroup.procs", "1"))
	must(t, h.delegate())
	if len(children(scope)) > 0 {
		t.Fatal("a group that holds a stranger was changed")
	}
	m.leave(m.top, "100")
	must(t, h.delegate())
	wantFiles(t, scope, map[string]string{"cgroup.procs": "", containerLeaf + "/cgroup.procs": "1", "memory.max": "max"})

	h.membership = "0::/scope/" + containerLeaf
	if tree := h.container().claim("box", false, nil); len(tree.Missing) > 0 || tree.Dirs[memory] != scope+"/box" {
		t.Errorf("claimed %+v", tree)
	}
	m.put(scope, "memory.oom.group", "1")
	m.put(scope, "memory.events", "oom 3\noom_kill 2")
	if e := (Enclosure{2, h.container().locate().dirs}); !e.KillsAll() || e.Meter().OOMKills() != 2 {
		t.Errorf("%+v is not the container's group", e)
	}
}
