//go:build linux

package layer

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Putter writes to a draft from outside. It follows no link.
type Putter struct {
	root *os.File
	// base is nil where root is the overlay itself, which then sees to whiteouts.
	base *os.File
	user User
	// Ahead makes a whiteout even where the base has nothing yet.
	Ahead bool
}

// Putter writes to the upper folder, while no process can.
func (e *Editor) Putter() Putter { return Putter{root: e.upper, base: e.base, user: e.user} }

// PutThrough writes through a mounted overlay. An overlay never notices a change
// to its upper folder at a path that a process has open.
func PutThrough(overlay *os.File, user User) Putter { return Putter{root: overlay, user: user} }

// Put makes an entry take the place of what is at its path, except that a folder
// keeps what it holds. A file is read from content.
func (p Putter) Put(e tree.Entry, content io.Reader) error {
	err := e.Check()
	if err == nil && e.Kind == tree.Special {
		err = unix.EINVAL
	}
	if err == nil {
		err = p.put(e, content)
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: e.Path, Err: err}
	}
	return nil
}

func (p Putter) put(e tree.Entry, content io.Reader) error {
	if err := fault.At("put.entry"); err != nil {
		return err
	}
	at, err := p.reach(e.Path, e.Kind != tree.Deleted)
	if at == nil {
		return err
	}
	defer at.dir.Close()
	switch {
	case e.Kind == tree.Dir:
		dir, err := p.folder(*at)
		if err != nil {
			return err
		}
		defer dir.Close()
		return unix.Fchmod(FD(dir), uint32(e.Perm))
	case e.Kind == tree.File:
		return p.replace(*at, func(dir int, name string) error {
			file, err := Open(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
			if err != nil {
				return err
			}
			_, err = io.CopyN(file, content, e.Size)
			return errors.Join(err, p.user.Own(dir, name), file.Chmod(e.Perm), file.Close())
		})
	case e.Kind == tree.Link:
		return p.replace(*at, func(dir int, name string) error {
			return errors.Join(unix.Symlinkat(e.Target, dir, name), p.user.Own(dir, name))
		})
	case p.base == nil:
		return removeAt(FD(at.dir), at.name)
	case at.below != nil || p.Ahead:
		return p.replace(*at, whiteout)
	}
	// A whiteout with nothing beneath it would be listed.
	if err := errors.Join(os.RemoveAll(p.spare()), unix.Renameat(FD(at.dir), at.name, unix.AT_FDCWD, p.spare())); !absent(err) {
		return errors.Join(err, os.RemoveAll(p.spare()))
	}
	return nil
}

// spot is a name in an open folder.
type spot struct {
	dir  *os.File
	name string
	// below is what the base has there, unless a folder above hides that.
	below *unix.Stat_t
}

// reach opens the folder of path. Without force it makes only the folders that
// the base shows, and returns nil if the way ends before.
func (p Putter) reach(path string, force bool) (*spot, error) {
	dir, err := openDir(FD(p.root), "")
	shows, walked := p.base != nil, ""
	for name := range strings.SplitSeq(path, "/") {
		if err != nil {
			break
		}
		at := spot{dir: dir, name: name}
		if walked = tree.Join(walked, name); shows {
			if st, err := lstat(FD(p.base), walked); err == nil {
				at.below = &st
			}
		}
		if walked == path {
			return &at, nil
		}
		shows = at.below != nil && isDir(*at.below)
		if st, missing := lstat(FD(dir), name); !force && (missing == nil && !isDir(st) || missing != nil && !shows) {
			return nil, dir.Close()
		}
		dir, err = p.folder(at)
		shows = shows && err == nil && !IsOpaque(dir)
		_ = at.dir.Close()
	}
	return nil, err
}

// folder opens the folder at a spot, which it makes if need be.
func (p Putter) folder(at spot) (*os.File, error) {
	dir, err := openDir(FD(at.dir), at.name)
	if !absent(err) {
		return dir, err
	}
	mode := uint32(0o755)
	if at.below != nil && isDir(*at.below) {
		mode = at.below.Mode & 0o1777
	}
	// What lies there hides the base's folder, and so must its successor.
	hides := !errors.Is(err, unix.ENOENT)
	if p.base == nil {
		err = errors.Join(removeAt(FD(at.dir), at.name), p.user.Mkdir(FD(at.dir), at.name, mode))
	} else {
		err = p.replace(at, func(dir int, name string) error {
			err := p.user.Mkdir(dir, name, mode)
			if err == nil && hides {
				err = unix.Lsetxattr(name, OpaqueAttr, []byte("y"), 0)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return openDir(FD(at.dir), at.name)
}

// spare lies beside the upper folder, where no sandbox can see it.
func (p Putter) spare() string { return p.root.Name() + ".spare" }

// replace has something built under another name, and moves that to a spot.
func (p Putter) replace(at spot, build func(dir int, name string) error) error {
	dir, name := FD(at.dir), putPrefix+rand.Text()[:12]
	if p.base != nil {
		dir, name = unix.AT_FDCWD, p.spare()
	}
	defer removeAt(dir, name) //nolint:errcheck // What is left of the spare goes at its next use.
	err := removeAt(dir, name)
	if err == nil {
		err = build(dir, name)
	}
	if err == nil {
		err = fault.At("put.replace")
	}
	if err != nil {
		return err
	}
	err = unix.Renameat(dir, name, FD(at.dir), at.name)
	switch {
	case !errors.Is(err, unix.EISDIR) && !errors.Is(err, unix.ENOTDIR):
		return err
	case p.base != nil:
		return unix.Renameat2(dir, name, FD(at.dir), at.name, unix.RENAME_EXCHANGE)
	}
	// An overlay cannot exchange a folder of its base.
	if err := removeAt(FD(at.dir), at.name); err != nil {
		return err
	}
	return unix.Renameat(dir, name, FD(at.dir), at.name)
}

// removeAt removes a name with all beneath it.
func removeAt(dir int, name string) error {
	if dir != unix.AT_FDCWD {
		name = "/proc/self/fd/" + strconv.Itoa(dir) + "/" + name
	}
	return os.RemoveAll(name)
}
