//go:build linux

package pid1

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
)

// chmodPlainly carries out a chmod that the filter held for its setuid or setgid bit,
// without that bit, since a package that has such a file could not be installed
// otherwise. It reports whether it has answered the call.
func chmodPlainly(listener seccomp.Listener, call seccomp.Call) bool {
	mode := call.Args[1]
	var target int
	var err error
	switch call.Name {
	case "fchmod":
		target, err = unix.Open("/proc/"+strconv.Itoa(call.Pid)+"/fd/"+strconv.Itoa(int(int32(call.Args[0]))), unix.O_PATH|unix.O_CLOEXEC, 0)
	case "chmod":
		target, err = openAs(call.Pid, unix.AT_FDCWD, uintptr(call.Args[0]), 0)
	case "fchmodat", "fchmodat2":
		var flags uint64
		if mode = call.Args[2]; call.Name == "fchmodat2" && call.Args[3]&unix.AT_SYMLINK_NOFOLLOW != 0 {
			flags = unix.O_NOFOLLOW
		}
		target, err = openAs(call.Pid, int(int32(call.Args[0])), uintptr(call.Args[1]), flags)
	default:
		return false
	}
	if err == nil {
		defer unix.Close(target)
		if listener.Valid(call) {
			err = unix.Chmod("/proc/self/fd/"+strconv.Itoa(target), uint32(mode)&0o1777)
		}
	}
	errno, _ := errors.AsType[unix.Errno](err)
	_ = listener.Return(call, errno)
	return true
}

// openAs opens a path in a process's memory as that process would, but never by way of PID 1's own descriptors.
func openAs(pid, dirFD int, address uintptr, flags uint64) (int, error) {
	p, err := resolve(pid, dirFD, address)
	if err != nil {
		return -1, err
	}
	defer unix.Close(p.dir)
	return unix.Openat2(p.dir, p.name, &unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS})
}
