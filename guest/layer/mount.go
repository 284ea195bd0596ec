//go:build linux

package layer

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The attributes of a mount in a sandbox.
const (
	Writable = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	ReadOnly = Writable | unix.MOUNT_ATTR_RDONLY
	// Device can be read and written, while its owner and mode cannot be changed.
	Device = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NOEXEC | unix.MOUNT_ATTR_RDONLY
)

// Bind returns a detached copy of the mounts at and beneath source. With an
// idmap, its files change owners as that says.
func Bind(source *os.File, attributes int, idmap *os.File) (*os.File, error) {
	fd, err := unix.OpenTree(FD(source), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if err != nil {
		return nil, fmt.Errorf("bind %s: %w", source.Name(), err)
	}
	attr := unix.MountAttr{Attr_set: uint64(attributes), Propagation: unix.MS_PRIVATE}
	if idmap != nil {
		attr.Attr_set |= unix.MOUNT_ATTR_IDMAP
		attr.Userns_fd = uint64(idmap.Fd())
	}
	if err := unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr); err != nil {
		_ = unix.Close(fd)
		return nil, fmt.Errorf("bind %s: %w", source.Name(), err)
	}
	return os.NewFile(uintptr(fd), source.Name()), nil
}

// Attach puts a detached mount on target.
func Attach(mount, target *os.File) error {
	if err := unix.MoveMount(FD(mount), "", FD(target), "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH); err != nil {
		return fmt.Errorf("mount on %s: %w", target.Name(), err)
	}
	return nil
}

// Seal makes one mount read-only, and leaves those on it as they are.
func Seal(mount *os.File) error {
	// A fork on another thread holds copies of the files just written, until it execs.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		err := unix.MountSetattr(FD(mount), "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		if !errors.Is(err, unix.EBUSY) || time.Now().After(deadline) {
			return os.NewSyscallError("mount_setattr", err)
		}
	}
}

// Tmpfs returns a detached tmpfs.
func Tmpfs(options ...string) (*os.File, error) { return newMount("tmpfs", Writable, options) }

// Terminals returns a detached devpts that shares no terminal with the host.
func Terminals() (*os.File, error) {
	return newMount("devpts", Device&^unix.MOUNT_ATTR_RDONLY, []string{"ptmxmode=666", "mode=620", "max=512"})
}

// Overlay returns a detached overlay of lowers, topmost first. It is read-only
// without upper and work.
func Overlay(lowers []*os.File, upper, work *os.File, attributes int) (*os.File, error) {
	// By descriptor, so that no path needs quoting or can be swapped meanwhile.
	path := func(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(FD(f)) }
	var paths []string
	for _, lower := range lowers {
		paths = append(paths, path(lower))
	}
	options := []string{"lowerdir=" + strings.Join(paths, ":"), "userxattr", "index=off"}
	if upper != nil {
		// Without volatile, unmounting syncs the whole file system.
		options = append(options, "upperdir="+path(upper), "workdir="+path(work), "volatile")
	}
	// With this capability an overlay ties each copy to its original by a file
	// handle. A moved or linked copy then vanishes when the original shows again.
	restore, err := dropCapability(unix.CAP_DAC_READ_SEARCH)
	if err != nil {
		return nil, err
	}
	mount, err := newMount("overlay", attributes, options)
	return mount, errors.Join(err, restore())
}

// OpenAll opens folders for an overlay to lie on.
func OpenAll(folders []string) (opened []*os.File, _ error) {
	for _, folder := range folders {
		dir, err := Open(unix.AT_FDCWD, folder, unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			CloseAll(opened)
			return nil, err
		}
		opened = append(opened, dir)
	}
	return opened, nil
}

// CloseAll undoes [OpenAll].
func CloseAll(opened []*os.File) {
	for _, dir := range opened {
		_ = dir.Close()
	}
}

// Merged opens what a stack of folders shows, topmost first, for reading.
func Merged(folders []string) (merged *os.File, err error) {
	if len(folders) == 1 {
		return openDir(unix.AT_FDCWD, folders[0])
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		// Never unlocked: a mount takes a mount namespace that the guest owns. It outlives that.
		runtime.LockOSThread()
		if err = unix.Unshare(unix.CLONE_NEWNS); err != nil {
			return
		}
		var lowers []*os.File
		if lowers, err = OpenAll(folders); err == nil {
			defer CloseAll(lowers)
			merged, err = Overlay(lowers, nil, nil, ReadOnly)
		}
	}()
	<-done
	return merged, err
}

// dropCapability takes one of the first 32 capabilities from the calling
// goroutine, until that calls restore.
func dropCapability(capability uint) (restore func() error, _ error) {
	runtime.LockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var had [2]unix.CapUserData
	err := unix.Capget(&header, &had[0])
	if fewer := had; err == nil {
		fewer[0].Effective &^= 1 << capability
		err = unix.Capset(&header, &fewer[0])
	}
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("drop a capability: %w", err)
	}
	return func() error {
		defer runtime.UnlockOSThread()
		return unix.Capset(&header, &had[0])
	}, nil
}

func newMount(fsType string, attributes int, options []string) (*os.File, error) {
	config, err := unix.Fsopen(fsType, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("mount %s: %w", fsType, err)
	}
	defer unix.Close(config)
	for _, option := range options {
		if key, value, ok := strings.Cut(option, "="); ok {
			err = unix.FsconfigSetString(config, key, value)
		} else {
			err = unix.FsconfigSetFlag(config, key)
		}
		if err != nil {
			return nil, fmt.Errorf("mount %s with %s: %w", fsType, option, err)
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return nil, fmt.Errorf("mount %s: %w", fsType, err)
	}
	fd, err := unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, attributes)
	if err != nil {
		return nil, fmt.Errorf("mount %s: %w", fsType, err)
	}
	return os.NewFile(uintptr(fd), fsType), nil
}

// Refresh makes an overlay forget what it has looked up, so that files which
// the host has replaced or deleted show as they are.
func Refresh(overlay *os.File) error {
	config, err := unix.Fspick(FD(overlay), "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
	if err == nil {
		defer unix.Close(config)
		var fs unix.Statfs_t
		if err = unix.Fstatfs(FD(overlay), &fs); err == nil && fs.Flags&unix.ST_RDONLY != 0 {
			// One with no upper folder refuses unless it is told to stay read-only.
			err = unix.FsconfigSetFlag(config, "ro")
		}
	}
	if err == nil {
		err = unix.FsconfigReconfigure(config)
	}
	if err != nil {
		return fmt.Errorf("refresh an overlay: %w", err)
	}
	return nil
}
