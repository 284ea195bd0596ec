//go:build linux

// Package layer keeps a sandbox's files on a machine: it mounts its overlays,
// and reads and edits their upper folders from outside.
package layer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Dir is the folder of one sandbox. Its methods name all that lies in it.
type Dir string

// The overlays that make up a draft. Each cache is another, by its own name.
const (
	Draft = "draft"
	Git   = "git"
)

// The sandbox's plain folders.
const (
	Home = "home"
	Tmp  = "tmp"
)

// Path returns the path of one of the sandbox's plain folders.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Label is the file that says whose folder this is.
func (d Dir) Label() string { return d.Path("label") }

// Runs holds the output and the ending of each run.
func (d Dir) Runs() string { return d.Path("runs") }

// Snapshots holds the sandbox's snapshots and reviews.
func (d Dir) Snapshots() string { return d.Path("snapshots") }

// Upper holds the writes to an overlay.
func (d Dir) Upper(overlay string) string { return d.Path(overlay + ".upper") }

// Work is the kernel's scratch folder for an overlay.
func (d Dir) Work(overlay string) string { return d.Path(overlay + ".work") }

// Mask is the layer between an overlay's base and its writes.
func (d Dir) Mask(overlay string) string { return d.Path(overlay + ".mask") }

// User is who a sandbox runs as, in the guest's own user namespace.
type User struct {
	UID, GID int
	// Borrowed is set when the guest is the machine's root. The ids are then
	// unused ones, and the user's files are shown through idmapped mounts.
	Borrowed bool
}

// Own hands something that the guest made to the sandbox.
func (u User) Own(dir int, name string) error {
	if !u.Borrowed {
		return nil
	}
	return unix.Fchownat(dir, name, u.UID, u.GID, unix.AT_SYMLINK_NOFOLLOW)
}

// Owns reports whether an overlay can copy f up, which needs both its ids mapped.
func (u User) Owns(f *os.File) bool {
	st, err := lstat(FD(f), "")
	return u.Borrowed || err == nil && int(st.Uid) == os.Geteuid() && int(st.Gid) == os.Getegid()
}

// Mkdir makes a folder of the sandbox's, unless the name is taken.
func (u User) Mkdir(dir int, name string, mode uint32) error {
	switch err := unix.Mkdirat(dir, name, mode); {
	case errors.Is(err, unix.EEXIST):
		return nil
	case err != nil:
		return &fs.PathError{Op: "mkdir", Path: name, Err: err}
	}
	return u.Own(dir, name)
}

// Create makes a file of the sandbox's, unless the name is taken.
func (u User) Create(dir int, name string, content []byte) error {
	file, err := Open(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if errors.Is(err, unix.EEXIST) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close(), u.Own(dir, name))
}

// Open opens a path and refuses any link in it, since the project or the
// sandbox may control those.
func Open(dir int, path string, flags int) (*os.File, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
	if flags&unix.O_CREAT != 0 {
		how.Mode = 0o644
	}
	fd, err := unix.Openat2(dir, path, &how)
	for errors.Is(err, unix.EINTR) {
		fd, err = unix.Openat2(dir, path, &how)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// FD returns the descriptor of f.
func FD(f *os.File) int { return int(f.Fd()) }

func openDir(dir int, path string) (*os.File, error) {
	if path == "" {
		path = "."
	}
	return Open(dir, path, unix.O_RDONLY|unix.O_DIRECTORY)
}

func lstat(dir int, path string) (st unix.Stat_t, err error) {
	return st, unix.Fstatat(dir, path, &st, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

func isDir(st unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFDIR }

// absent reports whether err only says that a path leads nowhere.
func absent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func whiteout(dir int, name string) error {
	return unix.Mknodat(dir, name, unix.S_IFCHR, 0)
}

func isWhiteout(st unix.Stat_t) bool { return st.Mode&unix.S_IFMT == unix.S_IFCHR && st.Rdev == 0 }

// OpaqueAttr with the value "y" makes a folder hide the same folder of the layers beneath.
const OpaqueAttr = "user.overlay.opaque"

// IsOpaque reports whether a folder hides the same folder of the layers beneath.
func IsOpaque(dir *os.File) bool {
	var value [1]byte
	n, err := unix.Fgetxattr(FD(dir), OpaqueAttr, value[:])
	return err == nil && n == 1 && value[0] == 'y'
}
