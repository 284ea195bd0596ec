//go:build unix

package secret

import (
	"os/exec"
	"syscall"
)

// ownGroup keeps a command from the manager's terminal, and lets a timeout end its children too.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
