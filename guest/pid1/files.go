//go:build linux

package pid1

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// PID 1 opens files for the guest, so that a path means what it means to a
// run. Its one power beyond a run's is its own part of /proc, which it refuses.

// FileAction is what to do at a path.
type FileAction int

// The actions, and the descriptors that each returns.
const (
	// Inspect returns the entry itself, which can be read only if it is a folder.
	Inspect FileAction = iota
	// Read returns a regular file.
	Read
	// Stage returns the path's folder, and a new file in it that is named Staged.
	Stage
	// Commit is given that folder, and renames Staged to the path's last name.
	Commit
	// Make makes a link to Target, or else a folder.
	Make
)

// FileRequest is one action on one path.
type FileRequest struct {
	Action FileAction
	// Draft is where a relative Path starts.
	Draft, Path string
	DraftOnly   bool
	Mode        *uint32
	Target      string
	Staged      string
}

// File has PID 1 act on a path. The caller closes what it returns.
func (c *Client) File(r FileRequest, given ...int) ([]*os.File, error) {
	a, err := c.call(request{File: &r}, given)
	if err != nil {
		return nil, err
	}
	if len(a.fds) != [...]int{Inspect: 1, Read: 1, Stage: 2, Commit: 0, Make: 0}[r.Action] {
		closeAll(a.fds)
		return nil, errNoDescriptors
	}
	var files []*os.File
	for _, fd := range a.fds {
		files = append(files, os.NewFile(uintptr(fd), r.Path))
	}
	return files, nil
}

var (
	errProc    = errors.New("it is part of /proc")
	errMemory  = errors.New("it is in /dev/shm, where only a run's writes count against the limits")
	errSpecial = errors.New("it is not a regular file, a folder or a link")
)

// FileError words the failure of an action on a path.
func FileError(path string, err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	code, hint := "invalid_request", "Name another path, or use a command in the sandbox."
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		code, hint = wire.CodeNotFound, "Give a path relative to the draft, or absolute in the sandbox. Hidden files are absent there."
	case errors.Is(err, unix.EROFS):
		code, hint = "forbidden", "Write to /tmp or the sandbox's home, or use a sandbox in which this path is writable."
	case errors.Is(err, unix.EACCES), errors.Is(err, unix.EPERM):
		code, hint = "forbidden", "Change its mode, or its folder's, with chmod in the sandbox."
	case errors.Is(err, unix.EXDEV):
		code, hint, err = "forbidden", "A viewer may read only beneath the draft.", errors.New("it leads out of the draft")
	case errors.Is(err, unix.ELOOP):
		err = errors.New("it leads through /proc, or through too many links")
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		code, hint = "disk_full", "Free some space there."
	}
	return wire.Errorf(code, "cannot use %.300q in the sandbox: %v", path, err).Hintf("%s", hint)
}

func (r FileRequest) perform(given []int) (fds []int, err error) {
	defer closeAll(given)
	switch {
	case r.Action == Inspect || r.Action == Read:
		fds, err = r.read()
	case r.Action == Stage:
		fds, err = r.stage()
	case r.Action == Commit && len(given) == 1:
		_, name := splitLast(r.Path)
		err = unix.Renameat(given[0], r.Staged, given[0], name)
	case r.Action == Make && r.Target != "":
		err = r.makeLink()
	case r.Action == Make:
		err = r.makeFolder()
	default:
		err = unix.EINVAL
	}
	if err != nil {
		return nil, FileError(r.Path, err)
	}
	return fds, nil
}

// locate finds a path without opening it, so that no FIFO or device is touched.
func (r FileRequest) locate(path string, flags uint64) (fd int, kind uint32, err error) {
	draft, err := unix.Open(r.Draft, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, 0, err
	}
	defer unix.Close(draft)
	how := unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if r.DraftOnly {
		how.Resolve |= unix.RESOLVE_BENEATH | unix.RESOLVE_NO_XDEV
	}
	// A rename anywhere on the machine can make the kernel ask for another try.
	for range 16 {
		if fd, err = unix.Openat2(draft, path, &how); !errors.Is(err, unix.EAGAIN) {
			break
		}
	}
	if err != nil {
		return -1, 0, err
	}
	var fs unix.Statfs_t
	var st unix.Stat_t
	err = errors.Join(unix.Fstatfs(fd, &fs), unix.Fstat(fd, &st))
	switch kind = st.Mode & unix.S_IFMT; {
	case err != nil:
	case fs.Type == unix.PROC_SUPER_MAGIC:
		err = errProc
	case !isOrdinary(kind):
		err = errSpecial
	default:
		return fd, kind, nil
	}
	_ = unix.Close(fd)
	return -1, 0, err
}

func isOrdinary(kind uint32) bool {
	return kind == unix.S_IFREG || kind == unix.S_IFDIR || kind == unix.S_IFLNK
}

// located names exactly what locate found, whatever has been renamed since.
func located(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

func (r FileRequest) read() ([]int, error) {
	var flags uint64
	if r.Action == Inspect {
		flags = unix.O_NOFOLLOW
	}
	fd, kind, err := r.locate(r.Path, flags)
	if err != nil {
		return nil, err
	}
	if r.Action == Inspect && kind != unix.S_IFDIR {
		return []int{fd}, nil
	}
	defer unix.Close(fd)
	name := located(fd)
	if kind == unix.S_IFDIR {
		if r.Action == Read {
			return nil, unix.EISDIR
		}
		// The guest will look at the entries, which takes the right to search.
		name += "/."
	}
	// Without O_NONBLOCK a run's lease would hold this up.
	opened, err := unix.Open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	return []int{opened}, err
}

func splitLast(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:i+1] + ".", path[i+1:]
}

// replaceable opens the folder of a path that holds a file, a link or nothing.
func (r FileRequest) replaceable() (place, error) {
	dir, name := splitLast(r.Path)
	fd, _, err := r.locate(dir, unix.O_DIRECTORY)
	if err != nil {
		return place{}, err
	}
	p := place{fd, name}
	switch st, statErr := p.stat(); {
	case name == "" || p.isDir():
		err = unix.EISDIR
	case isSharedMemory(fd):
		err = errMemory
	case statErr == nil && !isOrdinary(st.Mode&unix.S_IFMT):
		err = errSpecial
	case statErr != nil && !errors.Is(statErr, unix.ENOENT):
		err = statErr
	default:
		return p, nil
	}
	_ = unix.Close(fd)
	return place{}, err
}

func isSharedMemory(dir int) bool {
	var st, shm unix.Stat_t
	var fs unix.Statfs_t
	return unix.Fstatfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC &&
		unix.Fstat(dir, &st) == nil && unix.Stat("/dev/shm", &shm) == nil && st.Dev == shm.Dev
}

func (r FileRequest) stage() ([]int, error) {
	p, err := r.replaceable()
	if err != nil {
		return nil, err
	}
	fd, err := unix.Openat(p.dir, r.Staged, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err == nil {
		mode := uint32(0o644)
		if r.Mode != nil {
			mode = *r.Mode & 0o777
		}
		if err = unix.Fchmod(fd, mode); err == nil {
			return []int{p.dir, fd}, nil
		}
		_, _ = unix.Close(fd), unix.Unlinkat(p.dir, r.Staged, 0)
	}
	_ = unix.Close(p.dir)
	return nil, err
}

func (r FileRequest) makeLink() error {
	p, err := r.replaceable()
	if err != nil {
		return err
	}
	defer unix.Close(p.dir)
	staged := place{p.dir, wire.StagingName()}
	if err := unix.Symlinkat(r.Target, p.dir, staged.name); err != nil {
		return err
	}
	if err = rename(staged, p, 0); err != nil {
		_ = unix.Unlinkat(p.dir, staged.name, 0)
	}
	return err
}

func (r FileRequest) makeFolder() error {
	path := strings.TrimRight(r.Path, "/")
	dir, name := splitLast(path)
	parent, _, err := r.locate(dir, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(parent)
	if err := unix.Mkdirat(parent, name, 0o755); err != nil && !(place{parent, name}).isDir() {
		return err
	}
	if r.Mode == nil {
		return nil
	}
	fd, _, err := r.locate(path, unix.O_DIRECTORY|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod(located(fd), *r.Mode&0o777)
}
