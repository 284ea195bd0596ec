package lima

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// childAttributes keeps a child off the manager's terminal. Should the manager die, ssh ends with its pipes.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func totalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
