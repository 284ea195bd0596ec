//go:build unix

package shell

import (
	"os/exec"
	"syscall"
)

// EndWhole has the end of a [Command]'s context also kill what it started, such as a ProxyCommand.
func EndWhole(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		// The group's id is the child's, and is not given out again while that exists.
		if err := cmd.Process.Signal(syscall.Signal(0)); err != nil {
			return err
		}
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}
