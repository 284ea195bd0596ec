//go:build linux

package seccomp

import (
	"testing"

	"golang.org/x/sys/unix"
)

// PID 1 lets an exec that reaches it go on, so one that the filter denies must not reach it.
func TestGatedExecs(t *testing.T) {
	const held, refused = unix.SECCOMP_RET_USER_NOTIF, unix.SECCOMP_RET_ERRNO | int(unix.EPERM)
	const noExecveat = `{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"name": "execveat", "action": "SCMP_ACT_KILL"}]}`
	for _, a := range []arch{amd64(), arm64()} {
		for _, c := range []struct {
			level, docker string
			execveat      int
		}{{"minimal", "", held}, {"development", "", held}, {"custom", allowAll, held}, {"custom", noExecveat, refused}} {
			in := interpretGated(t, a, c.level, c.docker, true)
			if in.call("execve") != held || in.call("execveat") != c.execveat || in.call("read") != unix.SECCOMP_RET_ALLOW {
				t.Errorf("%s %+v: execve gives %#x and execveat %#x", a.name, c, in.call("execve"), in.call("execveat"))
			}
		}
	}
}
