//go:build linux

package cgroup

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestLocate(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{"cpu/job", "both/job", "memory", "unified/job"} {
		must(t, os.MkdirAll(top+"/"+dir+"/cgroup.procs", 0o755))
	}
	v1 := func(dir, root, options string) *mountinfo.Info {
		return &mountinfo.Info{FSType: "cgroup", Mountpoint: top + dir, Root: root, VFSOptions: options}
	}
	type mounts = []*mountinfo.Info
	type dirs = map[string]string
	v2 := &mountinfo.Info{FSType: "cgroup2", Mountpoint: top + "/unified", Root: "/"}
	for name, c := range map[string]struct {
		host    host
		version int
		dirs    dirs
	}{
		"hybrid": {
			host{"2:cpuacct:/\n1:cpu:/job\n0::/job", mounts{v1("/cpu", "/", "rw,cpu"), v1("/both", "/", "rw,cpuacct"), v2}},
			1, dirs{cpu: top + "/cpu/job"},
		},
		"co-mounted": {
			host{"1:cpu,cpuacct,pids:/job", mounts{v1("/both", "/", "rw,cpu,cpuacct,pids")}},
			1, dirs{cpu: top + "/both/job", pids: top + "/both/job"},
		},
		"container": {
			host{"2:memory:/pod/a:b\n1:cpu:/pod/job", mounts{v1("/memory", "/pod/a:b", "memory"), v1("/cpu", "/pod", "cpu")}},
			1, dirs{cpu: top + "/cpu/job", memory: top + "/memory"},
		},
		"a sibling's mount":     {host{"1:cpu:/podjob", mounts{v1("/cpu", "/pod", "cpu")}}, 1, nil},
		"outside the namespace": {host{"0::/../memory", mounts{v2}}, 2, nil},
		"unified": {
			host{"1:name=systemd:/\n0::/job", mounts{v2}},
			2, dirs{cpu: top + "/unified/job", memory: top + "/unified/job", pids: top + "/unified/job"},
		},
		"not mounted": {host{"0::/", nil}, 0, nil},
	} {
		got := c.host.locate()
		if got.version != c.version || !maps.Equal(got.dirs, c.dirs) || len(got.dirs)+len(got.missing) != 3 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWithoutCgroups(t *testing.T) {
	tree := host{}.claim("box", false, nil)
	if tree.Version != 0 || len(tree.Missing) != 3 || !strings.Contains(tree.Hint(), "Mount cgroup v2") {
		t.Fatalf("claimed %+v", tree)
	}
	g, err := tree.Create("a", Limits{CPU: 1, Memory: 1 << 20, Pids: 1}, 0)
	must(t, err)
	start, err := g.InitDir()
	must(t, err)
	entries, err := g.Entries()
	must(t, err)
	if current, refused := g.Pids(); start != nil || entries != nil || current != 0 || refused != 0 || g.OOMKills() != 0 {
		t.Error("a group without controllers must be empty")
	}
	must(t, g.Set(Limits{Pids: 2}))
	must(t, g.Destroy())
	must(t, tree.Destroy())
}

func TestDestroyLeavesOtherFoldersAlone(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/canary", 0o755))
	if err := (Tree{Version: 1, Dirs: map[string]string{pids: dir}}).Destroy(); err == nil || !exists(dir, "canary") {
		t.Errorf("a folder that is no cgroup: %v", err)
	}
	m, h := newModel(t, "pids")
	for _, dir := range []string{m.top, m.top + "/scope"} {
		if err := destroyTree(dir, h.locate()); err == nil || read(m.top, "scope/cgroup.procs") != "100" {
			t.Errorf("a group that holds the caller: %v", err)
		}
	}
}

func TestScopeCommand(t *testing.T) {
	bin, run := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("XDG_RUNTIME_DIR", "")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	want := func(uid int, start string) {
		t.Helper()
		if start != "" {
			start += " --scope --quiet --collect -p Delegate=yes --unit box --"
		}
		if got := strings.Join(scopeCommand("box", uid, run), " "); got != start {
			t.Errorf("uid %d: got %q, want %q", uid, got, start)
		}
	}
	must(t, os.MkdirAll(run+"/user/7/systemd/private", 0o755))
	want(0, "")
	must(t, os.WriteFile(bin+"/systemd-run", nil, 0o755))
	must(t, os.WriteFile(bin+"/env", nil, 0o755))
	want(0, "")
	want(7, "")
	must(t, os.MkdirAll(run+"/systemd/system", 0o755))
	must(t, os.Mkdir(run+"/user/7/bus", 0o755))
	want(0, bin+"/systemd-run")
	want(7, bin+"/env XDG_RUNTIME_DIR="+run+"/user/7 "+bin+"/systemd-run --user")
	t.Setenv("XDG_RUNTIME_DIR", run+"/user/7")
	want(7, bin+"/systemd-run --user")
}
