//go:build linux

package snapshot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Mapped reports whether a process may have a file mapped shared and writable,
// and so can write to it while its times stay.
type Mapped func(name string, inode uint64) bool

// look is one walk of the writes, which stores the content that no earlier one did.
type look struct {
	ctx     context.Context
	packs   *packs
	earlier []*manifest
	// skip holds the paths at and beneath which no content is stored.
	skip map[string]bool
	// rough leaves out a file that will not hold still, for a later look to take.
	rough bool

	since  int64
	mapped Mapped
	nodes  []node
	// firsts finds the first name of a hard link in nodes.
	firsts   map[uint64]int
	skipping string
	// missed says that a rough look left a file out.
	missed bool
}

var errRestless = errors.New("the file changes too fast to be copied")

func (l *look) walk(root *os.File, parts []string, live Live) (*manifest, error) {
	// In this order: the first write through a later mapping sets a later ctime.
	l.since = tick()
	var err error
	if l.mapped, err = live.Mapped(); err != nil {
		return nil, err
	}
	if inMemory(root) {
		l.mapped = func(string, uint64) bool { return true }
	}
	l.firsts = map[uint64]int{}
	for _, part := range parts {
		if err := l.walkPart(root, part); err != nil {
			return nil, err
		}
	}
	return newManifest(l.nodes), nil
}

// inMemory reports a file system on which writes through a mapping may set no time at all.
func inMemory(dir *os.File) bool {
	var disk unix.Statfs_t
	return unix.Fstatfs(layer.FD(dir), &disk) == nil && disk.Type == unix.TMPFS_MAGIC
}

func (l *look) walkPart(root *os.File, part string) error {
	dir, err := openDir(root, part)
	if err != nil {
		return unlessAbsent(err)
	}
	defer dir.Close()
	st, err := lstat(dir, "")
	if err == nil {
		err = l.visit(part, st, root)
	}
	if err != nil {
		return err
	}
	return layer.Walk(dir, func(path string, st unix.Stat_t, in *os.File) error { return l.visit(part+"/"+path, st, in) })
}

func (l *look) visit(path string, st unix.Stat_t, in *os.File) error {
	if err := l.ctx.Err(); err != nil || layer.IsUpload(path, st) {
		return err
	}
	if len(l.nodes) == tree.MaxEntries {
		return wire.Errorf("too_large", "the sandbox has written more than %d paths", tree.MaxEntries).Hintf("Delete some inside the sandbox.")
	}
	if l.skipping != "" && !tree.Within(path, l.skipping) {
		l.skipping = ""
	}
	if l.skipping == "" && l.skip[path] {
		l.skipping = path
	}
	_, name := tree.Split(path)
	n := newNode(path, st)
	linked := st.Nlink > 1 && !n.is(unix.S_IFDIR) && !n.is(unix.S_IFCHR) && !n.is(unix.S_IFSOCK)
	var err error
	switch first, later := l.firsts[n.Inode]; {
	case n.is(unix.S_IFREG) && l.skipping != "":
		n.Skipped = true
	case linked && later && l.nodes[first].sameStat(&n):
		n = l.nodes[first]
		n.Path, n.First = path, n.Path
	case n.is(unix.S_IFREG):
		err = l.file(&n, in, name)
	case n.is(unix.S_IFDIR):
		// What it holds is visited even if it has moved since, and needs a parent.
		if err = n.inspect(in, name); gone(err) {
			err = nil
		}
	default:
		err = n.inspect(in, name)
	}
	switch restless := errors.Is(err, errRestless); {
	case gone(err), restless && l.rough:
		l.missed = true
		return nil
	case restless:
		return layer.ErrChanged(path)
	case err != nil:
		return err
	}
	if linked && n.First == "" && !n.Skipped {
		l.firsts[n.Inode] = len(l.nodes)
	}
	l.nodes = append(l.nodes, n)
	return nil
}

// gone reports whether a name has vanished, or is now of another kind.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EINVAL)
}

const (
	// A small file that changes during its copy is copied again, up to tries times.
	tries     = 4
	smallFile = 1 << 20
)

func (l *look) file(n *node, in *os.File, name string) error {
	unsure := func() bool { return recent(n.Changed, l.since) || l.mapped(name, n.Inode) }
	for _, m := range l.earlier {
		if old := m.vouch(n); old != nil {
			n.share(old)
			n.Attrs, n.Unsure = old.Attrs, unsure()
			return nil
		}
	}
	file, err := openFile(in, name)
	if errors.Is(err, unix.EWOULDBLOCK) {
		// A process holds a lease on it.
		return errRestless
	} else if err != nil {
		return err
	}
	defer file.Close()
	st, err := lstat(file, "")
	for try := 1; err == nil; try++ {
		if *n = newNode(n.Path, st); !n.is(unix.S_IFREG) {
			return fs.ErrNotExist
		}
		n.Unsure = unsure()
		err = l.store(n, file)
		short := errors.Is(err, io.ErrUnexpectedEOF)
		if err == nil || short {
			st, err = lstat(file, "")
		}
		short = short || st.Size < n.Size
		switch {
		case err != nil:
		case !short && (st.Ctim.Nano() == n.Changed || n.Size > smallFile || try == tries):
			return n.inspect(in, name)
		case try == tries:
			return errRestless
		}
	}
	return err
}

// store shares the content of an earlier look if it is the same, and copies it otherwise.
func (l *look) store(n *node, file *os.File) error {
	var tried node
	for _, m := range l.earlier {
		for _, old := range []*node{m.index().byPath[n.Path], m.byInode[n.Inode]} {
			if old == nil || old.Pack == 0 || old.Size != n.Size || old.sameContent(&tried) {
				continue
			}
			if tried = *old; l.packs.holds(old, file, l.ctx.Err) {
				n.share(old)
				return nil
			}
		}
	}
	return l.packs.add(n, file, l.ctx.Err)
}
