//go:build linux

package layer

import (
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// found is one name met on a walk. Self is set for a folder.
type found struct {
	path string
	stat unix.Stat_t
	in   *os.File
	self *os.File
}

// walk visits all beneath dir, parents first. The sandbox may be writing
// meanwhile, so it follows no link and passes over what vanishes.
func walk(dir *os.File, prefix string, visit func(found) error) error {
	names, err := dir.Readdirnames(-1)
	if err != nil && !absent(err) {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		f := found{path: tree.Join(prefix, name), in: dir}
		if len(f.path) > tree.MaxPath {
			return wire.Errorf("too_large", "the sandbox holds a path of more than %d bytes, beneath %.80q", tree.MaxPath, prefix).
				Hintf("Delete it inside the sandbox, or remove the sandbox with `draftbox rm -f`.")
		}
		if f.stat, err = lstat(FD(dir), name); err == nil && isDir(f.stat) {
			f.self, err = openDir(FD(dir), name)
		}
		if absent(err) {
			continue
		}
		if err == nil {
			err = visit(f)
		}
		if f.self != nil {
			if err == nil {
				err = walk(f.self, f.path, visit)
			}
			_ = f.self.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func walkPath(root, prefix string, visit func(found) error) error {
	dir, err := os.Open(root)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	return walk(dir, prefix, visit)
}

// Walk visits all beneath dir, parents first and by name, with the folder that
// each is in. It follows no link and passes over what vanishes.
func Walk(dir *os.File, visit func(path string, st unix.Stat_t, in *os.File) error) error {
	return walk(dir, "", func(f found) error { return visit(f.path, f.stat, f.in) })
}

// Describe is the entry of a write, less its Target and Opaque.
func Describe(path string, st unix.Stat_t) tree.Entry {
	e := tree.Entry{
		Path: path, Kind: tree.Special, Perm: fs.FileMode(st.Mode).Perm(),
		Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: st.Ino,
	}
	switch {
	case st.Mode&unix.S_IFMT == unix.S_IFREG:
		e.Kind, e.Size = tree.File, st.Size
	case isDir(st):
		e.Kind = tree.Dir
	case st.Mode&unix.S_IFMT == unix.S_IFLNK:
		e.Kind, e.Perm = tree.Link, 0
	case isWhiteout(st):
		// Whiteouts are links to one inode, whose times say nothing of this path.
		return tree.Entry{Path: path, Kind: tree.Deleted}
	}
	return e
}

// Scan lists the writes to the draft, parents first.
func (d Dir) Scan(yield func(tree.Entry) error) error {
	if err := ScanFolder(d.Upper(Draft), yield); err != nil {
		return err
	}
	return walkPath(d.Upper(Git), ".git", asEntries(yield))
}

// ScanFolder lists an upper folder or a layer, parents first.
func ScanFolder(root string, yield func(tree.Entry) error) error {
	return walkPath(root, "", asEntries(yield))
}

func asEntries(yield func(tree.Entry) error) func(found) error {
	return func(f found) error {
		if IsUpload(f.path, f.stat) {
			return nil
		}
		e := Describe(f.path, f.stat)
		e.Opaque = f.self != nil && IsOpaque(f.self)
		if e.Kind == tree.Link {
			_, name := tree.Split(f.path)
			var target [unix.PathMax]byte
			n, err := unix.Readlinkat(FD(f.in), name, target[:])
			if err != nil {
				return ErrChanged(f.path)
			}
			e.Target = string(target[:n])
		}
		return yield(e)
	}
}

// Unwritten reports whether the draft is sure to hold no writes.
func (d Dir) Unwritten() bool {
	return d.Scan(func(tree.Entry) error { return fs.ErrExist }) == nil
}

// entryCost is the least that a name counts for, so that empty files cannot
// use up the disk's inodes unnoticed.
const entryCost = 1024

// Usage returns the disk space that the sandbox has written, its logs and snapshots aside.
func (d Dir) Usage() (int64, error) {
	parts, err := os.ReadDir(string(d))
	if err != nil {
		return 0, err
	}
	var total int64
	linked := map[uint64]bool{}
	for _, part := range parts {
		if path := d.Path(part.Name()); part.IsDir() && path != d.Runs() && path != d.Snapshots() && err == nil {
			err = walkPath(path, "", func(f found) error {
				size := f.stat.Blocks * 512
				if f.self == nil && f.stat.Nlink > 1 {
					if linked[f.stat.Ino] {
						size = 0
					}
					linked[f.stat.Ino] = true
				}
				total += max(size, entryCost)
				return nil
			})
		}
	}
	return total, err
}
