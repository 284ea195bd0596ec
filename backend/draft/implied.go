package draft

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// addImplied makes up for changes that leave no trace in the writes: the deletion
// of an applied path, which no layer has, and what a sync put in the layers and
// an undo then took out of the base.
func (s *scanner) addImplied(o *origin) {
	for _, path := range slices.Sorted(maps.Keys(o.applied)) {
		shown := o.stack.Lookup(path)
		if s.byPath[path] != nil || shown.Kind == 0 && o.entry(path).Kind == 0 {
			continue
		}
		switch parent := s.openParent(o, path); {
		case parent == nil:
		case shown.Kind == 0:
			s.imply(parent, tree.Entry{Path: path, Kind: tree.Deleted})
		default:
			if s.imply(parent, shown); s.ignore.Ignored(path, shown.Kind == tree.Dir) {
				s.byPath[path].ignored = 1
			}
		}
	}
}

// openParent returns the folder of path, unless a write above tells of path already.
func (s *scanner) openParent(o *origin, path string) *write {
	dir := s.root
	for parent := range tree.Parents(path) {
		if e := o.stack.Lookup(parent); s.byPath[parent] == nil && e.Kind == tree.Dir {
			s.imply(dir, e)
		}
		if dir = s.byPath[parent]; dir == nil || dir.Kind != tree.Dir || dir.Opaque || dir.ignored > 0 {
			return nil
		}
	}
	return dir
}

func (s *scanner) imply(parent *write, e tree.Entry) {
	e.Opaque = false
	w := &write{Entry: e, implied: true}
	s.byPath[e.Path], parent.children = w, append(parent.children, w)
}

func (w *write) isImplied() bool { return w != nil && w.implied }

// withImplied reads implied writes from the layers.
type withImplied struct {
	Writes
	stack   Stack
	written map[string]*write
}

func (w withImplied) Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error) {
	if w.written[file.Path].isImplied() {
		return w.stack.Open(ctx, file)
	}
	return w.Writes.Open(ctx, file)
}

func (w withImplied) Hash(ctx context.Context, paths []string) ([][]byte, error) {
	written, err := w.Writes.Hash(ctx, slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return w.written[path].isImplied() }))
	hashes := make([][]byte, len(paths))
	for i := 0; err == nil && i < len(paths); i++ {
		if file := w.written[paths[i]]; file.isImplied() {
			hashes[i], err = hashIn(ctx, w.stack, file.Entry)
		} else {
			hashes[i], written = written[0], written[1:]
		}
	}
	return hashes, err
}

func hashIn(ctx context.Context, stack Stack, e tree.Entry) ([]byte, error) {
	file, err := stack.Open(ctx, e)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hashOf(io.LimitReader(file, e.Size+1))
}

// putFoldersAbove gives an implied write the folders that the next base lacks.
func (m *mover) putFoldersAbove(path string, done map[string]bool) {
	for parent := range tree.Parents(path) {
		if _, changed := m.find(parent); !changed && !done[parent] && m.next.Lookup(parent).Kind != tree.Dir {
			m.Put, done[parent] = append(m.Put, Version{Entry: m.written[parent].Entry}), true
		}
	}
}
