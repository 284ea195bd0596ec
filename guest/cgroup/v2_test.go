//go:build linux

package cgroup

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
)

func TestV2Lifecycle(t *testing.T) {
	m, h := newModel(t, "cpu io memory pids")
	if !h.needsScope() {
		t.Error("a group that holds processes needs a scope")
	}
	tree := h.claim("box", true, []int{100})
	if tree.Version != 2 || len(tree.Dirs) != 3 || len(tree.Missing) != 0 || tree.Hint() != "" {
		t.Fatalf("claimed %+v", tree)
	}
	g, err := tree.Create("a", Limits{CPU: 1.5, Memory: 64 << 20, Pids: 10}, os.Getuid())
	must(t, err)
	top := m.top + "/scope/box/a"
	wantFiles(t, m.top, map[string]string{"scope/cgroup.procs": "", "scope/guest/cgroup.procs": "100"})
	wantFiles(t, top, map[string]string{
		"work/cpu.max": "150000 100000", "work/memory.max": "67108864", "work/memory.swap.max": "0", "work/pids.max": "10",
		"memory.max": "max", "init/memory.max": "max", "init/pids.max": "max",
	})

	start, err := g.InitDir()
	must(t, err)
	entries, err := g.Entries()
	must(t, err)
	if start.Name() != top+"/init" || len(entries) != 1 || entries[0].Name() != top+"/work" {
		t.Errorf("InitDir is %s and Entries are %v", start.Name(), entries)
	}
	must(t, start.Close())
	must(t, entries[0].Close())

	m.put(top, "work/memory.events", "max 9\noom 3\noom_kill 2\noom_group_kill 7")
	m.put(top, "work/pids.current", "4")
	m.put(top, "work/pids.events", "max 5")
	if current, refused := g.Pids(); current != 4 || refused != 5 || g.OOMKills() != 2 {
		t.Errorf("counted %d pids, %d refused and %d kills", current, refused, g.OOMKills())
	}

	must(t, g.Set(Limits{}))
	wantFiles(t, top+"/work", map[string]string{
		"cpu.max": "max 100000", "memory.max": "max", "memory.swap.max": "max", "pids.max": "max",
	})

	// The next guest cleans up from the saved tree.
	must(t, write(top+"/work", "cgroup.procs", "200"))
	saved, err := json.Marshal(tree)
	must(t, err)
	var loaded Tree
	must(t, json.Unmarshal(saved, &loaded))
	must(t, loaded.Destroy())
	must(t, loaded.Destroy())
	must(t, g.Destroy())
	if exists(m.top, "scope/box") || read(m.top, "scope/guest/cgroup.procs") != "100" {
		t.Error("Destroy must remove the tree and spare the guest")
	}
}

func TestV2KeepsTheControllersThatWork(t *testing.T) {
	for name, delegated := range map[string]string{"not delegated": "memory pids", "refused": "cpu memory pids"} {
		t.Run(name, func(t *testing.T) {
			m, h := newModel(t, delegated)
			m.refuse, m.noSwap = "cgroup.subtree_control=+cpu", true
			tree := h.claim("box", true, []int{100})
			if len(tree.Dirs) != 2 || !strings.Contains(tree.Missing[cpu], "not delegated") ||
				!strings.Contains(tree.hint(false), "Delegate=cpu memory pids") {
				t.Fatalf("claimed %+v", tree)
			}
			_, err := tree.Create("a", Limits{CPU: 1, Memory: 4096}, -1)
			must(t, err)
			wantFiles(t, tree.Dirs[memory], map[string]string{"a/work/memory.max": "4096"})
		})
	}
}

func TestV2Refusals(t *testing.T) {
	for _, c := range []struct {
		reason, delegated, name string
		ownScope                bool
		files                   map[string]string
	}{
		{"not the guest's to change", "memory", "box", false, nil},
		{"domain threaded", "pids", "box", false, map[string]string{"cgroup.subtree_control": "pids", "cgroup.type": "domain threaded"}},
		{"also holds process 7", "memory", "box", true, map[string]string{"cgroup.procs": "100\n7"}},
		{"none of the controllers", "io", "box", true, nil},
		{"guest's own group", "memory", "guest", true, nil},
		{"cannot name a cgroup", "memory", "../box", true, nil},
	} {
		t.Run(c.reason, func(t *testing.T) {
			m, h := newModel(t, c.delegated)
			scope := m.top + "/scope"
			for file, text := range c.files {
				m.put(scope, file, text)
			}
			tree := h.claim(c.name, c.ownScope, []int{100})
			if len(tree.Dirs) != 0 || len(tree.Missing) != 3 || !strings.Contains(tree.Missing[pids], c.reason) || exists(scope, c.name) {
				t.Errorf("claimed %+v", tree)
			}
			if !c.ownScope {
				wantFiles(t, scope, map[string]string{"cgroup.procs": "100", "cgroup.subtree_control": c.files["cgroup.subtree_control"]})
			}
		})
	}
}

func TestV2TopGroupIsUsedAsItIs(t *testing.T) {
	m, h := newModel(t, "memory pids")
	h.membership = "0::/"
	if tree := h.claim("box", true, []int{1}); len(tree.Dirs) != 0 {
		t.Errorf("took the top group for a scope: %+v", tree)
	}
	tree := h.claim("box", false, []int{1})
	if h.needsScope() || tree.Dirs[memory] != m.top+"/box" || tree.Missing[cpu] == "" {
		t.Errorf("claimed %+v", tree)
	}
	wantFiles(t, m.top, map[string]string{"cgroup.procs": "1", "cgroup.subtree_control": "memory pids"})
}

func TestFailedCreateLeavesNothing(t *testing.T) {
	m, h := newModel(t, "cpu memory pids")
	tree := h.claim("box", true, []int{100})
	m.refuse = "pids.max=7"
	for _, l := range []Limits{{Pids: 7}, {CPU: -1}, {CPU: 0.001}, {CPU: math.NaN()}, {CPU: math.Inf(1)}, {Memory: -1}, {Pids: -1}} {
		if _, err := tree.Create("a", l, -1); err == nil || exists(tree.Dirs[pids], "a") {
			t.Errorf("%+v: error %v, left %v", l, err, children(tree.Dirs[pids]))
		}
	}
	_, err := tree.Create("a", Limits{}, -1)
	must(t, err)
	for _, id := range []string{"a", "", "..", "a/b", "cgroup.procs"} {
		if _, err := tree.Create(id, Limits{}, -1); err == nil || !exists(tree.Dirs[pids], "a/work") {
			t.Errorf("id %q must fail and spare the existing group; got %v", id, err)
		}
	}
}
