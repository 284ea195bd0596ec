//go:build linux

// Package pulse tells whether any process of a tree has run since some moment.
// A process can write, listen or fork only by running, so a sandbox in which
// none has needs no looking at. It reads each one's CPU clock, which takes a
// microsecond, wakes nobody and needs no cgroup.
package pulse

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxThreads bounds the cost of taking a pulse. A larger tree always counts as running.
const maxThreads = 256

type clock struct {
	pid  int
	used int64
}

// A Pulse is the CPU time of each process at one moment. A nil one is never flat.
type Pulse struct{ clocks []clock }

// ownProc is false where /proc shows another namespace, whose numbers mean other processes.
var ownProc = sync.OnceValue(func() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
})

// Take reads the descendants of root, less the first generations of them. It
// does not see what those start later. It returns nil if any is running, or if it cannot tell.
func Take(root, generations int) *Pulse {
	// Twice, since an orphan can pass to a process that has been listed already.
	var passes [2]walk
	for i := range passes {
		if !ownProc() || !passes[i].descend(root, generations) {
			return nil
		}
	}
	if !slices.Equal(passes[0].clocks, passes[1].clocks) {
		return nil
	}
	return &Pulse{passes[0].clocks}
}

// Flat reports whether none of the processes has run or ended since. The kernel
// may take a timer tick to count one that has just begun to run.
func (p *Pulse) Flat() bool {
	if p == nil {
		return false
	}
	for _, c := range p.clocks {
		if now, ok := read(c.pid); !ok || now != c {
			return false
		}
	}
	return true
}

func read(pid int) (clock, bool) {
	// The id that clock_getcpuclockid(3) gives.
	const scheduled = 2
	var used unix.Timespec
	// Raw, since it never blocks.
	_, _, errno := unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(^pid<<3|scheduled), uintptr(unsafe.Pointer(&used)), 0)
	return clock{pid, used.Nano()}, errno == 0
}

type walk struct {
	clocks  []clock
	threads int
}

// descend reads a clock before the children, so that a fork in between shows.
func (w *walk) descend(pid, skip int) bool {
	if skip < 0 {
		c, ok := read(pid)
		if !ok {
			return false
		}
		w.clocks = append(w.clocks, c)
	}
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, err := os.ReadDir(dir)
	if w.threads += len(threads); err != nil || w.threads > maxThreads {
		return false
	}
	for _, thread := range threads {
		children, err := os.ReadFile(dir + thread.Name() + "/children")
		if err != nil {
			return false
		}
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err != nil || !w.descend(pid, skip-1) {
				return false
			}
		}
	}
	return true
}
