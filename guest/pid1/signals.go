//go:build linux

package pid1

import (
	"fmt"
	"reflect"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigaction is the kernel's, on amd64 and arm64.
type sigaction struct{ handler, flags, restorer, mask uintptr }

const (
	sigDefault = 0
	sigIgnore  = 1
)

func swapAction(signal unix.Signal, action *sigaction) (old sigaction, _ error) {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(&old)), 8, 0, 0)
	if errno != 0 {
		return old, fmt.Errorf("set the action of signal %d: %w", signal, errno)
	}
	return old, nil
}

// shrug compiles to one return instruction, so the kernel can call it as a handler.
func shrug() {}

// deafen keeps every signal from ending PID 1, and lets runs start with none ignored.
//
// Go's handlers would exit. The default action will not do either: up to Linux
// 6.12 at least, it kills even PID 1 if the thread that is aimed at has the signal blocked.
func deafen() error {
	// Go needs this one to preempt, and its action has the right stack and way back.
	shrugging, err := swapAction(unix.SIGURG, nil)
	shrugging.handler = reflect.ValueOf(shrug).Pointer()
	for signal := unix.Signal(1); signal <= 64 && err == nil; signal++ {
		switch signal {
		case unix.SIGKILL, unix.SIGSTOP, unix.SIGURG:
		case unix.SIGCHLD, unix.SIGCONT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU:
			_, err = swapAction(signal, &sigaction{handler: sigDefault})
		default:
			// Go resets in a child each signal that it believes it handles. For the others, exec resets only a handler.
			var old sigaction
			if old, err = swapAction(signal, &sigaction{handler: sigIgnore}); err == nil && old.handler <= sigIgnore {
				_, err = swapAction(signal, &shrugging)
			}
		}
	}
	return err
}
