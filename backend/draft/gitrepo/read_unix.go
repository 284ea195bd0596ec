//go:build unix

package gitrepo

import "syscall"

// readFlags keep an open from waiting if the file has just become a FIFO.
const readFlags = syscall.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY
