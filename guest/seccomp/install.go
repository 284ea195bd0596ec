//go:build linux

package seccomp

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Install sets no_new_privs and loads a program on the calling thread alone, which must be locked
// and never unlocked. It returns the descriptor of a [Listener], closed on exec. From here on, a
// call that the filter does not allow waits until another thread answers it.
func Install(program []byte) (listener int, err error) {
	count := len(program) / instructionSize
	if count == 0 || count > unix.BPF_MAXINSNS || len(program)%instructionSize != 0 {
		return -1, fmt.Errorf("install seccomp filter: %d bytes are not a program from Compile", len(program))
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, fmt.Errorf("set no_new_privs: %w", err)
	}
	header := unix.SockFprog{Len: uint16(count), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	load := func(flags uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flags, uintptr(unsafe.Pointer(&header)))
		return fd, errno
	}
	fd, errno := load(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL { // before Linux 5.19
		fd, errno = load(0)
	}
	switch errno {
	case 0:
		return int(fd), nil
	case unix.EBUSY:
		return -1, fmt.Errorf("install seccomp filter: %w: an outer sandbox holds the one listener that a process can have; run outside it", errno)
	}
	return -1, fmt.Errorf("install seccomp filter: %w; it needs Linux 5.5 or later with CONFIG_SECCOMP_FILTER", errno)
}

// NotifyClone3 returns a copy of a program in which clone3 goes to the listener, as a probe.
//
// It is for cgroup v2, where the filtered forking thread itself needs clone3 for CLONE_INTO_CGROUP.
// The listener must continue the call for that thread's id alone and deny it to all others. Go forks
// without releasing its P, so the answer needs a second P, and no stop of the world during the fork.
func NotifyClone3(program []byte) []byte {
	// All jumps are relative, so the program is unharmed by a prefix.
	var prefix []byte
	for _, in := range []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: numberWord},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, Jf: 1, K: unix.SYS_CLONE3},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
	} {
		prefix = appendInstruction(prefix, in)
	}
	return slices.Concat(prefix, program)
}
