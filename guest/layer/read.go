//go:build linux

package layer

import (
	"crypto/sha256"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// ErrChanged says that the sandbox wrote to a path while it was being read.
func ErrChanged(path string) error {
	return wire.Errorf("draft_changed", "the sandbox changed %q while it was being read", path).
		Hintf("Try again, or stop the sandbox first.")
}

// openWritten opens a regular file of the upper folder.
func (u Writes) openWritten(path string) (*os.File, tree.Entry, error) {
	if !tree.ValidPath(path) {
		return nil, tree.Entry{}, unix.EINVAL
	}
	upper, err := os.Open(string(u))
	if err != nil {
		return nil, tree.Entry{}, err
	}
	defer upper.Close()
	file, err := Open(FD(upper), path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return nil, tree.Entry{}, ErrChanged(path)
	}
	st, err := lstat(FD(file), "")
	if e := Describe(path, st); err == nil && e.Kind == tree.File {
		return file, e, nil
	}
	_ = file.Close()
	return nil, tree.Entry{}, ErrChanged(path)
}

// Read is [Writes.Read] for the draft.
func (d Dir) Read(scanned tree.Entry, w io.Writer) error {
	return Writes(d.Upper(Draft)).Read(scanned, w)
}

// Hash is [Writes.Hash] for the draft.
func (d Dir) Hash(path string) []byte { return Writes(d.Upper(Draft)).Hash(path) }

// Stat describes a written file, and has no Kind for anything else.
func (u Writes) Stat(path string) tree.Entry {
	file, e, _ := u.openWritten(path)
	_ = file.Close()
	return e
}

// Read copies a written file to w. It fails unless the file is as scanned,
// before and after.
func (u Writes) Read(scanned tree.Entry, w io.Writer) error {
	file, now, err := u.openWritten(scanned.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !scanned.Untouched(now) {
		return ErrChanged(scanned.Path)
	}
	buf := make([]byte, min(now.Size+1, 256<<10))
	if _, err := io.CopyBuffer(w, io.LimitReader(file, now.Size), buf); err != nil {
		return err
	}
	if st, err := lstat(FD(file), ""); err != nil || !scanned.Untouched(Describe(scanned.Path, st)) {
		return ErrChanged(scanned.Path)
	}
	return nil
}

// Hash returns the SHA-256 of a written file, or nil if it cannot be read.
func (u Writes) Hash(path string) []byte {
	file, e, err := u.openWritten(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, e.Size)); err != nil {
		return nil
	}
	return hash.Sum(nil)
}
