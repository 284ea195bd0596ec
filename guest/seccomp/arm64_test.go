//go:build linux

package seccomp

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// The numbers are those of the kernel's generic table, which has no rename, open or fork.
func TestCallsThatArm64Traps(t *testing.T) {
	for number, want := range map[int32]Call{
		38: {Name: "renameat", Rename: true}, 276: {Name: "renameat2", Rename: true},
		221: {Name: "execve", Exec: true}, 281: {Name: "execveat", Exec: true},
		40: {Name: "mount"}, 82: {Name: "fsync"}, 250: {Name: "syscall 250", Probe: true},
	} {
		if got := newCall(arm64(), &notification{arch: unix.AUDIT_ARCH_AARCH64, number: number}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := newCall(arm64(), &notification{arch: unix.AUDIT_ARCH_ARM, number: 38}); got.Rename {
		t.Errorf("a 32-bit call passes for %+v", got)
	}
}

// The levels are written with amd64's names, so a call of another name would be denied unseen.
func TestArm64HasNoCallOfItsOwn(t *testing.T) {
	for _, name := range arm64().calls {
		if name != "" && !slices.Contains(amd64().calls, name) {
			t.Errorf("no level can name %s", name)
		}
	}
}
