//go:build linux

package snapshot

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// restorer makes the writes of a stopped sandbox those of a manifest. Planning
// builds all that is missing on a stage, and touches nothing else.
type restorer struct {
	root, stage *os.File
	packs       *packs
	seen        *manifest

	// nodes become the next look, as they are given their new inodes.
	nodes    []node
	children map[string][]*node
	// others lists the later names of a hard link by its first.
	others map[string][]string
	// anchors holds a name on the stage for each hard link that is made anew.
	anchors map[string]string
	names   int

	moves []move
	// folders are kept, and need their mode, attributes or mtime put back.
	folders []folder
	built   []*node
	// unsynced lists the paths that may not be on disk.
	unsynced []string
}

// move puts what is staged at path, or with nothing staged takes path away.
type move struct{ path, staged string }

type folder struct {
	*node
	had map[string]string
}

func (r *restorer) prepare(m *manifest) {
	r.nodes = slices.DeleteFunc(slices.Clone(m.nodes), func(n node) bool { return n.is(unix.S_IFSOCK) })
	r.children, r.others, r.anchors = map[string][]*node{}, map[string][]string{}, map[string]string{}
	for i := range r.nodes {
		n := &r.nodes[i]
		parent, _ := tree.Split(n.Path)
		r.children[parent] = append(r.children[parent], n)
		if n.First != "" {
			r.others[n.First] = append(r.others[n.First], n.Path)
		}
	}
}

func (r *restorer) newName() string {
	r.names++
	return strconv.Itoa(r.names)
}

// plan compares a folder that stays with the manifest's, and reports whether its names change.
func (r *restorer) plan(dir *os.File, path string) (changes bool, err error) {
	names := allParts
	if path != "" {
		if names, err = dir.Readdirnames(-1); err != nil {
			return false, err
		}
	}
	extra := map[string]bool{}
	for _, name := range names {
		extra[name] = true
	}
	for _, n := range r.children[path] {
		_, name := tree.Split(n.Path)
		delete(extra, name)
		if kept, err := r.keep(n, dir, name); err != nil {
			return false, err
		} else if kept {
			continue
		}
		staged := r.newName()
		if err := r.build(n, r.stage, staged); err != nil {
			return false, err
		}
		r.moves, changes = append(r.moves, move{n.Path, staged}), true
	}
	for name := range extra {
		r.moves, changes = append(r.moves, move{path: tree.Join(path, name)}), true
	}
	return changes, nil
}

// keep reports whether what lies at a name can stay as n.
func (r *restorer) keep(n *node, dir *os.File, name string) (bool, error) {
	st, err := lstat(dir, name)
	now := newNode(n.Path, st)
	if err != nil || !now.is(n.Mode&unix.S_IFMT) {
		return false, unlessAbsent(err)
	}
	var known *node
	if n.is(unix.S_IFREG) {
		known = r.seen.vouch(&now)
	}
	if known != nil {
		now.Attrs = known.Attrs
	} else if err := now.inspect(dir, name); err != nil {
		return false, err
	}
	switch {
	case n.is(unix.S_IFDIR):
		return true, r.keepFolder(n, &now, dir, name)
	case n.is(unix.S_IFCHR):
		return true, nil
	case n.First != "":
		// The first name has decided for all.
		if r.anchors[n.First] != "" {
			return false, nil
		}
	case !n.sameLook(&now), !r.linkedAlike(n, st):
		return false, nil
	case n.is(unix.S_IFREG):
		file, err := openFile(dir, name)
		if err != nil {
			return false, err
		}
		defer file.Close()
		if (known == nil || !known.sameContent(n)) && !r.packs.holds(n, file, func() error { return nil }) {
			return false, nil
		}
		// The overlay ignores fsync, so what the sandbox wrote may be only in memory.
		if len(r.unsynced) <= manySyncs && mayBeDirty(file) {
			r.unsynced = append(r.unsynced, n.Path)
		}
	}
	n.Inode, n.Changed = now.Inode, now.Changed
	return true, nil
}

func (r *restorer) keepFolder(n, now *node, dir *os.File, name string) error {
	self, err := openDir(dir, name)
	if err != nil {
		return err
	}
	defer self.Close()
	changes, err := r.plan(self, n.Path)
	if changes || !n.sameLook(now) || n.modified() != now.modified() || !maps.Equal(n.Attrs, now.Attrs) {
		r.folders, r.unsynced = append(r.folders, folder{n, now.Attrs}), append(r.unsynced, n.Path)
	}
	return err
}

// linkedAlike reports whether a file has the names that n has, and no more.
func (r *restorer) linkedAlike(n *node, st unix.Stat_t) bool {
	others := r.others[n.Path]
	return int(st.Nlink) == len(others)+1 && !slices.ContainsFunc(others, func(path string) bool {
		var other unix.Stat_t
		err := r.in(path, func(dir *os.File, name string) (err error) {
			other, err = lstat(dir, name)
			return err
		})
		return err != nil || other.Ino != st.Ino
	})
}

// in calls use with the folder that holds a path.
func (r *restorer) in(path string, use func(dir *os.File, name string) error) error {
	parent, name := tree.Split(path)
	dir, err := openPath(r.root, parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(dir, name)
}

func mayBeDirty(file *os.File) bool {
	var pages unix.Cachestat_t
	return unix.Cachestat(uint(layer.FD(file)), &unix.CachestatRange{}, &pages, 0) != nil || pages.Dirty+pages.Writeback > 0
}

// build makes n, with all beneath it, at a name on the stage.
func (r *restorer) build(n *node, dir *os.File, name string) (err error) {
	if err := r.packs.claim(block); err != nil {
		return err
	}
	fd := layer.FD(dir)
	if n.is(unix.S_IFREG) {
		r.built = append(r.built, n)
	}
	switch {
	case n.First != "":
		return unix.Linkat(layer.FD(r.stage), r.anchors[n.First], fd, name, 0)
	case n.is(unix.S_IFDIR):
		err = r.buildFolder(n, dir, name)
	case n.is(unix.S_IFREG):
		var file *os.File
		if file, err = layer.Open(fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL); err == nil {
			err = errors.Join(r.packs.extract(n, file), file.Close())
		}
	case n.is(unix.S_IFLNK):
		err = unix.Symlinkat(n.Target, fd, name)
	default:
		err = unix.Mknodat(fd, name, n.Mode, 0)
	}
	if err == nil && r.others[n.Path] != nil {
		r.anchors[n.Path] = r.newName()
		err = unix.Linkat(fd, name, layer.FD(r.stage), r.anchors[n.Path], 0)
	}
	if err != nil {
		return err
	}
	if n.is(unix.S_IFDIR) || n.is(unix.S_IFREG) {
		r.unsynced = append(r.unsynced, n.Path)
	}
	return n.dress(dir, name, nil)
}

func (r *restorer) buildFolder(n *node, dir *os.File, name string) error {
	if err := unix.Mkdirat(layer.FD(dir), name, 0o700); err != nil {
		return err
	}
	self, err := openDir(dir, name)
	if err != nil {
		return err
	}
	defer self.Close()
	for _, child := range r.children[n.Path] {
		_, name := tree.Split(child.Path)
		if err := r.build(child, self, name); err != nil {
			return err
		}
	}
	return nil
}
