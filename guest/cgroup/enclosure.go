//go:build linux

package cgroup

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// containerLeaf holds a container's own processes on v2, once [Delegate] has moved them.
const containerLeaf = "draftbox-hold"

// noMemoryLimit is less than v1's spelling of none, which depends on the size of a page.
const noMemoryLimit = 1 << 62

// An Enclosure is the group of the container that the guest is in. Its limits are only ever read.
// It is plain data, so that it can pass to a process in another cgroup namespace.
type Enclosure struct {
	Version int
	// Dirs has the folder of each controller that a mount shows.
	Dirs map[string]string
}

// Enclosing finds the caller's [Enclosure].
func Enclosing() Enclosure {
	own := thisHost().container().locate()
	return Enclosure{own.version, own.dirs}
}

// ClaimInContainer is [Claim] beneath the caller's [Enclosure]. Nobody moves.
func ClaimInContainer(name string) Tree { return thisHost().container().claim(name, false, nil) }

// container is the host as it was before [Delegate].
func (h host) container() host {
	lines := strings.Split(h.membership, "\n")
	for i, line := range lines {
		if path, ok := strings.CutPrefix(line, "0::"); ok && filepath.Base(path) == containerLeaf {
			lines[i] = "0::" + filepath.Dir(path)
		}
	}
	h.membership = strings.Join(lines, "\n")
	return h
}

// Delegate lets a container's v2 group have limited children, by moving PID 1 to a leaf. Runtimes then
// start later commands there too. It does nothing unless the group is writable and holds PID 1 alone.
func Delegate() error { return thisHost().delegate() }

func (h host) delegate() error {
	own := h.locate()
	dir, found := own.dirs[memory]
	// Only the machine's top group has no type.
	if own.version != 2 || !found || !exists(dir, "cgroup.type") || !slices.Equal(listed(dir, "cgroup.procs"), []string{"1"}) ||
		unix.Access(dir+"/cgroup.subtree_control", unix.W_OK) != nil {
		return nil
	}
	leaf := dir + "/" + containerLeaf
	if err := adopt(leaf, func() error { return write(leaf, "cgroup.procs", "1") }); err != nil {
		return err
	}
	return handDown(dir)
}

// Own returns the CPU and memory limits that are set on the group itself.
func (e Enclosure) Own() Limits {
	return Limits{CPU: e.cpuOf(e.Dirs[cpu]), Memory: e.memoryOf(e.Dirs[memory])}
}

// Tightest is [Enclosure.Own], lowered to the limits of the groups above that can be seen.
func (e Enclosure) Tightest() (l Limits) {
	for _, dir := range lineage(e.Dirs[cpu]) {
		l.CPU = tighter(l.CPU, e.cpuOf(dir))
	}
	for _, dir := range lineage(e.Dirs[memory]) {
		l.Memory = tighter(l.Memory, e.memoryOf(dir))
	}
	return l
}

// KillsAll reports whether running out of memory kills every process in the group, and not just one.
func (e Enclosure) KillsAll() bool {
	dir, ok := e.Dirs[memory]
	return ok && read(dir, "memory.oom.group") == "1"
}

// Meter reads what all in the enclosure use.
func (e Enclosure) Meter() Meter { return &Group{version: e.Version, limited: maps.Clone(e.Dirs)} }

func lineage(dir string) (dirs []string) {
	for ; len(dir) > 1 && exists(dir, "cgroup.procs"); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// tighter takes 0 for no limit.
func tighter[T int64 | float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func (e Enclosure) cpuOf(dir string) float64 {
	if dir == "" {
		return 0
	}
	quota, period, _ := strings.Cut(read(dir, limitFile(e.Version, cpu)), " ")
	if e.Version == 1 {
		period = read(dir, "cpu.cfs_period_us")
	}
	q, _ := strconv.ParseInt(quota, 10, 64)
	p, _ := strconv.ParseInt(period, 10, 64)
	if q <= 0 || p <= 0 {
		return 0
	}
	return float64(q) / float64(p)
}

func (e Enclosure) memoryOf(dir string) int64 {
	if dir == "" {
		return 0
	}
	bytes, _ := strconv.ParseInt(read(dir, limitFile(e.Version, memory)), 10, 64)
	if bytes < 0 || bytes >= noMemoryLimit {
		return 0
	}
	return bytes
}
