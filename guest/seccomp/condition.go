//go:build linux

package seccomp

import (
	"fmt"
	"math"

	"golang.org/x/sys/unix"
)

func (c condition) check() error {
	if c.Index > 5 {
		return fmt.Errorf("args index is %d; use 0 to 5", c.Index)
	}
	switch keyword(c.Op) {
	case "SCMP_CMP_EQ", "SCMP_CMP_NE", "SCMP_CMP_LT", "SCMP_CMP_LE", "SCMP_CMP_GT", "SCMP_CMP_GE", "SCMP_CMP_MASKED_EQ":
		return nil
	}
	return fmt.Errorf("%q is not an op; use SCMP_CMP_ with EQ, NE, LT, LE, GT, GE or MASKED_EQ", c.Op)
}

// all leads to yes when every condition holds for the named call.
func (g graph) all(name string, conditions []condition, yes, no *node) *node {
	for _, c := range conditions {
		yes = g.holds(c, intArgs(name)>>c.Index&1 == 1, yes, no)
	}
	return yes
}

// holds compares an argument as an unsigned number of 64 bits or, for an int, of 32.
func (g graph) holds(c condition, isInt bool, yes, no *node) *node {
	jump, mask, value := uint16(unix.BPF_JEQ), uint64(math.MaxUint64), c.Value
	switch keyword(c.Op) {
	case "SCMP_CMP_MASKED_EQ":
		mask, value = c.Value, c.ValueTwo&c.Value
	case "SCMP_CMP_NE":
		yes, no = no, yes
	case "SCMP_CMP_GT":
		jump = unix.BPF_JGT
	case "SCMP_CMP_GE":
		jump = unix.BPF_JGE
	case "SCMP_CMP_LT":
		jump, yes, no = unix.BPF_JGE, no, yes
	case "SCMP_CMP_LE":
		jump, yes, no = unix.BPF_JGT, no, yes
	}
	lower := g.compare(low(c.Index).masked(uint32(mask)), jump, uint32(value), yes, no)
	upper, k := high(c.Index).masked(uint32(mask>>32)), uint32(value>>32)
	switch {
	case upper.mask == 0, isInt && (k == 0 || int64(value) == int64(int32(value))):
		return lower
	case isInt:
		return no // no int equals or exceeds this value
	case jump == unix.BPF_JEQ:
		return g.equal(upper, k, lower, no)
	}
	return g.compare(upper, unix.BPF_JGT, k, yes, g.equal(upper, k, lower, no))
}

// intArgs has a bit for each argument whose upper half the kernel ignores, for the calls that
// profiles put conditions on. Comparing all 64 bits would let a program step around a denial.
func intArgs(name string) uint {
	switch name {
	case "socket", "socketpair", "setsockopt", "getsockopt", "tgkill", "setpriority":
		return 0b111
	case "ioctl", "fcntl", "kill", "tkill", "prlimit64", "seccomp", "fchmod":
		return 0b11
	case "clone", "personality", "prctl", "arch_prctl", "setrlimit", "umask", "setuid", "setgid", "read", "write":
		return 0b1
	case "open":
		return 0b110
	case "openat":
		return 0b1101
	case "chmod", "creat", "mkdir", "futex":
		return 0b10
	case "fchmodat", "mkdirat":
		return 0b101
	case "madvise":
		return 0b100
	}
	return 0
}
