// Package listing shows the files of a sandbox with a frozen base as it sees
// them, and compares two such trees. It never looks at the project.
package listing

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Tree is a base with a sandbox's writes over it, as they were scanned. It has
// no .git, in any spelling or at any depth.
type Tree struct {
	stack  draft.Stack
	writes draft.Writes
	byPath map[string]*write
}

type write struct {
	tree.Entry
	children []*write
	// covers is set where nothing of the base shows beneath this path.
	covers bool
}

// Of scans the writes. The stack is read only as far as later calls need.
func Of(ctx context.Context, stack draft.Stack, writes draft.Writes) (*Tree, error) {
	t := &Tree{stack, writes, map[string]*write{"": {Entry: tree.Entry{Kind: tree.Dir}}}}
	var tally draft.Tally
	err := writes.Scan(ctx, func(e tree.Entry) error {
		if err := tally.Count(e); err != nil {
			return err
		}
		if gitrepo.IsGitPath(e.Path) {
			return nil
		}
		dir, _ := tree.Split(e.Path)
		parent := t.byPath[dir]
		if err := tally.Keep(e, parent != nil && parent.Kind == tree.Dir && t.byPath[e.Path] == nil); err != nil {
			return err
		}
		w := &write{Entry: e, covers: parent.covers || e.Opaque || e.Kind != tree.Dir}
		w.Opaque = false
		t.byPath[e.Path], parent.children = w, append(parent.children, w)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Written reports whether the sandbox wrote or deleted this very path.
func (t *Tree) Written(path string) bool { return t.byPath[path] != nil }

// baseShows reports whether the base shows in a folder.
func (t *Tree) baseShows(dir string) bool {
	for t.byPath[dir] == nil {
		dir, _ = tree.Split(dir)
	}
	return !t.byPath[dir].covers
}

// Lookup returns an entry with no Kind where nothing is. It follows no link.
func (t *Tree) Lookup(path string) tree.Entry {
	switch w := t.byPath[path]; {
	case w != nil && w.Kind != tree.Deleted:
		return w.Entry
	case w == nil && t.baseShows(path) && !gitrepo.IsGitPath(path):
		return t.stack.Lookup(path)
	}
	return tree.Entry{}
}

// Children lists a folder by name. The root is "".
func (t *Tree) Children(dir string) (children []tree.Entry) {
	if t.baseShows(dir) {
		for _, e := range t.stack.Children(dir) {
			if !t.Written(e.Path) && !gitrepo.IsGitPath(e.Path) {
				children = append(children, e)
			}
		}
	}
	if w := t.byPath[dir]; w != nil {
		for _, child := range w.children {
			if child.Kind != tree.Deleted {
				children = append(children, child.Entry)
			}
		}
	}
	slices.SortFunc(children, func(a, b tree.Entry) int { return strings.Compare(a.Path, b.Path) })
	return children
}

// Open reads a file, and fails if that is no longer as it was scanned.
func (t *Tree) Open(ctx context.Context, file tree.Entry) (io.ReadCloser, error) {
	if t.Written(file.Path) {
		return t.writes.Open(ctx, file)
	}
	return t.stack.Open(ctx, file)
}
