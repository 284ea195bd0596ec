//go:build unix

package program

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Detach frees a program of the caller's terminal and of its inherited
// descriptors, whose readers would otherwise wait for it to exit.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
