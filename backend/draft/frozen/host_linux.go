package frozen

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// hostDir reads a folder of the host, and follows no link in it. It works on
// bare descriptors, which is over twice as fast as the os package.
type hostDir struct {
	fd   int
	stat unix.Stat_t
	self node
	uid  uint32
}

func openHost(dir string) (*hostDir, error) {
	h := &hostDir{fd: unix.AT_FDCWD, uid: uint32(os.Geteuid())}
	var err error
	if h.fd, err = h.openAt(dir, unix.O_DIRECTORY); err != nil {
		return nil, err
	}
	if err := unix.Fstat(h.fd, &h.stat); err != nil {
		h.close()
		return nil, err
	}
	h.self = describe("", &h.stat)
	return h, nil
}

func (h *hostDir) close() { _ = unix.Close(h.fd) }

func (h *hostDir) openAt(path string, flags uint64) (int, error) {
	how := unix.OpenHow{Flags: flags | unix.O_RDONLY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	for {
		if fd, err := unix.Openat2(h.fd, cmp.Or(path, "."), &how); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func describe(name string, st *unix.Stat_t) node {
	n := node{name: name, kind: tree.Special, perm: fs.FileMode(st.Mode).Perm(), modified: st.Mtim.Nano(), changed: st.Ctim.Nano(), inode: st.Ino}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		n.kind, n.size, n.sparse = tree.File, st.Size, st.Size > batchBytes && st.Blocks*512 < st.Size/2
	case unix.S_IFDIR:
		n.kind = tree.Dir
	case unix.S_IFLNK:
		n.kind, n.perm = tree.Link, 0
	}
	return n
}

func (h *hostDir) lister() lister {
	buf := make([]byte, 64<<10)
	var names []string
	return func(dir string) (found, unreadable []node, _ error) {
		fd, err := h.openAt(dir, unix.O_DIRECTORY)
		if err != nil {
			return nil, nil, err
		}
		defer unix.Close(fd)
		for names = names[:0]; len(names) <= tree.MaxEntries; {
			n, err := unix.Getdents(fd, buf)
			if errors.Is(err, unix.EINTR) {
				continue
			}
			if err != nil {
				return nil, nil, err
			}
			if n == 0 {
				break
			}
			_, _, names = unix.ParseDirent(buf[:n], -1, names)
		}
		found = make([]node, 0, len(names))
		for _, name := range names {
			switch n, err := h.look(fd, name, buf); {
			case err == nil:
				found = append(found, n)
			case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.ENOTCONN):
				unreadable = append(unreadable, n)
			case !vanished(err):
				return nil, nil, err
			}
		}
		return found, unreadable, nil
	}
}

func (h *hostDir) look(dir int, name string, buf []byte) (node, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return node{name: name}, err
	}
	n := describe(name, &st)
	switch {
	case n.kind == tree.Link:
		length, err := unix.Readlinkat(dir, name, buf)
		if errors.Is(err, unix.EINVAL) {
			err = errReplaced
		}
		n.target = string(buf[:max(length, 0)])
		return n, err
	case n.kind != tree.Special && !h.readable(dir, name, &st):
		return n, fs.ErrPermission
	case n.kind != tree.Special && st.Dev != h.stat.Dev && isKernels(dir, name):
		n.kind = tree.Special
	}
	return n, nil
}

func (h *hostDir) readable(dir int, name string, st *unix.Stat_t) bool {
	need := uint32(unix.R_OK)
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		need |= unix.X_OK
	}
	switch {
	case h.uid == 0:
		// All in a layer is the sandbox's, so root takes only what the project's owner may read.
		return st.Uid == h.stat.Uid || st.Mode&need == need || st.Gid == h.stat.Gid && st.Mode>>3&need == need
	case st.Uid == h.uid:
		return st.Mode>>6&need == need
	}
	return unix.Faccessat(dir, name, need, 0) == nil
}

// isKernels reports whether a mount shows the host's processes or devices, as one in a chroot does.
func isKernels(dir int, name string) bool {
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var about unix.Statfs_t
	_ = unix.Fstatfs(fd, &about)
	return about.Type == unix.PROC_SUPER_MAGIC || about.Type == unix.SYSFS_MAGIC || about.Type == unix.CGROUP_SUPER_MAGIC || about.Type == unix.CGROUP2_SUPER_MAGIC
}

// hostFile is an open file of the host.
type hostFile int

func (h *hostDir) open(path string) (hostFile, error) {
	fd, err := h.openAt(path, unix.O_NONBLOCK|unix.O_NOCTTY)
	if errors.Is(err, unix.ENXIO) {
		err = errReplaced
	}
	return hostFile(fd), err
}

func (f hostFile) close() { _ = unix.Close(int(f)) }

func (f hostFile) describe(name string) (node, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(f), &st)
	return describe(name, &st), err
}

// readAt fills p, unless the file ends first.
func (f hostFile) readAt(p []byte, offset int64) (read int, _ error) {
	for read < len(p) {
		n, err := unix.Pread(int(f), p[read:], offset+int64(read))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return read, err
		}
		read += n
	}
	return read, nil
}

// skipHole returns where the next data lies, at or after offset, in a file of this size.
func (f hostFile) skipHole(offset, size int64) int64 {
	switch next, err := unix.Seek(int(f), offset, unix.SEEK_DATA); {
	case errors.Is(err, unix.ENXIO):
		return size
	case err == nil:
		return min(next, size)
	}
	return offset
}
