package wire

import (
	"errors"
	"fmt"
	"syscall"
)

// Codes that the manager acts on. It passes all others on to the user.
const (
	CodeNotFound   = "not_found"
	CodeNotRunning = "wrong_state"
	CodeFailed     = "machine_failed"
)

// Error is a refusal or a failure of the guest, as opposed to a broken stream.
type Error struct {
	Code    string
	Message string
	Hint    string
}

// Errorf returns an error whose message names the cause.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Hintf sets the hint, which names the fix, and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// AsError gives any error a code and a hint.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return Errorf("disk_full", "%v", err).Hintf("Free some space on the machine's disk, and try again.")
	}
	return Errorf(CodeFailed, "%v", err).Hintf("Run `draftbox doctor` to check this machine.")
}
