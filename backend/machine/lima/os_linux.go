package lima

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// childAttributes ends a child with the manager. What the child starts in turn, as Lima's host agent, lives on.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

func totalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit)
}
