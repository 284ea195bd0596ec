//go:build linux

package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// BirthFlag is for unshare, where it does nothing to a process that has just been forked.
const BirthFlag = unix.CLONE_SYSVSEM

// NotifyBirth returns a copy of a program in which unshare with [BirthFlag] alone goes to the listener.
// Go can make that call between fork and exec, so that the listener gets to set the child's limits.
// As with [NotifyClone3], the fork waits for the answer.
func NotifyBirth(program []byte) []byte {
	const load, equal = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	var prefix []byte
	for _, in := range []unix.SockFilter{
		{Code: load, K: numberWord},
		{Code: equal, Jf: 3, K: unix.SYS_UNSHARE},
		{Code: load, K: argsWord},
		{Code: equal, Jf: 1, K: BirthFlag},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
	} {
		prefix = appendInstruction(prefix, in)
	}
	return slices.Concat(prefix, program)
}

// IsBirth reports whether c is the call of [NotifyBirth], which is harmless to continue.
func (c Call) IsBirth() bool { return c.Name == "unshare" && c.Args[0] == BirthFlag }
