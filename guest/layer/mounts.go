//go:build linux

package layer

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Sent is the overlay of a mount that was sent to the machine.
func Sent(name string) string { return "mount-" + name }

// Writes is the upper folder of an overlay.
type Writes string

// Scan lists the writes, parents first.
func (u Writes) Scan(yield func(tree.Entry) error) error { return ScanFolder(string(u), yield) }

// Holds reports whether the write at path is as it was scanned. An entry with no Kind stands for none.
func (u Writes) Holds(path string, scanned tree.Entry) bool {
	upper, err := os.Open(string(u))
	if err != nil {
		return false
	}
	defer upper.Close()
	parent, name := tree.Split(path)
	dir, err := openDir(FD(upper), parent)
	var st unix.Stat_t
	if err == nil {
		defer dir.Close()
		st, err = lstat(FD(dir), name)
	}
	switch {
	case err != nil:
		return errors.Is(err, unix.ENOENT) && (scanned.Kind == 0 || scanned.Kind == tree.Deleted)
	case isDir(st):
		// Any change beneath a folder copies it up.
		return scanned.Kind == 0 || scanned.Kind == tree.Dir
	}
	return scanned.Untouched(Describe(path, st))
}

// WouldEmpty reports whether putting e would take away what a folder holds.
func (p Putter) WouldEmpty(e tree.Entry) bool {
	dir, err := openDir(FD(p.root), e.Path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return e.Kind != tree.Dir && !errors.Is(err, io.EOF)
}

// Rewrite changes a file in place, since a mount of one file shows no other that takes its name.
func (p Putter) Rewrite(e tree.Entry, content io.Reader) error {
	if e.Check() != nil || e.Kind != tree.File {
		return unix.EINVAL
	}
	file, err := Open(FD(p.root), e.Path, unix.O_WRONLY|unix.O_TRUNC|unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, e.Size)
	return errors.Join(err, file.Chmod(e.Perm), file.Close())
}
