package listing

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Change is a path at which two trees differ. Either side may have no Kind.
type Change struct {
	Path          string
	Before, After tree.Entry
	// Unsure marks files of one size and mode, which only [Confirm] can tell apart.
	Unsure bool
}

// Compare lists the changes from a to b by path, without reading any file. If
// both were made of the same Stack value, it visits only what they wrote or covered.
func Compare(a, b *Tree) []Change {
	c := comparison{a: a, b: b, sameBase: reflect.ValueOf(a.stack).Comparable() && a.stack == b.stack}
	c.folder("", true, true)
	slices.SortFunc(c.changes, func(x, y Change) int { return strings.Compare(x.Path, y.Path) })
	return c.changes
}

type comparison struct {
	a, b     *Tree
	sameBase bool
	changes  []Change
}

// folder compares what a path holds, which is a folder in a, in b or in both.
func (c *comparison) folder(dir string, inA, inB bool) {
	paths := map[string]bool{}
	onlyWrites := c.sameBase && inA && inB && c.a.baseShows(dir) && c.b.baseShows(dir)
	for _, t := range []*Tree{c.a, c.b} {
		if !onlyWrites {
			for _, e := range t.Children(dir) {
				paths[e.Path] = true
			}
		} else if w := t.byPath[dir]; w != nil {
			for _, child := range w.children {
				paths[child.Path] = true
			}
		}
	}
	for path := range paths {
		before, after := c.a.Lookup(path), c.b.Lookup(path)
		switch {
		case before.Kind != after.Kind || before.Perm != after.Perm || before.Target != after.Target,
			before.Kind == tree.File && before.Size != after.Size:
			c.changes = append(c.changes, Change{Path: path, Before: before, After: after})
		case before.Kind == tree.File && before.Size > 0 && !c.sameFile(before, after):
			c.changes = append(c.changes, Change{Path: path, Before: before, After: after, Unsure: true})
		}
		if before.Kind == tree.Dir || after.Kind == tree.Dir {
			c.folder(path, before.Kind == tree.Dir, after.Kind == tree.Dir)
		}
	}
}

// sameFile reports whether two entries are one file, which nothing touched between them.
func (c *comparison) sameFile(before, after tree.Entry) bool {
	written := c.a.Written(before.Path)
	return written == c.b.Written(after.Path) && (c.sameBase && !written || before.Changed != 0 && before == after)
}

// hashBatch paths fit in one message, however long they are.
const hashBatch = 2048

// Confirm returns the changes less the Unsure ones whose content is the same.
func Confirm(ctx context.Context, a, b *Tree, changes []Change) (confirmed []Change, _ error) {
	for batch := range slices.Chunk(changes, hashBatch) {
		var paths []string
		for _, c := range batch {
			if c.Unsure {
				paths = append(paths, c.Path)
			}
		}
		before, err := a.hashes(ctx, paths)
		if err != nil {
			return nil, err
		}
		after, err := b.hashes(ctx, paths)
		if err != nil {
			return nil, err
		}
		for _, c := range batch {
			if len(before[c.Path]) != sha256.Size || !bytes.Equal(before[c.Path], after[c.Path]) {
				confirmed = append(confirmed, Change{Path: c.Path, Before: c.Before, After: c.After})
			}
		}
	}
	return confirmed, nil
}

func (t *Tree) hashes(ctx context.Context, paths []string) (map[string][]byte, error) {
	byPath := map[string][]byte{}
	var written []string
	for _, path := range paths {
		if t.Written(path) {
			written = append(written, path)
			continue
		}
		file, err := t.stack.Open(ctx, t.stack.Lookup(path))
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		_, err = io.Copy(hash, file)
		if _ = file.Close(); err != nil {
			return nil, err
		}
		byPath[path] = hash.Sum(nil)
	}
	if len(written) == 0 {
		return byPath, nil
	}
	hashes, err := t.writes.Hash(ctx, written)
	for i, hash := range hashes[:min(len(hashes), len(written))] {
		byPath[written[i]] = hash
	}
	return byPath, err
}
