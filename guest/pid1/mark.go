//go:build linux

package pid1

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A run's processes are known by their RLIMIT_LOCKS, which the kernel no
// longer uses, children inherit and seccomp forbids them to set. Unlike a
// session it survives setsid, and unlike a cgroup it works on every machine.
const markBase = 1 << 30

func markNextRun(run int) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return err
	}
	limit.Cur = uint64(markBase + run)
	if err := unix.Setrlimit(unix.RLIMIT_LOCKS, &limit); err != nil {
		return fmt.Errorf("mark the run (the hard limit of `ulimit -x` must be unlimited): %w", err)
	}
	return nil
}

// runOf returns the run that started a process, or 0 if the process is gone.
func runOf(pid int) int {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil {
		return 0
	}
	return int(limit.Cur - markBase)
}

// RunOfProcess is runOf for the guest, which may lack the right to ask for another user's limits.
func RunOfProcess(pid int) int {
	limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
	_, line, _ := strings.Cut(string(limits), "\nMax file locks")
	soft, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	mark, _ := strconv.Atoi(soft)
	return max(mark-markBase, 0)
}
