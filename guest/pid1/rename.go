//go:build linux

package pid1

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/seccomp"
)

// An unprivileged overlay refuses to rename a folder of its base, with EXDEV.
// So PID 1 renames folders on a run's behalf, and on that error first rebuilds
// the folder in the upper layer. It has the run's own rights and no more.

// place is a name in an open folder.
type place struct {
	dir  int
	name string
}

type move struct {
	from, to place
	flags    uint
}

// folderRename returns the move that a held call asks for, if it concerns a
// folder within one overlay. The kernel deals with all others.
func folderRename(call seccomp.Call) (*move, bool) {
	oldDir, oldPath, newDir, newPath, flags := call.RenameArgs()
	from, err := resolve(call.Pid, oldDir, oldPath)
	if err != nil {
		return nil, false
	}
	m := &move{from: from, to: place{dir: -1}, flags: flags}
	var fs unix.Statfs_t
	if from.isDir() && unix.Fstatfs(from.dir, &fs) == nil && fs.Type == unix.OVERLAYFS_SUPER_MAGIC {
		if m.to, err = resolve(call.Pid, newDir, newPath); err == nil && mountOf(m.from.dir) == mountOf(m.to.dir) {
			return m, true
		}
	}
	m.close()
	return nil, false
}

func (m *move) close() { closeAll([]int{m.from.dir, m.to.dir}) }

func (m *move) perform() unix.Errno {
	err := rename(m.from, m.to, m.flags)
	if errors.Is(err, unix.EXDEV) {
		if err = rebuild(m.from); err == nil && m.flags&unix.RENAME_EXCHANGE != 0 && m.to.isDir() {
			err = rebuild(m.to)
		}
		if err == nil {
			err = rename(m.from, m.to, m.flags)
		}
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok || err == nil {
		return errno
	}
	return unix.EXDEV
}

func rename(from, to place, flags uint) error {
	return unix.Renameat2(from.dir, from.name, to.dir, to.name, flags)
}

// resolve reads a path from a process and opens its folder as that process would.
func resolve(pid, dirFD int, address uintptr) (place, error) {
	var buf [unix.PathMax]byte
	// Two pieces, since the read stops at a piece that crosses into an unmapped page.
	first := min(len(buf), os.Getpagesize()-int(address)%os.Getpagesize())
	n, err := unix.ProcessVMReadv(pid, []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}},
		[]unix.RemoteIovec{{Base: address, Len: first}, {Base: address + uintptr(first), Len: len(buf) - first}}, 0)
	if err != nil {
		return place{dir: -1}, err
	}
	raw, _, whole := bytes.Cut(buf[:n], []byte{0})
	path := strings.TrimRight(string(raw), "/")
	if !whole || path == "" {
		return place{dir: -1}, unix.EINVAL
	}
	start := unix.AT_FDCWD
	if path[0] != '/' {
		link := "/cwd"
		if dirFD != unix.AT_FDCWD {
			link = "/fd/" + strconv.Itoa(dirFD)
		}
		if start, err = unix.Open("/proc/"+strconv.Itoa(pid)+link, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err != nil {
			return place{dir: -1}, err
		}
		defer unix.Close(start)
	}
	i := strings.LastIndexByte(path, '/')
	// /proc/self would be PID 1's own here, so such links are not followed.
	dir, err := unix.Openat2(start, path[:i+1]+".", &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS,
	})
	return place{dir, path[i+1:]}, err
}

func (p place) stat() (st unix.Stat_t, err error) {
	return st, unix.Fstatat(p.dir, p.name, &st, unix.AT_SYMLINK_NOFOLLOW)
}

func (p place) isDir() bool {
	st, err := p.stat()
	return err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (p place) open() (*os.File, error) {
	fd, err := unix.Openat(p.dir, p.name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p.name), nil
}

func mountOf(fd int) uint64 {
	var st unix.Statx_t
	_ = unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &st)
	return st.Mnt_id
}

// rebuild replaces a folder by an equal one that lies wholly in the upper
// layer. If that fails, the folder holds what it held.
func rebuild(p place) error {
	st, err := p.stat()
	if err != nil {
		return err
	}
	fresh := place{p.dir, ".draftbox-rename-" + rand.Text()[:8]}
	if err := unix.Mkdirat(fresh.dir, fresh.name, 0o700); err != nil {
		return err
	}
	defer func() {
		_ = unix.Fchmodat(p.dir, p.name, st.Mode&0o1777, 0)
		_ = unix.UtimesNanoAt(p.dir, p.name, []unix.Timespec{st.Atim, st.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
	}()
	if err = unix.Fchmodat(p.dir, p.name, 0o700, 0); err == nil {
		err = moveContents(p, fresh)
	}
	if err == nil {
		err = rename(fresh, p, 0)
	}
	if err != nil {
		_ = moveContents(fresh, p)
		_ = unix.Unlinkat(fresh.dir, fresh.name, unix.AT_REMOVEDIR)
	}
	return err
}

func moveContents(from, to place) error {
	source, err := from.open()
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.open()
	if err != nil {
		return err
	}
	defer target.Close()
	names, err := source.Readdirnames(-1)
	for _, name := range names {
		if err == nil {
			err = moveChild(place{int(source.Fd()), name}, place{int(target.Fd()), name})
		}
	}
	return err
}

func moveChild(from, to place) error {
	err := rename(from, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EACCES) {
		// A folder must be writable to change parents.
		if st, statErr := from.stat(); statErr == nil && st.Mode&(unix.S_IFMT|unix.S_IWUSR) == unix.S_IFDIR &&
			unix.Fchmodat(from.dir, from.name, st.Mode&0o1777|unix.S_IWUSR, 0) == nil {
			if err = moveChild(from, to); err != nil {
				to = from
			}
			return errors.Join(err, unix.Fchmodat(to.dir, to.name, st.Mode&0o1777, 0))
		}
	}
	if errors.Is(err, unix.EXDEV) {
		if err = rebuild(from); err == nil {
			err = rename(from, to, unix.RENAME_NOREPLACE)
		}
	}
	return err
}
