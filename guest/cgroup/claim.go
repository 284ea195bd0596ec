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

// guestLeaf holds the guest's own processes in a v2 scope.
const guestLeaf = "guest"

// Claim makes the tree called name beneath the caller's group, or takes over one left by a crash.
// It never fails: the reasons go in Missing.
//
// Set ownScope only when running under [ScopeCommand]. On v2 the processes in pids (the caller, if
// there are none) then move to a leaf, and must be all that the scope holds. Otherwise nobody moves.
func Claim(name string, ownScope bool, pids ...int) Tree {
	if len(pids) == 0 {
		pids = []int{os.Getpid()}
	}
	return thisHost().claim(name, ownScope, pids)
}

func (h host) claim(name string, ownScope bool, guests []int) Tree {
	own := h.locate()
	t := Tree{Version: own.version, Dirs: map[string]string{}, Missing: own.missing}
	for _, parent := range distinct(own.dirs) {
		dir := parent + "/" + name
		err := checkName(name)
		if err == nil && t.Version == 1 {
			err = claimV1(parent, dir)
		} else if err == nil {
			err = claimV2(parent, dir, ownScope, guests)
		}
		used := false
		for c, d := range own.dirs {
			switch {
			case d != parent:
			case err != nil:
				t.Missing[c] = err.Error()
			case t.Version == 2 && !slices.Contains(listed(dir, "cgroup.subtree_control"), c):
				t.Missing[c] = fmt.Sprintf("the %s controller is not delegated to %s", c, dir)
			case !exists(dir, limitFile(t.Version, c)):
				t.Missing[c] = "the kernel was built without " + limitFile(t.Version, c)
			default:
				t.Dirs[c], used = dir, true
			}
		}
		if err == nil && !used {
			_ = removeGroup(dir) // empty and harmless if it stays
		}
	}
	return t
}

func claimV1(parent, dir string) error {
	return adopt(dir, func() error {
		// Children inherit this. With the killer off, a run at its limit would hang.
		if counter(dir, "memory.oom_control", "oom_kill_disable") != 0 {
			return write(dir, "memory.oom_control", "0")
		}
		return nil
	}, func() error {
		// Where cpuset shares the mount, a group takes no task until it has processors and memory nodes.
		if !exists(dir, "cpuset.cpus") {
			return nil
		}
		return errors.Join(write(dir, "cpuset.cpus", read(parent, "cpuset.cpus")),
			write(dir, "cpuset.mems", read(parent, "cpuset.mems")), write(dir, "cgroup.clone_children", "1"))
	})
}

func claimV2(parent, dir string, ownScope bool, guests []int) error {
	if ownScope {
		if dir == parent+"/"+guestLeaf {
			return fmt.Errorf("the name %q is kept for the guest's own group", guestLeaf)
		}
		if err := vacate(parent, guests); err != nil {
			return err
		}
		if err := handDown(parent); err != nil {
			return err
		}
	}
	if err := checkParent(parent); err != nil {
		return err
	}
	return adopt(dir, func() error { return handDown(dir) })
}

// adopt makes a group, or accepts an existing one that is writable, and prepares it.
func adopt(dir string, steps ...func() error) error {
	err := makeGroup(dir)
	if errors.Is(err, os.ErrExist) {
		err = pathError("use cgroup", dir, unix.Access(dir+"/.", unix.W_OK))
	}
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return errors.Join(err, removeGroup(dir))
		}
	}
	return nil
}

// vacate empties a scope, since a group that holds processes cannot hand controllers down.
func vacate(scope string, guests []int) error {
	// Only the machine's top group has no type.
	if !exists(scope, "cgroup.type") {
		return fmt.Errorf("%s is the top cgroup, not a scope made for the guest", scope)
	}
	leaf := scope + "/" + guestLeaf
	if err := adopt(leaf); err != nil {
		return err
	}
	for _, pid := range guests {
		if err := write(leaf, "cgroup.procs", strconv.Itoa(pid)); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	if others := listed(scope, "cgroup.procs"); len(others) > 0 {
		return fmt.Errorf("%s also holds process %s, so it cannot limit groups beneath it", scope, others[0])
	}
	return nil
}

// handDown enables what controllers it can for a group's children, and fails if there is none.
// A write is all or nothing, and cpu is refused while a real-time process runs, so each has its own.
func handDown(dir string) error {
	available := listed(dir, "cgroup.controllers")
	enabled := false
	var refusal error
	for _, c := range controllers {
		if slices.Contains(available, c) {
			refusal = write(dir, "cgroup.subtree_control", "+"+c)
			enabled = enabled || refusal == nil
		}
	}
	switch {
	case enabled:
		return nil
	case refusal != nil:
		return refusal
	}
	return fmt.Errorf("none of the controllers %s is delegated to %s", strings.Join(controllers, ", "), dir)
}

// checkParent says why a v2 group cannot, as it is, have children with limits.
func checkParent(dir string) error {
	enabled := listed(dir, "cgroup.subtree_control")
	if !slices.ContainsFunc(controllers, func(c string) bool { return slices.Contains(enabled, c) }) {
		return fmt.Errorf("%s hands no controllers down, and is not the guest's to change", dir)
	}
	// A group with both processes and controllers turns threaded, and its children take no process.
	if kind := read(dir, "cgroup.type"); kind != "" && kind != "domain" {
		return fmt.Errorf("%s is a %s cgroup, whose children cannot hold processes", dir, kind)
	}
	// Starting a process in another group takes write access to their common ancestor.
	for _, path := range []string{dir, dir + "/cgroup.procs"} {
		if err := unix.Access(path, unix.W_OK); err != nil {
			return pathError("write to", path, err)
		}
	}
	return nil
}

func listed(dir, file string) []string { return strings.Fields(read(dir, file)) }
