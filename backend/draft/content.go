package draft

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// dropUnchanged takes out the files that hold what the host's does, or what
// was applied before.
func (c *comparison) dropUnchanged(ctx context.Context) error {
	for batch := range slices.Chunk(c.doubtful, batchSize) {
		paths := make([]string, len(batch))
		for i, index := range batch {
			paths[i] = c.Changes[index].Path
		}
		hashes, err := c.writes.Hash(ctx, paths)
		if err != nil {
			return err
		}
		for i, index := range batch {
			change := &c.Changes[index]
			applied := c.base.Rebased[change.Path]
			if len(hashes[i]) == sha256.Size && (applied.from(change.After) && bytes.Equal(hashes[i], applied.Hash) ||
				c.mayAgree(change.After, change.Before) && bytes.Equal(hashes[i], c.hashBefore(ctx, change))) {
				c.same = append(c.same, *change)
				change.Path = ""
			}
		}
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool { return change.Path == "" })
	return nil
}

// hashBefore is nil for what cannot be read, which then counts as changed.
func (d *Diff) hashBefore(ctx context.Context, c *Change) []byte {
	if d.origin != nil {
		c.Host = d.host.entry(c.Path)
		c.hostIsBefore = untouched(c.Before, c.Host)
	}
	hash, err := d.hash(ctx, *c, baseSide)
	if err != nil {
		return nil
	}
	return hash
}

// OpenSide reads the base's or, with after, the draft's side of a changed file, and returns its size.
func (d *Diff) OpenSide(ctx context.Context, path string, after bool) (io.ReadCloser, int64, error) {
	c, _ := d.find(path)
	s := sideOf(after)
	if c.entry(s).Kind != tree.File {
		return nil, 0, api.Errorf(api.CodeNotFound, "no change has a file at %.200q on that side", path).Hintf("Give a path from the list of changes.")
	}
	file, err := d.open(ctx, c, s)
	return file, c.entry(s).Size, err
}

func (d *Diff) side(ctx context.Context, c Change, s side) *patch.Side {
	return patch.SideOf(c.entry(s), func() (io.ReadCloser, error) { return d.open(ctx, c, s) })
}

func (d *Diff) sides(ctx context.Context, c Change) (before, after *patch.Side) {
	return d.side(ctx, c, baseSide), d.side(ctx, c, draftSide)
}

// WritePatch writes the changes as a patch that `git apply` takes. That has no
// place for empty folders, or for modes other than the execute bit.
func (d *Diff) WritePatch(ctx context.Context, w io.Writer) error {
	write := patch.Write
	if long, err := d.repo.SHA256(); err != nil {
		return err
	} else if long {
		write = patch.WriteSHA256
	}
	for _, c := range d.Changes {
		if before, after := d.sides(ctx, c); before != nil || after != nil {
			if err := write(w, c.Path, before, after); err != nil {
				return err
			}
		}
	}
	return nil
}

// CountLines fills in the Lines of each change that [Diff.List] returned.
func (d *Diff) CountLines(ctx context.Context, listed []api.Change) error {
	for i, l := range listed {
		var stat patch.Stat
		if c, ok := d.find(string(l.Path)); ok && l.Kind != KindFolder {
			var err error
			if stat, err = patch.Count(d.sides(ctx, c)); err != nil {
				return err
			}
		}
		listed[i].Lines = &api.Lines{Added: stat.Added, Deleted: stat.Deleted, Binary: stat.Binary}
	}
	return nil
}
