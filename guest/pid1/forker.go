//go:build linux

package pid1

import (
	"fmt"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
)

// forker is the one thread of PID 1 that lives inside the sandbox's seccomp
// filter and v1 cgroups, so that runs inherit both at no cost. It is never the
// main thread, by which the kernel charges memory and picks whom to kill.
type forker struct {
	jobs chan func()
	// cgroup is the v2 folder to clone into, or -1.
	cgroup int
	tid    int

	collector collector
}

func startForker(s Setup, cgroups []int) (*forker, seccomp.Listener, error) {
	f := &forker{jobs: make(chan func()), cgroup: -1}
	if s.CgroupV2 && len(cgroups) == 1 {
		f.cgroup, cgroups = cgroups[0], nil
		s.Filter = seccomp.NotifyClone3(s.Filter)
	}
	if s.BoundsTasks {
		s.Filter = seccomp.NotifyBirth(s.Filter)
	}
	if f.cgroup >= 0 || !s.Gate.IsZero() || s.BoundsTasks {
		f.collector.start()
	}
	defer closeAll(cgroups)
	var listener int
	ready := make(chan error)
	go func() {
		runtime.LockOSThread()
		f.tid = unix.Gettid()
		var err error
		listener, err = confineThread(s.Filter, cgroups)
		ready <- err
		for job := range f.jobs {
			job()
		}
	}()
	err := <-ready
	return f, seccomp.Listener(listener), err
}

func confineThread(filter []byte, tasksFiles []int) (listener int, err error) {
	for _, fd := range tasksFiles {
		// "0" moves only the writing thread, which spares a wait of 10 ms.
		if _, err := unix.Write(fd, []byte("0")); err != nil {
			return 0, fmt.Errorf("join the sandbox's cgroup: %w", err)
		}
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil); err != nil {
		return 0, err
	}
	return seccomp.Install(filter)
}

func (f *forker) forkExec(path string, argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	if f.cgroup >= 0 {
		attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = true, f.cgroup
	}
	f.collector.forking.Lock()
	defer f.collector.forking.Unlock()
	done := make(chan struct{})
	f.jobs <- func() {
		pid, err = syscall.ForkExec(path, argv, attr)
		close(done)
	}
	<-done
	return pid, err
}

// owns reports whether call is the forker's own way into a v2 cgroup, which no
// run may take: the flags of clone3 cannot be checked.
func (f *forker) owns(call seccomp.Call) bool { return call.Name == "clone3" && call.Pid == f.tid }
