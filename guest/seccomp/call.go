//go:build linux

package seccomp

import (
	"golang.org/x/sys/unix"
)

// A Call is a system call that waits for the listener's answer.
type Call struct {
	ID   uint64
	Pid  int // the calling thread, in the listener's PID namespace
	Args [6]uint64
	// Name is like "mount", or "syscall 999" for an unknown number, or "i386 call 5".
	Name string
	// Rename marks a rename that is allowed.
	Rename bool
	// Exec marks an exec, which is allowed if the filter is gated. Every other call is a denial.
	Exec bool
	// Probe marks a call that programs try and then do without, so its denial is no news.
	Probe bool
}

func newCall(a arch, n *notification) Call {
	name, unknown := a.describe(n.arch, n.number)
	c := Call{ID: n.id, Pid: int(n.pid), Args: n.args, Name: name, Exec: isExec(name)}
	if isRename(name) {
		// A whiteout is a character device, which the draft would read as a deletion.
		_, _, _, _, flags := c.RenameArgs()
		c.Rename = flags&unix.RENAME_WHITEOUT == 0
	}
	c.Probe = unknown || c.hasFallback()
	return c
}

func (c Call) hasFallback() bool {
	switch c.Name {
	case "io_uring_setup", "io_uring_enter", "io_uring_register", "openat2", "clone3",
		"statmount", "listmount", "listns", "lsm_get_self_attr", "lsm_list_modules":
		return true
	case "get_mempolicy", "set_mempolicy", "mbind", "pkey_alloc", "io_setup", "name_to_handle_at",
		"cachestat", "file_getattr", "landlock_create_ruleset":
		return true // denied at the minimal level
	case "statx", "faccessat2", "close_range", "copy_file_range", "epoll_pwait2", "pidfd_open", "rseq",
		"rseq_slice_yield", "membarrier", "mseal", "map_shadow_stack", "futex_waitv",
		"getxattrat", "setxattrat", "listxattrat", "removexattrat":
		return true // denied by custom profiles that are older than the C library
	case "fchmodat2":
		return c.Args[2]&setIDBits == 0 // likewise, unless it met the wall
	}
	return false
}

// ExecArgs returns the arguments of execve or execveat in the form of the last.
func (c Call) ExecArgs() (dir int, path, argv uintptr) {
	if c.Name == "execve" {
		return unix.AT_FDCWD, uintptr(c.Args[0]), uintptr(c.Args[1])
	}
	return int(int32(c.Args[0])), uintptr(c.Args[1]), uintptr(c.Args[2])
}

// RenameArgs returns the arguments of rename, renameat or renameat2 in the form of the last.
// The paths are addresses in the caller's memory.
func (c Call) RenameArgs() (oldDir int, oldPath uintptr, newDir int, newPath uintptr, flags uint) {
	if c.Name == "rename" {
		return unix.AT_FDCWD, uintptr(c.Args[0]), unix.AT_FDCWD, uintptr(c.Args[1]), 0
	}
	if c.Name == "renameat2" {
		flags = uint(uint32(c.Args[4]))
	}
	return int(int32(c.Args[0])), uintptr(c.Args[1]), int(int32(c.Args[2])), uintptr(c.Args[3]), flags
}
