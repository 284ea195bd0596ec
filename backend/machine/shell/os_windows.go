package shell

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// childAttributes gives a child, and what it starts, a console that has no window. Should the manager die, ssh ends with its pipes.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{HideWindow: true, CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// EndWhole does nothing here, where a ProxyCommand is left to end with its pipes.
func EndWhole(*exec.Cmd) {}
