//go:build linux

package seccomp

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// x32Bit marks calls of the x32 ABI, which share amd64's audit number.
const x32Bit = 0x40000000

// An arch is the one calling convention that a filter allows.
type arch struct {
	name  string // as Go and Docker spell it
	audit uint32
	calls []string // by number; empty where a number is not assigned
}

func amd64() arch { return arch{"amd64", unix.AUDIT_ARCH_X86_64, amd64Names[:]} }
func arm64() arch { return arch{"arm64", unix.AUDIT_ARCH_AARCH64, arm64Names[:]} }

func native() arch {
	if runtime.GOARCH == "arm64" {
		return arm64()
	}
	return amd64()
}

// describe names a call. It is unknown when the convention is ours and the table lacks its number.
func (a arch) describe(audit uint32, number int32) (name string, unknown bool) {
	switch {
	case audit == unix.AUDIT_ARCH_I386:
		return fmt.Sprintf("i386 call %d", number), false
	case audit == unix.AUDIT_ARCH_ARM:
		return fmt.Sprintf("arm call %d", number), false
	case audit != a.audit:
		return fmt.Sprintf("architecture %#x call %d", audit, number), false
	case audit == unix.AUDIT_ARCH_X86_64 && number >= x32Bit:
		return fmt.Sprintf("x32 call %d", number-x32Bit), false
	case number < 0 || int(number) >= len(a.calls) || a.calls[number] == "":
		return fmt.Sprintf("syscall %d", number), true
	}
	return a.calls[number], false
}
