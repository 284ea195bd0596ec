//go:build linux

package seccomp

import (
	"golang.org/x/sys/unix"
)

// closedCalls are denied at every level. Like clone3, openat2 keeps its arguments in memory, and
// io_uring would do the work of other calls without passing the filter.
const closedCalls = `
	setns chroot pivot_root
	mount umount2 mount_setattr move_mount open_tree open_tree_attr fsopen fsconfig fsmount fspick
	bpf userfaultfd io_uring_setup io_uring_enter io_uring_register
	keyctl add_key request_key
	kexec_load kexec_file_load init_module finit_module delete_module create_module query_module get_kernel_syms
	open_by_handle_at openat2`

const (
	namespaceFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
		unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET
	// Unlike clone, unshare has bits to spare for new namespaces, so the harmless ones are listed.
	unshareFlags = unix.CLONE_FILES | unix.CLONE_FS | unix.CLONE_SYSVSEM |
		unix.CLONE_THREAD | unix.CLONE_SIGHAND | unix.CLONE_VM
	// O_TMPFILE includes O_DIRECTORY, which creates nothing by itself.
	createFlags = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	setIDBits   = unix.S_ISUID | unix.S_ISGID
)

// wall returns the checks on a call's arguments that hold at every level.
// The one on RENAME_WHITEOUT is in newCall, since allowed renames go to the listener too.
func (g graph) wall(name string, allow, deny *node) *node {
	mode := func(arg uint32) *node { return g.anyBit(low(arg), setIDBits, deny, allow) }
	special := func(arg uint32) *node {
		return g.oneOf(low(arg).masked(unix.S_IFMT), []uint32{unix.S_IFCHR, unix.S_IFBLK}, deny, mode(arg))
	}
	switch name {
	case "clone":
		return g.anyBit(low(0), namespaceFlags, deny, allow)
	case "unshare":
		return g.anyBit(low(0), ^uint32(unshareFlags), deny, allow)
	case "seccomp":
		// The newest filter's listener is the one that is asked, and it could let a call continue.
		return g.anyBit(low(1), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, deny, allow)
	case "ioctl":
		return g.oneOf(low(1), []uint32{unix.TIOCSTI, unix.TIOCLINUX}, deny, allow)
	case "chmod", "fchmod", "creat":
		return mode(1)
	case "fchmodat", "fchmodat2":
		return mode(2)
	case "open":
		return g.anyBit(low(1), createFlags, mode(2), allow)
	case "openat":
		return g.anyBit(low(2), createFlags, mode(3), allow)
	case "mknod":
		return special(1)
	case "mknodat":
		return special(2)
	case "setrlimit":
		// PID 1 marks each run's processes with RLIMIT_LOCKS.
		return g.equal(low(0), unix.RLIMIT_LOCKS, deny, allow)
	case "prlimit64":
		set := g.equal(low(0), 0, g.equal(low(1), unix.RLIMIT_LOCKS, deny, allow), deny)
		// The new limit is a pointer, which is null only if both halves are.
		return g.equal(low(2), 0, g.equal(high(2), 0, allow, set), set)
	case "socket", "socketpair":
		route := g.equal(low(0), unix.AF_NETLINK, g.equal(low(2), unix.NETLINK_ROUTE, allow, deny), deny)
		return g.oneOf(low(0), []uint32{unix.AF_INET6, unix.AF_INET, unix.AF_UNIX}, allow, route)
	}
	return allow
}
