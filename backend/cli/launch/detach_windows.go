package launch

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach frees a program of the caller's console.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
