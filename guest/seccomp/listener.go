//go:build linux

package seccomp

import (
	"fmt"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Listener is the descriptor from [Install]. Use it from threads without the filter; several may
// at once. Answering a call whose thread is gone is not an error.
type Listener int

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	pid    uint32
	_      uint32
	number int32
	arch   uint32
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	error int32
	flags uint32
}

// Receive waits for the next call. Once no thread has the filter any more, it returns [io.EOF] on
// kernels that tell, and waits forever on older ones.
func (l Listener) Receive() (Call, error) {
	for {
		var n notification // the kernel wants it zeroed
		switch errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)); errno {
		case 0:
			return newCall(native(), &n), nil
		case unix.ENOENT: // the caller was interrupted, or there will never be another
			if l.hungUp() {
				return Call{}, io.EOF
			}
		default:
			return Call{}, fmt.Errorf("receive from the seccomp listener: %w", errno)
		}
	}
}

// Valid reports whether c still waits. Ask after opening or reading anything by c.Pid, which may
// have passed to another process.
func (l Listener) Valid(c Call) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&c.ID)) == 0
}

// Continue lets the kernel carry c out. Continuing a denial would open a wall.
func (l Listener) Continue(c Call) error {
	return l.send(c, response{id: c.ID, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

// Return ends c without carrying it out. It fails with errno, or succeeds if that is 0.
func (l Listener) Return(c Call, errno unix.Errno) error {
	return l.send(c, response{id: c.ID, error: -int32(errno)})
}

// Deny fails c with the error that programs cope with best.
func (l Listener) Deny(c Call) error {
	switch {
	case c.Probe:
		return l.Return(c, unix.ENOSYS)
	case c.Name == "socket" || c.Name == "socketpair":
		return l.Return(c, unix.EAFNOSUPPORT)
	}
	return l.Return(c, unix.EPERM)
}

func (l Listener) send(c Call, r response) error {
	if errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)); errno != 0 && errno != unix.ENOENT {
		return fmt.Errorf("answer %s: %w", c.Name, errno)
	}
	return nil
}

func (l Listener) hungUp() bool {
	fds := []unix.PollFd{{Fd: int32(l)}}
	_, err := unix.Poll(fds, 0)
	return err == nil && fds[0].Revents&unix.POLLHUP != 0
}

func (l Listener) ioctl(request uintptr, arg unsafe.Pointer) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(arg)); errno != unix.EINTR {
			return errno
		}
	}
}
