package secret

import (
	"os/exec"
	"syscall"
)

// ownGroup keeps a command from the manager's Ctrl-C.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
