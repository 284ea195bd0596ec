// Package api holds the requests, responses, events and errors of the /v1 API.
// It imports only the standard library, so that the thin client starts fast.
package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Code names a kind of failure. Codes are stable: programs may switch on them.
type Code string

// The codes that the manager itself raises. A machine adds its own, such as
// "bwrap_missing".
const (
	CodeInvalidRequest  Code = "invalid_request"
	CodeInvalidProfile  Code = "invalid_profile"
	CodeInvalidProject  Code = "invalid_project"
	CodeInvalidMount    Code = "invalid_mount"
	CodeUntrusted       Code = "untrusted_profile"
	CodeUnsupported     Code = "unsupported"
	CodeUnauthorized    Code = "unauthorized"
	CodeForbidden       Code = "forbidden"
	CodePolicy          Code = "denied_by_policy"
	CodeNotFound        Code = "not_found"
	CodeNameTaken       Code = "name_taken"
	CodeWrongState      Code = "wrong_state"
	CodeUnapplied       Code = "unapplied_changes"
	CodeConflict        Code = "conflict"
	CodeVersionMismatch Code = "version_mismatch"
	CodeKeyReused       Code = "idempotency_key_reused"
	CodeTooLarge        Code = "too_large"
	CodeRateLimited     Code = "rate_limited"
	CodeQueueFull       Code = "queue_full"
	CodeOverloaded      Code = "overloaded"
	CodeDiskCap         Code = "disk_cap"
	CodeDiskFull        Code = "disk_full"
	CodeNewerData       Code = "newer_data"
	CodeUnavailable     Code = "unavailable"
	CodeInternal        Code = "internal"
)

var statuses = map[Code]int{
	CodeInvalidRequest:     http.StatusBadRequest,
	CodeUnauthorized:       http.StatusUnauthorized,
	CodeForbidden:          http.StatusForbidden,
	CodePolicy:             http.StatusForbidden,
	CodeNotFound:           http.StatusNotFound,
	CodeNameTaken:          http.StatusConflict,
	CodeWrongState:         http.StatusConflict,
	CodeUnapplied:          http.StatusConflict,
	CodeConflict:           http.StatusConflict,
	CodeMachineOff:         http.StatusConflict,
	CodeVersionMismatch:    http.StatusPreconditionFailed,
	CodeTooLarge:           http.StatusRequestEntityTooLarge,
	CodeRateLimited:        http.StatusTooManyRequests,
	CodeOverloaded:         http.StatusTooManyRequests,
	CodeKeyNeeded:          http.StatusConflict,
	CodeQueueFull:          http.StatusConflict,
	CodeMachineUnreachable: http.StatusServiceUnavailable,
	CodeUnavailable:        http.StatusServiceUnavailable,
	CodeInternal:           http.StatusInternalServerError,
}

// Error is an RFC 9457 problem with a stable code and a hint.
type Error struct {
	Status int    `json:"status" doc:"The HTTP status."`
	Title  string `json:"title" doc:"The HTTP status in words."`
	Code   Code   `json:"code" doc:"A stable name for this kind of failure."`
	Detail string `json:"detail" doc:"The cause."`
	Hint   string `json:"hint" doc:"The fix."`
}

// Errorf returns an error whose message names the cause. Add the fix with
// [Error.Hintf].
func Errorf(code Code, format string, args ...any) *Error {
	status, ok := statuses[code]
	if !ok {
		status = http.StatusUnprocessableEntity
	}
	return &Error{Status: status, Title: http.StatusText(status), Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Hintf sets the hint and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Detail }

// GetStatus returns the HTTP status.
func (e *Error) GetStatus() int { return e.Status }

// GetHeaders returns the headers that the error is served with.
func (e *Error) GetHeaders() http.Header {
	if e.Code == CodeOverloaded {
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

// ContentType returns the media type that errors are served with.
func (e *Error) ContentType(string) string { return "application/problem+json" }

// IsCode reports whether err is an [Error] with that code.
func IsCode(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
