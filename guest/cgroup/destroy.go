//go:build linux

package cgroup

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	destroyTimeout = 2 * time.Second
	// v1 has no event for a group that empties, so removal is retried, at pauses that double.
	firstPause = 100 * time.Microsecond
	lastPause  = 20 * time.Millisecond
)

// destroyGroup removes a group and those beneath it, killing whatever keeps them busy.
func destroyGroup(dir string) error {
	deadline := time.Now().Add(destroyTimeout)
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		err := sweep(dir)
		if !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

// sweep makes one attempt. For a sandbox that has already ended, that is only rmdir.
func sweep(dir string) error {
	if err := removeGroup(dir); !errors.Is(err, unix.EBUSY) {
		return err
	}
	for _, child := range children(dir) {
		_ = sweep(child) // a child that stays keeps dir busy
	}
	err := removeGroup(dir)
	if errors.Is(err, unix.EBUSY) && write(dir, "cgroup.kill", "1") != nil { // v2, from Linux 5.14
		killEach(dir)
	}
	return err
}

// killEach kills a group's processes. Each is pinned by a handle and then looked for again, so that
// the signal cannot reach a stranger who was given a dead one's pid.
func killEach(dir string) {
	const batch = 256 // bounds the descriptors held
	for members := range slices.Chunk(listed(dir, "cgroup.procs"), batch) {
		pinned := map[string]*os.Process{}
		for _, member := range members {
			// A process in another PID namespace is listed as 0.
			if pid, _ := strconv.Atoi(member); pid > 0 && pid != os.Getpid() && pinned[member] == nil {
				if p, err := os.FindProcess(pid); err == nil {
					pinned[member] = p
				}
			}
		}
		for _, member := range listed(dir, "cgroup.procs") {
			if p := pinned[member]; p != nil {
				_ = p.Kill() // a survivor keeps the group busy, which is reported
			}
		}
		for _, p := range pinned {
			_ = p.Release()
		}
	}
}
