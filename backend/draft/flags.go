package draft

import (
	"context"
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/caution"
	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Flag fills in the Flags of each change that [Diff.List] returned.
func (d *Diff) Flag(ctx context.Context, listed []api.Change) {
	for i, l := range listed {
		c, ok := d.find(string(l.Path))
		if !ok || l.Status == api.Deleted {
			continue
		}
		listed[i].Flags = caution.Of(caution.Change{
			Path: c.Path, Before: c.Before, After: c.After, Link: d.linkAt,
			Read: func(after bool) ([]byte, error) {
				s := sideOf(after)
				if e := c.entry(s); e.Kind != tree.File || e.Size > patch.MaxMerge {
					return nil, errors.ErrUnsupported
				}
				return d.readAll(ctx, c, s)
			},
		})
	}
}

// linkAt looks at the project as it would be after an apply.
func (d *Diff) linkAt(path string) (string, bool) {
	if c, ok := d.find(path); ok {
		return c.After.Target, c.After.Kind == tree.Link
	}
	e := d.host.entry(path)
	return e.Target, e.Kind == tree.Link
}
