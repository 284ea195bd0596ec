package draft

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// side is one of the places that a changed file's content can come from.
type side int

const (
	draftSide side = iota
	baseSide
	hostSide
	// mergedSide is made anew each time, so that a large diff holds no content.
	mergedSide
	// givenSide is a person's resolution of a conflict.
	givenSide
)

func sideOf(after bool) side {
	if after {
		return draftSide
	}
	return baseSide
}

func (c Change) entry(s side) tree.Entry {
	switch s {
	case draftSide:
		return c.After
	case baseSide:
		return c.Before
	case hostSide:
		return c.Host
	}
	return c.Result
}

func reader(content []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(content)) }

func (d *Diff) open(ctx context.Context, c Change, s side) (io.ReadCloser, error) {
	switch {
	case s == draftSide && c.partial:
		return reader(c.picked), nil
	case s == draftSide:
		if file := d.writePages.open(ctx, c.After); file != nil {
			return file, nil
		}
		return d.writes.Open(ctx, c.After)
	case s == givenSide:
		return reader(c.given), nil
	case s == mergedSide:
		chunks, err := d.chunks(ctx, c)
		return reader(joinChunks(chunks)), err
	case s == hostSide || c.hostIsBefore:
		// For the base too, so that a guest cannot pass off a change as what was there.
		return d.host.open(c.Host)
	}
	if v, ok := d.origin.applied[c.Path]; ok {
		return d.blobs.Open(v.Hash)
	}
	if file := d.basePages.open(ctx, c.Before); file != nil {
		return file, nil
	}
	return d.origin.stack.Open(ctx, c.Before)
}

// readAll is for a side whose size has been checked.
func (d *Diff) readAll(ctx context.Context, c Change, s side) ([]byte, error) {
	file, err := d.open(ctx, c, s)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, c.entry(s).Size+1))
}

func (d *Diff) hash(ctx context.Context, c Change, s side) ([]byte, error) {
	if d.mounted && s == baseSide && d.origin.applied[c.Path].Hash != nil {
		return d.origin.applied[c.Path].Hash, nil
	}
	file, err := d.open(ctx, c, s)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return hashOf(io.LimitReader(file, c.entry(s).Size+1))
}

func hashOf(content io.Reader) ([]byte, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hash.Sum(nil), err
}

func (d *Diff) sameContent(ctx context.Context, c Change, a, b side) (bool, error) {
	first, errFirst := d.hash(ctx, c, a)
	second, errSecond := d.hash(ctx, c, b)
	return bytes.Equal(first, second), errors.Join(errFirst, errSecond)
}

// keep stores one side in the blobs.
func (d *Diff) keep(ctx context.Context, c Change, s side, as tree.Entry) (Version, error) {
	v := Version{Entry: as}
	if as.Kind != tree.File {
		return v, nil
	}
	file, err := d.open(ctx, c, s)
	if err != nil {
		return v, err
	}
	defer file.Close()
	v.Hash, err = d.blobs.put(file, as.Size)
	return v, err
}
