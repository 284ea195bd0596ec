package setup

import (
	"path"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxKeptBytes bounds the names of the kept paths, which travel in one message.
	maxKeptBytes = 2 << 20
	entryBytes   = 16
	maxDropped   = 1000
)

// seen reports whether setup starts with a folder of the base.
func (p Project) seen(dir string) bool {
	return !p.Ignored(dir, true) || slices.ContainsFunc(p.Include, func(in string) bool { return tree.Within(dir, in) || tree.Within(in, dir) })
}

// Unseen lists the base's ignored folders. Setup starts without them, so that
// its result does not depend on what the user has installed.
func (p Project) Unseen() (dirs []string) {
	var visit func(dir string)
	visit = func(dir string) {
		for _, e := range p.Children(dir) {
			switch {
			case e.Kind != tree.Dir || path.Base(e.Path) == ".git":
			case p.seen(e.Path):
				visit(e.Path)
			default:
				dirs = append(dirs, e.Path)
			}
		}
	}
	visit("")
	return dirs
}

// Free reports whether setup may keep a path.
func (p Project) Free(name string, isDir bool) bool {
	return path.Base(name) != ".git" && !p.Hidden(name, isDir) && p.Ignored(name, isDir)
}

// Sort puts in built the writes to keep, and returns the first of the others.
// Scan yields each write before those beneath it, and is not trusted.
func (p Project) Sort(scan func(yield func(tree.Entry) error) error, built *wire.Built) (dropped []string, _ error) {
	built.Perm = p.Lookup("").Perm
	// open holds the folders above the write, of which the first made are in built.
	var open []tree.Entry
	closed, made, size := "", 0, 0
	err := scan(func(e tree.Entry) error {
		if err := e.Check(); err != nil || closed != "" && tree.Within(e.Path, closed) {
			return err
		}
		for len(open) > 0 && !tree.Within(e.Path, open[len(open)-1].Path) {
			open = open[:len(open)-1]
		}
		made, closed = min(made, len(open)), e.Path
		isDir, was := e.Kind == tree.Dir, p.Lookup(e.Path)
		switch {
		case path.Base(e.Path) == ".git", e.Kind == tree.Special, e.Kind == tree.Deleted && p.Ignored(e.Path, was.Kind == tree.Dir):
		case e.Kind != tree.Deleted && p.Free(e.Path, isDir) && (was.Kind == 0 || p.Free(e.Path, was.Kind == tree.Dir)):
			for _, folder := range open[made:] {
				built.Folders, size = append(built.Folders, folder), size+len(folder.Path)+entryBytes
			}
			// Opaque, or a folder that the user makes later would mix with it.
			built.Keep = append(built.Keep, tree.Entry{Path: e.Path, Opaque: isDir && (e.Opaque || !p.seen(e.Path))})
			if made, size = len(open), size+len(e.Path)+entryBytes; size > maxKeptBytes {
				return api.Errorf(api.CodeTooLarge, "setup wrote too many separate paths that git ignores").Hintf("Have it write into a few folders, and git-ignore those.")
			}
		case isDir && !p.Hidden(e.Path, true) && (was.Kind == 0 || was.Kind == tree.Dir):
			if was.Kind == tree.Dir {
				e.Perm = was.Perm
			}
			open, closed = append(open, tree.Entry{Path: e.Path, Perm: e.Perm}), ""
		case len(dropped) < maxDropped:
			dropped = append(dropped, e.Path)
		}
		return nil
	})
	return dropped, err
}
