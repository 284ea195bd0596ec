//go:build linux

package layer

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Editor takes writes out of a draft's upper folder, so that the base shows
// through again. A mounted overlay must be refreshed afterwards.
type Editor struct {
	upper, base *os.File
	user        User
	// InUse keeps folders that the base has too, since a process whose working
	// folder lost its upper half could no longer write there.
	InUse bool
}

// Edit opens the draft that lies on project.
func (d Dir) Edit(project string, user User) (*Editor, error) {
	base, err := openDir(unix.AT_FDCWD, project)
	if err != nil {
		return nil, err
	}
	upper, err := os.Open(d.Upper(Draft))
	if err != nil {
		_ = base.Close()
		return nil, err
	}
	return &Editor{upper: upper, base: base, user: user}, nil
}

// Close releases the editor's folders.
func (e *Editor) Close() {
	_ = e.upper.Close()
	_ = e.base.Close()
}

// Unchanged reports whether a write is as it was scanned.
func (e *Editor) Unchanged(scanned tree.Entry) bool {
	parent, name := tree.Split(scanned.Path)
	dir, err := openDir(FD(e.upper), parent)
	if err != nil {
		return false
	}
	defer dir.Close()
	st, err := lstat(FD(dir), name)
	now := describe(scanned.Path, st)
	if scanned.Kind == tree.Dir {
		return err == nil && now.Inode == scanned.Inode && now.Perm == scanned.Perm
	}
	return err == nil && scanned.Untouched(now)
}

// Drop undoes the write at one path and no other. A folder that still holds
// writes stays, with the base's mode.
func (e *Editor) Drop(path string) error {
	if !tree.ValidPath(path) {
		return fmt.Errorf("drop %q: %w", path, unix.EINVAL)
	}
	for parent := range tree.Parents(path) {
		if err := e.reveal(parent); err != nil {
			return fmt.Errorf("drop %q: %w", path, err)
		}
	}
	if err := e.remove(path); err != nil && !absent(err) {
		return fmt.Errorf("drop %q: %w", path, err)
	}
	return nil
}

func (e *Editor) remove(path string) error {
	parent, name := tree.Split(path)
	dir, err := openDir(FD(e.upper), parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	st, err := lstat(FD(dir), name)
	if err != nil {
		return err
	}
	base, baseErr := openDir(FD(e.base), path)
	if baseErr == nil {
		defer base.Close()
	}
	if !isDir(st) {
		if baseErr == nil {
			// Only the folder comes back. What it holds are paths of their own.
			if err := e.emptyFolder(dir, name, base); err != nil {
				return err
			}
			return e.remove(path)
		}
		return unix.Unlinkat(FD(dir), name, 0)
	}
	if err := e.reveal(path); err != nil {
		return err
	}
	if baseErr != nil || !e.InUse {
		if err := unix.Unlinkat(FD(dir), name, unix.AT_REMOVEDIR); !errors.Is(err, unix.ENOTEMPTY) {
			return err
		}
	}
	if baseErr != nil {
		return nil
	}
	self, err := openDir(FD(dir), name)
	if err != nil {
		return err
	}
	defer self.Close()
	return copyMode(base, self)
}

func copyMode(from, to *os.File) error {
	st, err := lstat(FD(from), "")
	if err != nil {
		return err
	}
	return unix.Fchmod(FD(to), st.Mode&0o1777)
}

// emptyFolder swaps what lies at name for an opaque folder, in one step.
func (e *Editor) emptyFolder(dir *os.File, name string, base *os.File) error {
	// Made beside the upper folder, where the sandbox cannot see or swap it.
	spare := e.upper.Name() + ".spare"
	if err := errors.Join(os.RemoveAll(spare), e.user.Mkdir(unix.AT_FDCWD, spare, 0o700)); err != nil {
		return err
	}
	defer os.Remove(spare)
	self, err := os.Open(spare)
	if err != nil {
		return err
	}
	defer self.Close()
	if err := errors.Join(setOpaque(self), copyMode(base, self)); err != nil {
		return err
	}
	return unix.Renameat2(unix.AT_FDCWD, spare, FD(dir), name, unix.RENAME_EXCHANGE)
}

func setOpaque(dir *os.File) error { return unix.Fsetxattr(FD(dir), opaqueAttr, []byte("y"), 0) }

// reveal turns a folder that is deleted or replaced as a whole into one whose
// entries are deleted one by one. What it holds looks the same at every step.
func (e *Editor) reveal(path string) error {
	base, err := openDir(FD(e.base), path)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer base.Close()
	parent, name := tree.Split(path)
	above, err := openDir(FD(e.upper), parent)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer above.Close()
	if st, err := lstat(FD(above), name); err == nil && isWhiteout(st) {
		if err := e.emptyFolder(above, name, base); err != nil {
			return err
		}
	}
	dir, err := openDir(FD(above), name)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if !isOpaque(dir) {
		return nil
	}
	names, err := base.Readdirnames(-1)
	for _, child := range names {
		if err == nil {
			err = cover(dir, child)
		}
	}
	if err != nil {
		return err
	}
	return unix.Fremovexattr(FD(dir), opaqueAttr)
}

// cover keeps the base's entry of this name out of sight.
func cover(dir *os.File, name string) error {
	if err := whiteout(FD(dir), name); !errors.Is(err, unix.EEXIST) {
		return err
	}
	child, err := openDir(FD(dir), name)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer child.Close()
	return setOpaque(child)
}
