//go:build linux

package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// model keeps cgroup v2's rules on an ordinary folder: a group has the files of the controllers that
// its parent hands down, and hands none down while it holds a process.
type model struct {
	t      *testing.T
	top    string
	refuse string // a write of "file=value" that fails
	noSwap bool
}

// newModel returns a hierarchy in which process 100 is in the group "scope", which has these controllers.
func newModel(t *testing.T, delegated string) (*model, host) {
	m := &model{t: t, top: t.TempDir()}
	kernel = m
	t.Cleanup(func() { kernel = realFS{} })
	m.put(m.top, "cgroup.controllers", "cpu io memory pids")
	m.put(m.top, "cgroup.subtree_control", delegated)
	m.put(m.top, "cgroup.procs", "1")
	must(t, m.mkdir(m.top+"/scope"))
	must(t, m.write(m.top+"/scope/cgroup.procs", "100"))
	return m, host{"0::/scope", []*mountinfo.Info{{FSType: "cgroup2", Root: "/", Mountpoint: m.top}}}
}

func (m *model) put(dir, file, text string) {
	must(m.t, os.WriteFile(dir+"/"+file, []byte(text+"\n"), 0o644))
}

func (m *model) isChildGroup(dir string) bool { return dir != m.top && within(dir, m.top) }

func (m *model) mkdir(dir string) error {
	if err := unix.Mkdir(dir, 0o755); err != nil {
		return err
	}
	available := read(filepath.Dir(dir), "cgroup.subtree_control")
	m.put(dir, "cgroup.controllers", available)
	m.put(dir, "cgroup.type", "domain")
	for _, file := range []string{"cgroup.procs", "cgroup.subtree_control", "cgroup.kill"} {
		m.put(dir, file, "")
	}
	for c := range strings.FieldsSeq(available) {
		m.put(dir, c+".max", "max")
		if c == memory && !m.noSwap {
			m.put(dir, "memory.swap.max", "max")
		}
	}
	return nil
}

func (m *model) rmdir(dir string) error {
	if len(children(dir)) > 0 || read(dir, "cgroup.procs") != "" {
		return unix.EBUSY
	}
	return os.RemoveAll(dir)
}

func (m *model) write(path, value string) error {
	dir, file := filepath.Dir(path), filepath.Base(path)
	switch {
	case !exists(dir, file):
		return unix.ENOENT
	case file+"="+value == m.refuse:
		return unix.EINVAL
	case file == "cgroup.kill":
		file, value = "cgroup.procs", ""
	case file == "cgroup.procs":
		m.leave(m.top, value)
		value = read(dir, file) + "\n" + value
	case file == "cgroup.subtree_control":
		if read(dir, "cgroup.procs") != "" {
			return unix.EBUSY
		}
		names := strings.Fields(strings.ReplaceAll(value, "+", ""))
		for _, c := range names {
			if !slices.Contains(listed(dir, "cgroup.controllers"), c) {
				return unix.ENOENT
			}
		}
		value = read(dir, file) + " " + strings.Join(names, " ")
	}
	m.put(dir, file, value)
	return nil
}

func (m *model) leave(dir, pid string) {
	rest := slices.DeleteFunc(listed(dir, "cgroup.procs"), func(p string) bool { return p == pid })
	m.put(dir, "cgroup.procs", strings.Join(rest, "\n"))
	for _, child := range children(dir) {
		m.leave(child, pid)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for file, text := range want {
		if got := read(dir, file); got != text {
			t.Errorf("%s is %q, want %q", file, got, text)
		}
	}
}
