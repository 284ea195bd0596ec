//go:build linux

package harness

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// ownCgroups lists the caller's v1 groups for cpu, memory and pids. It is empty on v2.
func ownCgroups() (dirs []string) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup"))
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		for _, controller := range []string{"cpu", "memory", "pids"} {
			if len(fields) != 3 || !slices.Contains(strings.Split(fields[1], ","), controller) {
				continue
			}
			for _, m := range slices.Backward(mounts) {
				rest, err := filepath.Rel(m.Root, fields[2])
				if err == nil && filepath.IsLocal(rest) && slices.Contains(strings.Split(m.VFSOptions, ","), controller) {
					dirs = append(dirs, filepath.Join(m.Mountpoint, rest))
					break
				}
			}
		}
	}
	return slices.Compact(dirs)
}

// makeCgroups gives the world groups of its own beneath the caller's. Root's
// worlds get them too, since they show exactly what a world leaves behind.
func (w *World) makeCgroups() error {
	name := ownName(randomWord())
	for _, parent := range ownCgroups() {
		dir := filepath.Join(parent, name)
		if err := os.Mkdir(dir, 0o755); errors.Is(err, os.ErrPermission) && os.Geteuid() != 0 {
			continue // nothing was delegated to the caller, so there is nothing to hand on
		} else if err != nil {
			return err
		}
		w.cgroups = append(w.cgroups, dir)
		for _, file := range []string{".", "tasks", "cgroup.procs"} {
			if err := os.Chown(filepath.Join(dir, file), w.UID, w.GID); err != nil {
				return err
			}
		}
		if w.undelegated {
			// The user can still enter the group, but cannot make any beneath it.
			if err := os.Chmod(dir, 0o555); err != nil {
				return err
			}
		}
	}
	return nil
}

// entrance is a shell script that enters the world's groups and becomes the
// command in its arguments. No thread of the test process ever moves.
func (w *World) entrance() string {
	var script strings.Builder
	for _, dir := range w.cgroups {
		script.WriteString("echo 0 >'" + strings.ReplaceAll(dir, "'", `'\''`) + "/tasks' && ")
	}
	return script.String() + "exec " + w.enter + `"$@"`
}

// groupsIn lists a group and all beneath it, children first.
func groupsIn(dir string) (dirs []string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, groupsIn(filepath.Join(dir, entry.Name()))...)
		}
	}
	return append(dirs, dir)
}

// removeGroups removes a group and all beneath it, unless they hold processes.
func removeGroups(dir string) (err error) {
	for _, group := range groupsIn(dir) {
		err = errors.Join(err, os.Remove(group))
	}
	return err
}

// sweepCgroups removes the empty groups of test runs that were killed.
func sweepCgroups() {
	for _, parent := range ownCgroups() {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if abandoned(entry.Name()) {
				_ = removeGroups(filepath.Join(parent, entry.Name()))
			}
		}
	}
}
