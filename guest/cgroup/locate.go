//go:build linux

package cgroup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// A host is what a process can learn of its cgroups.
type host struct {
	membership string // the text of /proc/self/cgroup
	mounts     []*mountinfo.Info
}

// thisHost leaves out what cannot be read, which then shows as a controller that is not there.
func thisHost() host {
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	return host{read("/proc/self", "cgroup"), mounts}
}

// A location is the process's own group: a folder or a reason for each controller.
type location struct {
	version int
	dirs    map[string]string
	missing map[string]string
}

// locate prefers v1, because a hybrid machine keeps its controllers there.
func (h host) locate() location {
	paths := map[string]string{} // by controller, and by "" for v2
	for line := range strings.SplitSeq(h.membership, "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 {
			for name := range strings.SplitSeq(fields[1], ",") {
				paths[name] = fields[2]
			}
		}
	}
	loc := location{dirs: map[string]string{}, missing: map[string]string{}}
	switch {
	case paths[cpu] != "" || paths[memory] != "" || paths[pids] != "":
		loc.version = 1
	case paths[""] != "" && slices.ContainsFunc(h.mounts, isV2):
		loc.version = 2
	}
	for _, c := range controllers {
		var dir string
		var err error
		switch {
		case loc.version == 0:
			err = fmt.Errorf("no cgroup file system with the %s controller is mounted", c)
		case loc.version == 2:
			dir, err = h.folder(paths[""], isV2)
		case paths[c] == "":
			err = fmt.Errorf("the machine uses cgroup v1 without the %s controller", c)
		default:
			dir, err = h.folder(paths[c], func(m *mountinfo.Info) bool {
				return m.FSType == "cgroup" && slices.Contains(strings.Split(m.VFSOptions, ","), c)
			})
		}
		if err != nil {
			loc.missing[c] = err.Error()
		} else {
			loc.dirs[c] = dir
		}
	}
	return loc
}

func isV2(m *mountinfo.Info) bool { return m.FSType == "cgroup2" }

// folder finds a group in its hierarchy's mounts. In a container, a mount may show only a part.
func (h host) folder(group string, inHierarchy func(*mountinfo.Info) bool) (string, error) {
	for _, m := range slices.Backward(h.mounts) { // a later mount covers an earlier one
		rest := strings.TrimPrefix(group, m.Root)
		if !inHierarchy(m) || !within(group, m.Root) || slices.Contains(strings.Split(rest, "/"), "..") {
			continue
		}
		if dir := filepath.Join(m.Mountpoint, rest); exists(dir, "cgroup.procs") {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no mount shows the guest's cgroup %s", group)
}

// isRoot reports whether this is the machine's root, and not uid 0 of a user namespace that an
// ordinary user made, as the supervisor is.
func isRoot() bool {
	ids := strings.Fields(read("/proc/self", "uid_map"))
	return os.Geteuid() == 0 && (len(ids) != 3 || ids[1] == "0" || ids[2] != "1")
}
