//go:build linux

// Package cgroup limits the CPU, memory and processes of sandboxes, on cgroup v1 and v2.
//
// It makes groups only beneath the one that the guest is in, and never changes or leaves a group
// that was not made for the guest. On v1 each controller has
//
//	<own group>/<name>/<id>        the limits; PID 1's forking thread and the runs
//
// and on v2, where a group holds either processes or limited children,
//
//	<own group>/guest              the guest, if the group is its own scope
//	<own group>/<name>/<id>/init   bwrap and PID 1, out of reach of the limits
//	<own group>/<name>/<id>/work   the limits; the runs
package cgroup

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	cpu    = "cpu"
	memory = "memory"
	pids   = "pids"
)

var controllers = []string{cpu, memory, pids}

// A Tree is where one guest keeps its sandboxes' groups. It is plain data, so that it can pass to
// another process, and be saved for cleaning up after a crash.
type Tree struct {
	// Version is 1, 2, or 0 when the machine has no cgroups with these controllers.
	Version int
	// Dirs maps "cpu", "memory" and "pids" to a folder that Claim made. On v2 all are the same.
	Dirs map[string]string
	// Missing says, for each controller that is not in Dirs, why it cannot be used.
	Missing map[string]string
}

// Destroy kills what is left in the sandboxes' groups, and removes them and the tree's folders.
// It can be repeated, goes on past failures, and accepts folders that are gone.
func (t Tree) Destroy() error {
	own := thisHost().locate()
	var errs []error
	for _, dir := range distinct(t.Dirs) {
		errs = append(errs, destroyTree(dir, own))
	}
	return errors.Join(errs...)
}

func destroyTree(dir string, own location) error {
	if _, err := os.Lstat(dir); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	// A saved tree may be damaged, and what follows kills processes.
	holdsUs := slices.ContainsFunc(distinct(own.dirs), func(d string) bool { return within(d, dir) })
	if holdsUs || !filepath.IsAbs(dir) || dir != filepath.Clean(dir) || !kernel.isChildGroup(dir) {
		return fmt.Errorf("%s is not a cgroup that a guest made, so it was left alone", dir)
	}
	var errs []error
	for _, child := range children(dir) {
		errs = append(errs, destroyGroup(child))
	}
	return errors.Join(append(errs, removeGroup(dir))...)
}

// Hint returns the fix for what is Missing, or "" when nothing is.
func (t Tree) Hint() string { return t.hint(isRoot()) }

func (t Tree) hint(root bool) string {
	switch {
	case len(t.Missing) == 0:
		return ""
	case t.Version == 0:
		return "Mount cgroup v2 at /sys/fs/cgroup, on a kernel with the cpu, memory and pids controllers."
	case t.Version == 1 && root:
		return "Mount the cpu, memory and pids controllers writable under /sys/fs/cgroup, " +
			"or boot with systemd.unified_cgroup_hierarchy=1."
	case t.Version == 1:
		return "cgroup v1 gives ordinary users no groups. Boot with systemd.unified_cgroup_hierarchy=1, " +
			"or start Draftbox in cpu, memory and pids groups that root has handed to you with chown."
	case root:
		return "Run under systemd with systemd-run on PATH, so that the guest gets a group of its own, " +
			"and check that /sys/fs/cgroup is writable and its cgroup.controllers lists cpu, memory and pids."
	case len(t.Dirs) > 0:
		return "Have systemd delegate every controller: run `sudo systemctl edit user@.service`, " +
			"add `Delegate=cpu memory pids` under [Service], and log in again."
	}
	return "Start a systemd user manager: install dbus-user-session, run `loginctl enable-linger`, and log in again."
}

// distinct returns each folder once, since controllers may share one.
func distinct(dirs map[string]string) []string {
	return slices.Compact(slices.Sorted(maps.Values(dirs)))
}

// within reports whether path is dir or lies beneath it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func checkName(name string) error {
	if name == "" || name == "." || name == ".." || len(name) > 255 || strings.ContainsAny(name, "/\n\x00") {
		return fmt.Errorf("%q cannot name a cgroup; use one path element of at most 255 bytes", name)
	}
	return nil
}
