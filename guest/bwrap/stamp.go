//go:build linux

package bwrap

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Stamp describes what a start depends on besides c: which bwrap is found, what
// the host has mounted, and which folders the draft would lie on.
func Stamp(c Config) string {
	program, _ := find(c)
	stamp, _ := os.ReadFile("/proc/self/mountinfo")
	for _, path := range []string{program, c.Spec.Project, c.Spec.GitDir} {
		var st unix.Stat_t
		_ = unix.Lstat(path, &st)
		stamp = fmt.Appendln(stamp, path, st.Dev, st.Ino, st.Mode, st.Uid, st.Gid)
	}
	return string(stamp)
}
