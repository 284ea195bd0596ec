package draft

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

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
				c.mayAgree(change.After, change.Before) && bytes.Equal(hashes[i], c.hashHost(change.Before))) {
				c.same = append(c.same, *change)
				change.Path = ""
			}
		}
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool { return change.Path == "" })
	return nil
}

func (d *Diff) hashHost(e tree.Entry) []byte {
	file, err := d.openHost(e)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

// openHost opens a file of the project, if it is still the one that was compared.
func (d *Diff) openHost(e tree.Entry) (io.ReadCloser, error) {
	file, err := d.root.OpenFile(e.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidProject, "cannot read the project: %v", err).Hintf("Make that path readable, and try again.")
	}
	if info, err := file.Stat(); err != nil || !e.Untouched(tree.FromInfo("", info)) {
		_ = file.Close()
		return nil, api.Errorf(api.CodeConflict, "%q changed on the host while it was being read", e.Path).Hintf("Try again.")
	}
	return file, nil
}

// Open reads one of the draft's files.
func (d *Diff) Open(ctx context.Context, e tree.Entry) (io.ReadCloser, error) {
	return d.writes.Open(ctx, e)
}

// OpenSide reads the project's or, with after, the draft's side of a changed file, and returns its size.
func (d *Diff) OpenSide(ctx context.Context, path string, after bool) (io.ReadCloser, int64, error) {
	c, _ := d.find(path)
	switch {
	case after && c.After.Kind == tree.File:
		file, err := d.Open(ctx, c.After)
		return file, c.After.Size, err
	case !after && c.Before.Kind == tree.File:
		file, err := d.openHost(c.Before)
		return file, c.Before.Size, err
	}
	return nil, 0, api.Errorf(api.CodeNotFound, "no change has a file at %.200q on that side", path).Hintf("Give a path from the list of changes.")
}

func side(e tree.Entry, open func(tree.Entry) (io.ReadCloser, error)) *patch.Side {
	switch {
	case e.Kind == tree.Link:
		return &patch.Side{Mode: 0o120000, Size: int64(len(e.Target)), Open: func() (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(e.Target)), nil
		}}
	case e.Kind != tree.File:
		return nil
	}
	s := &patch.Side{Mode: 0o100644, Size: e.Size, Open: func() (io.ReadCloser, error) { return open(e) }}
	if e.Perm&fs.FileMode(0o100) != 0 {
		s.Mode = 0o100755
	}
	return s
}

func (d *Diff) sides(ctx context.Context, c Change) (before, after *patch.Side) {
	return side(c.Before, d.openHost), side(c.After, func(e tree.Entry) (io.ReadCloser, error) { return d.Open(ctx, e) })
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
		if c, ok := d.find(string(l.Path)); ok && l.Kind != kindFolder {
			var err error
			if stat, err = patch.Count(d.sides(ctx, c)); err != nil {
				return err
			}
		}
		listed[i].Lines = &api.Lines{Added: stat.Added, Deleted: stat.Deleted, Binary: stat.Binary}
	}
	return nil
}
