//go:build linux

package seccomp

import (
	"slices"

	"golang.org/x/sys/unix"
)

// WithIdleChown returns a filter under which chown succeeds and does nothing. A sandbox
// has one user, and packages expect to give their files to others.
func WithIdleChown(filter []byte) []byte {
	a := native()
	var numbers []uint32
	for _, name := range []string{"chown", "lchown", "fchown", "fchownat"} {
		if number := slices.Index(a.calls, name); number >= 0 {
			numbers = append(numbers, uint32(number))
		}
	}
	const load, equal = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	n := uint8(len(numbers))
	program := appendInstruction(nil, unix.SockFilter{Code: load, K: archWord})
	program = appendInstruction(program, unix.SockFilter{Code: equal, K: a.audit, Jf: n + 3})
	program = appendInstruction(program, unix.SockFilter{Code: load, K: numberWord})
	for i, number := range numbers {
		program = appendInstruction(program, unix.SockFilter{Code: equal, K: number, Jt: n - uint8(i)})
	}
	program = appendInstruction(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: 1})
	program = appendInstruction(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO})
	return append(program, filter...)
}
