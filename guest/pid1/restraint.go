//go:build linux

package pid1

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
)

// restraint stands in for cgroups in a pod, where PID 1 and the runs share one.
type restraint struct {
	// score is PID 1's own oom_score_adj, and usual is what that holds between forks.
	score *os.File
	usual []byte
	// tasks is the RLIMIT_NPROC of the latest run, or 0.
	tasks atomic.Uint64
}

// openScore must come before the first run: only a dumpable process owns its files in /proc.
func (r *restraint) openScore() (err error) {
	const path = "/proc/self/oom_score_adj"
	if err = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err == nil {
		r.score, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err == nil {
		r.usual, err = os.ReadFile(path)
	}
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)); err != nil {
		return fmt.Errorf("put runs first in line for lack of memory: %w", err)
	}
	return nil
}

// prepare makes the next fork the kernel's first choice when memory runs out, and bounds its tasks.
//
// RLIMIT_NPROC counts all tasks of the sandbox's user namespace against the limit of the one that
// forks. PID 1 has none, so it can always make a thread. The child waits in a call to be given its own.
func (r *restraint) prepare(c *Command, attr *syscall.ProcAttr) (done func(), _ error) {
	if c.MaxTasks > 0 {
		if countTasks() >= c.MaxTasks {
			return nil, unix.EAGAIN
		}
		r.tasks.Store(uint64(c.MaxTasks + readStat(1).number(statThreads)))
		attr.Sys.Unshareflags = seccomp.BirthFlag
	}
	if r.score == nil {
		return func() {}, nil
	}
	_, err := r.score.WriteString("1000")
	return func() { _, _ = r.score.Write(r.usual) }, err
}

// bound answers the call in which a child waits. It can only lower the limit of a run that makes the same call.
func (r *restraint) bound(listener seccomp.Listener, call seccomp.Call) {
	var limit unix.Rlimit
	err := unix.Prlimit(call.Pid, unix.RLIMIT_NPROC, nil, &limit)
	if tasks := r.tasks.Load(); err == nil && tasks > 0 {
		err = unix.Prlimit(call.Pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: min(limit.Cur, tasks), Max: min(limit.Max, tasks)}, nil)
	}
	if err != nil {
		_ = listener.Deny(call)
		return
	}
	_ = listener.Continue(call)
}

func countTasks() (n int) {
	for _, pid := range processes(AllRuns) {
		n += readStat(pid).number(statThreads)
	}
	return n
}
