//go:build linux

package supervisor

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// control lends the descriptor of c, if that is still open, and keeps its deadlines working.
func control(c syscall.Conn, use func(fd int)) {
	if raw, err := c.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// peerOf returns the process at a socket's other end. That is 0 if it is in another PID namespace.
func peerOf(conn *net.UnixConn) (pid int, ok bool) {
	control(conn, func(fd int) {
		if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			pid, ok = int(peer.Pid), true
		}
	})
	return pid, ok
}
