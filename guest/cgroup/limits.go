//go:build linux

package cgroup

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"golang.org/x/sys/unix"
)

// Limits bound all the runs of a sandbox together. Zero means no limit.
type Limits struct {
	CPU    float64 // in processors, 0.01 at least
	Memory int64   // in bytes, swap included
	Pids   int     // processes and threads
}

const (
	cpuPeriod = 100_000 // microseconds; what a new group has
	minCPU    = 0.01    // the kernel's least quota is a millisecond
	// The kernel refuses numbers past these, which no machine could reach anyway.
	maxCPU  = 1 << 20
	maxPids = 1 << 22
)

func (l Limits) check() error {
	switch {
	case l.CPU != 0 && l.CPU < minCPU, math.IsNaN(l.CPU), math.IsInf(l.CPU, 0):
		return fmt.Errorf("the CPU limit is %v; use %v or more, or 0 for none", l.CPU, minCPU)
	case l.Memory < 0:
		return fmt.Errorf("the memory limit is %d; use a number of bytes, or 0 for none", l.Memory)
	case l.Pids < 0:
		return fmt.Errorf("the process limit is %d; use 1 or more, or 0 for none", l.Pids)
	}
	return nil
}

func limitFile(version int, controller string) string {
	switch {
	case version == 1 && controller == cpu:
		return "cpu.cfs_quota_us"
	case version == 1 && controller == memory:
		return "memory.limit_in_bytes"
	}
	return controller + ".max"
}

// Set replaces all the limits of a live group. A memory limit below what the runs hold is refused
// on v1, with nothing else changed; on v2 the kernel kills until they fit.
func (g *Group) Set(l Limits) error {
	if err := l.check(); err != nil {
		return err
	}
	return g.apply(l, false)
}

// apply writes the limits. A fresh group has none, so it needs no write to lift one.
func (g *Group) apply(l Limits, fresh bool) error {
	if dir, ok := g.limited[memory]; ok && (l.Memory > 0 || !fresh) {
		if err := g.setMemory(dir, l.Memory); err != nil {
			return err
		}
	}
	if dir, ok := g.limited[cpu]; ok && (l.CPU > 0 || !fresh) {
		if err := g.setCPU(dir, int64(math.Round(min(l.CPU, maxCPU)*cpuPeriod))); err != nil {
			return err
		}
	}
	if dir, ok := g.limited[pids]; ok && (l.Pids > 0 || !fresh) {
		value := "max"
		if l.Pids > 0 && l.Pids < maxPids {
			value = strconv.Itoa(l.Pids + g.forkingThreads())
		}
		return write(dir, limitFile(g.version, pids), value)
	}
	return nil
}

func (g *Group) setCPU(dir string, quota int64) error {
	file := limitFile(g.version, cpu)
	if g.version == 2 {
		return write(dir, file, g.format(quota)+" "+strconv.Itoa(cpuPeriod))
	}
	err := write(dir, file, g.format(quota))
	if errors.Is(err, unix.EINVAL) {
		// v1 refuses a quota above an ancestor's. That one is the stricter, and holds without ours.
		return write(dir, file, g.format(0))
	}
	return err
}

func (g *Group) setMemory(dir string, bytes int64) error {
	value := g.format(bytes)
	setLimit := func() error { return write(dir, limitFile(g.version, memory), value) }
	if g.version == 2 {
		swap := "0"
		if bytes == 0 {
			swap = "max"
		}
		// Swap first, or a lower limit would push memory out to it.
		if err := unlessAbsent(write(dir, "memory.swap.max", swap)); err != nil {
			return err
		}
		return setLimit()
	}
	setTotal := func() error {
		err := write(dir, "memory.memsw.limit_in_bytes", value)
		if errors.Is(err, unix.ENOENT) {
			// Swap is not counted on this kernel, so keep the group from using it.
			return write(dir, "memory.swappiness", "0")
		}
		return err
	}
	// Memory may never exceed memory plus swap, so a limit that rises must follow the total.
	err := setLimit()
	if errors.Is(err, unix.EINVAL) {
		if err = setTotal(); err == nil {
			err = setLimit()
		}
	} else if err == nil {
		if err = setTotal(); errors.Is(err, unix.EBUSY) {
			// The excess went to swap. The total still has the old limit, to go back to.
			value = read(dir, "memory.memsw.limit_in_bytes")
			err = errors.Join(err, setLimit())
		}
	}
	if errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("the sandbox holds more than %d bytes of memory; end some runs or choose a higher limit: %w", bytes, err)
	}
	return err
}

// format spells a CPU or memory limit, where 0 is none.
func (g *Group) format(n int64) string {
	switch {
	case n > 0:
		return strconv.FormatInt(n, 10)
	case g.version == 1:
		return "-1"
	}
	return "max"
}
