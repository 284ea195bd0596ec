package shell

import "syscall"

// childAttributes ends a child with the manager. What the child starts in turn, as Lima's host agent, lives on.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
