//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// programOf is "" for a process that has gone.
func programOf(pid int) string {
	cmdline, _ := os.ReadFile(procFile(pid, "cmdline"))
	program, _, _ := strings.Cut(string(cmdline), "\x00")
	_, name := filepath.Split(program)
	return name
}

// draftboxProcesses includes those of other homes, as they disturb just as much.
func draftboxProcesses() (pids []int) {
	for _, pid := range allProcesses() {
		if strings.HasPrefix(programOf(pid), "draftbox") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// processes lists the lab's manager and guest, which are known by their folders, and all that descends from them.
func (l *lab) processes() (pids []int) {
	children := map[int][]int{}
	for _, pid := range allProcesses() {
		if dir, _ := os.Readlink(procFile(pid, "cwd")); dir == l.home.State || dir == l.home.Guest() {
			pids = append(pids, pid)
		} else if parent, err := procNumber(procFile(pid, "status"), "PPid"); err == nil {
			children[int(parent)] = append(children[int(parent)], pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

// procNumber reads a line such as "Pss: 12 kB".
func procNumber(file, key string) (int64, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(content), "\n"+key+":")
	var number int64
	if _, err := fmt.Sscan(after, &number); err != nil {
		return 0, fmt.Errorf("%s has no %s: %w", file, key, err)
	}
	return number, nil
}

func procMiB(file, key string) (float64, error) {
	kibibytes, err := procNumber(file, key)
	return float64(kibibytes) / 1024, err
}

// processorTimes reads each process's own clock, since the ticks in /proc would round a thousand small times away.
func processorTimes(pids []int) map[int]time.Duration {
	const schedulerClock = 2
	times := map[int]time.Duration{}
	for _, pid := range pids {
		var spent unix.Timespec
		// The id is made as clock_getcpuclockid(3) makes it.
		if unix.ClockGettime(int32(^pid<<3|schedulerClock), &spent) == nil {
			times[pid] = time.Duration(spent.Nano())
		}
	}
	return times
}

func spentSince(before map[int]time.Duration, pids []int) (spent time.Duration) {
	for pid, now := range processorTimes(pids) {
		spent += now - before[pid]
	}
	return spent
}
