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

// Edit opens the overlay that lies on folders, topmost first.
func (d Dir) Edit(overlay string, folders []string, user User) (*Editor, error) {
	base, err := Merged(folders)
	if err != nil {
		return nil, err
	}
	upper, err := os.Open(d.Upper(overlay))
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
	now := Describe(scanned.Path, st)
	if scanned.Kind == tree.Dir {
		return err == nil && now.Inode == scanned.Inode && now.Perm == scanned.Perm
	}
	return err == nil && scanned.Untouched(now)
}

// Forget drops every write at and beneath path, where "" is the whole draft.
func (e *Editor) Forget(path string) error {
	if path == "" {
		return e.clear("")
	}
	if err := e.revealParents(path, true); err != nil {
		return err
	}
	if err := e.forget(path); err != nil {
		return fmt.Errorf("discard %q: %w", path, err)
	}
	// Folders that the sandbox made go with the last thing in them.
	for dir, _ := tree.Split(path); dir != "" && !e.inBase(dir) && e.unlink(dir, unix.AT_REMOVEDIR) == nil; {
		dir, _ = tree.Split(dir)
	}
	return nil
}

func (e *Editor) forget(path string) error {
	err := e.unlink(path, 0)
	if errors.Is(err, unix.EISDIR) {
		if err = e.clear(path); err == nil && (!e.InUse || !e.inBase(path)) {
			err = e.unlink(path, unix.AT_REMOVEDIR)
		}
	}
	if absent(err) {
		return nil
	}
	return err
}

// clear leaves a folder that adds nothing to the base's.
func (e *Editor) clear(path string) error {
	dir, err := openDir(FD(e.upper), path)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if err == nil {
			err = e.forget(tree.Join(path, name))
		}
	}
	if err != nil {
		return err
	}
	if base, err := openDir(FD(e.base), path); err == nil {
		defer base.Close()
		_ = unix.Fremovexattr(FD(dir), OpaqueAttr)
		return copyMode(base, dir)
	}
	return nil
}

// Settle drops one write that the base now has too. A folder goes once it is empty.
func (e *Editor) Settle(write tree.Entry) error {
	err := e.revealParents(write.Path, false)
	if err == nil && write.Kind != tree.Dir {
		err = e.unlink(write.Path, 0)
	} else if err == nil {
		if err = e.reveal(write.Path, false); err == nil {
			err = e.unlink(write.Path, unix.AT_REMOVEDIR)
		}
	}
	if absent(err) || errors.Is(err, unix.ENOTEMPTY) {
		return nil
	}
	return err
}

func (e *Editor) inBase(dir string) bool {
	base, err := openDir(FD(e.base), dir)
	if err == nil {
		_ = base.Close()
	}
	return err == nil
}

func (e *Editor) unlink(path string, flags int) error {
	parent, name := tree.Split(path)
	dir, err := openDir(FD(e.upper), parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Unlinkat(FD(dir), name, flags)
}

func (e *Editor) revealParents(path string, restore bool) error {
	if !tree.ValidPath(path) {
		return fmt.Errorf("%q: %w", path, unix.EINVAL)
	}
	for parent := range tree.Parents(path) {
		if err := e.reveal(parent, restore); err != nil {
			return fmt.Errorf("reveal %q: %w", parent, err)
		}
	}
	return nil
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

func setOpaque(dir *os.File) error { return unix.Fsetxattr(FD(dir), OpaqueAttr, []byte("y"), 0) }

// reveal turns a folder that hides the base's as a whole into one whose entries
// are deleted one by one. What it holds looks the same at every step. With
// restore, it first brings back a folder that was deleted or made a file.
func (e *Editor) reveal(path string, restore bool) error {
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
	if st, err := lstat(FD(above), name); err == nil && !isDir(st) && restore {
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
	if !IsOpaque(dir) {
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
	return unix.Fremovexattr(FD(dir), OpaqueAttr)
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
