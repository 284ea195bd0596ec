//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The two leaves of a sandbox's group on v2.
const (
	initLeaf = "/init"
	workLeaf = "/work"
)

// A Group is the cgroups of one sandbox. It holds no descriptors and never changes.
type Group struct {
	version int
	tops    []string          // the folders called <id>
	limited map[string]string // by controller, the folder with its limit
}

// Create makes the group of a sandbox. Limits whose controller is not in Dirs are ignored; with no
// controller at all, the group does nothing. On v2, a uid of 0 or more gets the right to start
// processes in the group, and not to change its limits. A failure leaves nothing behind.
func (t Tree) Create(id string, l Limits, uid int) (*Group, error) {
	if err := errors.Join(checkName(id), l.check()); err != nil {
		return nil, err
	}
	g := &Group{version: t.Version, limited: map[string]string{}}
	for c, dir := range t.Dirs {
		g.limited[c] = dir + "/" + id
		if t.Version == 2 {
			g.limited[c] += workLeaf
		}
	}
	if err := g.create(distinct(t.Dirs), id, l, uid); err != nil {
		return nil, errors.Join(err, g.Destroy())
	}
	return g, nil
}

func (g *Group) create(parents []string, id string, l Limits, uid int) error {
	for _, parent := range parents {
		top := parent + "/" + id
		if err := makeGroup(top); err != nil {
			return err
		}
		g.tops = append(g.tops, top)
		if g.version == 2 {
			if err := g.makeLeaves(top, uid); err != nil {
				return err
			}
		}
	}
	return g.apply(l, true)
}

func (g *Group) makeLeaves(top string, uid int) error {
	names := slices.DeleteFunc(slices.Clone(controllers), func(c string) bool { return g.limited[c] == "" })
	if len(names) > 0 {
		if err := write(top, "cgroup.subtree_control", "+"+strings.Join(names, " +")); err != nil {
			return err
		}
	}
	if err := errors.Join(makeGroup(top+initLeaf), makeGroup(top+workLeaf)); err != nil || uid < 0 {
		return err
	}
	// The kernel checks cgroup.procs of the target, and of its common ancestor with the caller's group.
	return errors.Join(os.Chown(top+"/cgroup.procs", uid, -1), os.Chown(top+workLeaf+"/cgroup.procs", uid, -1))
}

// InitDir opens the folder in which to start bwrap with CLONE_INTO_CGROUP, or returns nil if the
// group is not on v2. The caller closes it.
//
// bwrap must then keep the guest's cgroup namespace. One rooted here would not hold the work folder,
// and a mount with nsdelegate, as systemd makes, refuses to start a process outside the namespace.
func (g *Group) InitDir() (*os.File, error) {
	if g.version != 2 || len(g.tops) == 0 {
		return nil, nil
	}
	return open(g.tops[0]+initLeaf, unix.O_RDONLY|unix.O_DIRECTORY)
}

// Entries opens what PID 1 needs to put runs in the group; the caller closes them, and no run may
// inherit them. On v1 they are tasks files, to each of which the forking thread writes "0" once.
// On v2 there is one, the folder for CLONE_INTO_CGROUP.
func (g *Group) Entries() ([]*os.File, error) {
	entry, flags := "/tasks", unix.O_WRONLY
	if g.version == 2 {
		entry, flags = workLeaf, unix.O_RDONLY|unix.O_DIRECTORY
	}
	var files []*os.File
	for _, top := range g.tops {
		f, err := open(top+entry, flags)
		if err != nil {
			for _, opened := range files {
				_ = opened.Close()
			}
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// OOMKills counts the processes killed for lack of memory, or returns 0 when that is not known.
func (g *Group) OOMKills() int64 {
	dir, ok := g.limited[memory]
	switch {
	case !ok:
		return 0
	case g.version == 1:
		return counter(dir, "memory.oom_control", "oom_kill")
	}
	return counter(dir, "memory.events", "oom_kill")
}

// Pids counts the runs' processes and threads, and the forks that the limit refused.
// Both are 0 when they are not known.
func (g *Group) Pids() (current int, refused int64) {
	dir, ok := g.limited[pids]
	if !ok {
		return 0, 0
	}
	current, _ = strconv.Atoi(read(dir, "pids.current"))
	return max(current-g.forkingThreads(), 0), counter(dir, "pids.events", "max")
}

// forkingThreads is how many of PID 1's threads count against the pids limit.
func (g *Group) forkingThreads() int {
	if g.version == 1 {
		return 1
	}
	return 0
}

// Destroy kills what is left in the group and removes it, waiting up to two seconds for each
// folder's tasks to die. It can be repeated.
func (g *Group) Destroy() error {
	var errs []error
	for _, top := range g.tops {
		errs = append(errs, destroyGroup(top))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("destroy the sandbox's cgroup: %w", err)
	}
	return nil
}
