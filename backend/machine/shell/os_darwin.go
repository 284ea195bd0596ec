package shell

import "syscall"

// childAttributes keeps a child off the manager's terminal. Should the manager die, ssh ends with its pipes.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
