package sandbox

import (
	"context"
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/project/mirror"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// mirroredDraft is a draft as one pass of its mirror reads and writes it.
type mirroredDraft struct {
	s *Service
	r record
	// whole is the last look.
	whole *draft.Whole
}

func (d *mirroredDraft) close() {
	if d.whole != nil {
		d.whole.Close()
	}
}

func (d *mirroredDraft) scan(ctx context.Context) (_ *draft.Whole, err error) {
	var stack draft.Stack
	if d.r.Frozen != nil {
		if stack, err = d.s.stackOf(d.r, *d.r.Frozen); err != nil {
			return nil, err
		}
	}
	return d.s.viewer(d.r).Whole(ctx, d.s.writes(d.r), stack, d.r.top())
}

func (d *mirroredDraft) look(ctx context.Context) (mirror.Draft, error) {
	whole, err := d.scan(ctx)
	if err != nil {
		return nil, err
	}
	d.close()
	d.whole = whole
	return whole, nil
}

func (d *mirroredDraft) mayReplace(ctx context.Context, path string, hash []byte) error {
	if d.r.ReadOnly {
		return errors.New("the draft is read-only")
	}
	still, err := d.whole.Still(ctx, path, hash)
	if err == nil && !still {
		return mirror.ErrChanged
	}
	return err
}

// Put implements [mirror.Writer].
func (d *mirroredDraft) Put(ctx context.Context, seen mirror.Seen, e tree.Entry, content []byte) error {
	if err := d.mayReplace(ctx, e.Path, seen.Hash); err != nil {
		return err
	}
	return d.s.writes(d.r).PutOne(ctx, draft.Blobs(d.s.Home.MirrorOutbox(d.r.ID)), e, content)
}

// Remove implements [mirror.Writer].
func (d *mirroredDraft) Remove(ctx context.Context, seen []mirror.Seen) error {
	// A folder goes with all that it holds, so that must be known as it is now.
	now, err := d.scan(ctx)
	if err != nil {
		return err
	}
	defer now.Close()
	var versions []draft.Version
	doomed := map[string]bool{}
	for _, e := range seen {
		if err := d.mayReplace(ctx, e.Path, e.Hash); err != nil {
			return err
		}
		children, err := now.Children(e.Path)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(children, func(child tree.Entry) bool { return !doomed[child.Path] }) {
			versions, doomed[e.Path] = append(versions, draft.Version{Entry: tree.Entry{Path: e.Path}}), true
		}
	}
	return d.s.writes(d.r).Put(ctx, "", versions)
}
