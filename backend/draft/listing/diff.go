package listing

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Diff is a comparison as people read it.
type Diff struct {
	from, to *Tree
	changes  []Change
	ignored  int
}

// NewDiff compares what lies at and beneath paths, or else everything. What is
// ignored is only counted, and sockets, FIFOs and devices count as absent.
func NewDiff(ctx context.Context, from, to *Tree, paths []string, ignored func(path string, isDir bool) bool) (_ *Diff, err error) {
	d := &Diff{from: from, to: to}
	for _, c := range Compare(from, to) {
		for _, e := range []*tree.Entry{&c.Before, &c.After} {
			if e.Kind == tree.Special {
				*e = tree.Entry{}
			}
		}
		listed := func(e tree.Entry) bool { return e.Kind != 0 && !ignored(c.Path, e.Kind == tree.Dir) }
		switch {
		case len(paths) > 0 && !slices.ContainsFunc(paths, func(dir string) bool { return tree.Within(c.Path, dir) }):
		case listed(c.Before) || listed(c.After):
			d.changes = append(d.changes, c)
		case c.Unsure && c.Before.Modified == c.After.Modified:
			// A restore or a fork made it anew. A count is not worth reading it for.
		case isLeaf(c.Before) || isLeaf(c.After):
			d.ignored++
		}
	}
	d.changes, err = Confirm(ctx, from, to, d.changes)
	return d, err
}

// List returns the changes, with a folder only where none beneath it tells the same.
func (d *Diff) List(ctx context.Context, lines bool) (api.Changes, error) {
	implied := map[string]bool{}
	for _, c := range d.changes {
		dir, _ := tree.Split(c.Path)
		implied[dir] = true
	}
	list := []api.Change{}
	for _, c := range d.changes {
		var stat patch.Stat
		if lines {
			var err error
			if stat, err = patch.Count(d.from.side(ctx, c.Before), d.to.side(ctx, c.After)); err != nil {
				return api.Changes{}, err
			}
		}
		for _, change := range draft.Listed(c.Path, c.Before, c.After, implied[c.Path]) {
			revision := sha256.Sum256(fmt.Appendf(nil, "%#v", c))
			change.Revision = fmt.Sprintf("%x", revision[:8])
			if lines && change.Kind == draft.KindFolder {
				change.Lines = &api.Lines{}
			} else if lines {
				change.Lines = &api.Lines{Added: stat.Added, Deleted: stat.Deleted, Binary: stat.Binary}
			}
			list = append(list, change)
		}
	}
	return api.Changes{Changes: list, Held: []api.Held{}, Summary: api.Summary{Changes: len(list), Ignored: d.ignored}}, nil
}

// WritePatch writes the changes as a patch, with the object names of a SHA-256
// repository if long is set.
func (d *Diff) WritePatch(ctx context.Context, w io.Writer, long bool) error {
	write := patch.Write
	if long {
		write = patch.WriteSHA256
	}
	for _, c := range d.changes {
		if err := write(w, c.Path, d.from.side(ctx, c.Before), d.to.side(ctx, c.After)); err != nil {
			return err
		}
	}
	return nil
}

func isLeaf(e tree.Entry) bool { return e.Kind == tree.File || e.Kind == tree.Link }

func (t *Tree) side(ctx context.Context, e tree.Entry) *patch.Side {
	return patch.SideOf(e, func() (io.ReadCloser, error) { return t.Open(ctx, e) })
}
