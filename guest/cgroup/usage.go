//go:build linux

package cgroup

import (
	"strconv"
	"time"
)

// A Meter reads what a group uses, as a [Group] does.
type Meter interface {
	Memory() (int64, bool)
	Throttled() time.Duration
	OOMKills() int64
}

// Memory returns what the runs hold, less the cached files that the kernel can
// simply drop. It reports false where memory is not limited.
func (g *Group) Memory() (int64, bool) {
	dir, ok := g.limited[memory]
	if !ok {
		return 0, false
	}
	file := "memory.current"
	if g.version == 1 {
		file = "memory.usage_in_bytes"
	}
	used, err := strconv.ParseInt(read(dir, file), 10, 64)
	return max(used-counter(dir, "memory.stat", "inactive_file")-counter(dir, "memory.stat", "active_file"), 0), err == nil
}

// Throttled returns how long the CPU limit has held the runs back.
func (g *Group) Throttled() time.Duration {
	dir, ok := g.limited[cpu]
	switch {
	case !ok:
		return 0
	case g.version == 1:
		return time.Duration(counter(dir, "cpu.stat", "throttled_time"))
	}
	return time.Duration(counter(dir, "cpu.stat", "throttled_usec")) * time.Microsecond
}
