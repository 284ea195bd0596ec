package draft

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// seen returns the change at path, if it is still at the revision that a person saw.
func (d *Diff) seen(path api.Text, revision string) (*Change, error) {
	i, ok := d.index(string(path))
	if !ok || d.Changes[i].revision() != revision {
		return nil, api.Errorf(api.CodeConflict, "nothing was done: %.200q is not among the changes as it was seen", path).Hintf("Look at it again.")
	}
	return &d.Changes[i], nil
}

// pick returns a file with only the chosen hunks, or with all but those.
func (d *Diff) pick(ctx context.Context, h api.Hunks, chosen bool) (c *Change, content []byte, all bool, _ error) {
	c, err := d.seen(h.Path, h.Revision)
	if err != nil {
		return nil, nil, false, err
	}
	whole := api.Errorf(api.CodeInvalidRequest, "%q has no hunks to choose from", c.Path).Hintf("Only a text file that both sides have is split. Name its path.")
	if c.Before.Kind != tree.File || c.After.Kind != tree.File || max(c.Before.Size, c.After.Size) > patch.MaxMerge {
		return nil, nil, false, whole
	}
	var texts [2][]byte
	for i, s := range []side{baseSide, draftSide} {
		if texts[i], err = d.readAll(ctx, *c, s); err != nil {
			return nil, nil, false, err
		} else if !patch.IsText(texts[i]) {
			return nil, nil, false, whole
		}
	}
	named := slices.Compact(slices.Sorted(slices.Values(h.Hunks)))
	content, hunks := patch.Pick(texts[0], texts[1], func(hunk int) bool {
		_, ok := slices.BinarySearch(named, hunk)
		return ok == chosen
	})
	if len(named) == 0 || named[0] < 0 || named[len(named)-1] >= hunks {
		return nil, nil, false, api.Errorf(api.CodeInvalidRequest, "%q has %d hunks, and others were named", c.Path, hunks).Hintf("Count them from 0.")
	}
	return c, content, len(named) == hunks, nil
}

// KeepHunks narrows files' changes to some of their hunks, for an apply. A
// change of mode goes with the last of them.
func (d *Diff) KeepHunks(ctx context.Context, choices []api.Hunks) error {
	for _, h := range choices {
		c, content, all, err := d.pick(ctx, h, true)
		if err != nil {
			return err
		} else if all {
			continue
		}
		c.partial, c.picked, c.source = true, content, draftSide
		c.After.Size, c.After.Perm = int64(len(content)), c.Before.Perm
		if c.Result = c.After; d.origin != nil {
			if err := d.meet(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// WithoutHunks returns files as the draft must have them to lose some hunks.
func (d *Diff) WithoutHunks(ctx context.Context, choices []api.Hunks) (versions []Version, _ error) {
	for _, h := range choices {
		c, content, _, err := d.pick(ctx, h, false)
		if err != nil {
			return nil, err
		}
		v := Version{Entry: tree.Entry{Path: c.Path, Kind: tree.File, Perm: c.After.Perm, Size: int64(len(content))}}
		if v.Hash, err = d.blobs.put(reader(content), v.Entry.Size); err != nil {
			return nil, err
		}
		versions = append(versions, v)
	}
	return versions, nil
}

// Conflict shows what the project and the draft have each done to a path.
func (d *Diff) Conflict(ctx context.Context, path string) (api.Conflict, error) {
	c, ok := d.find(path)
	if !ok || c.Conflict == "" {
		return api.Conflict{}, api.Errorf(api.CodeNotFound, "there is no conflict at %.200q", path).Hintf("List the changes again.")
	}
	conflict := api.Conflict{Path: api.Text(path), Revision: c.revision(), Reason: c.Conflict, Chunks: []api.Chunk{}}
	if d.origin == nil {
		return conflict, nil
	}
	chunks, err := d.chunks(ctx, c)
	for _, chunk := range chunks {
		conflict.Chunks = append(conflict.Chunks, api.Chunk{
			Conflict: chunk.Conflict, Text: api.Text(chunk.Text), Project: api.Text(chunk.Project), Base: api.Text(chunk.Base), Draft: api.Text(chunk.Draft),
		})
	}
	return conflict, err
}

// Resolve settles conflicts as a person has decided.
func (d *Diff) Resolve(resolutions []api.Resolution) error {
	for _, r := range resolutions {
		c, err := d.seen(r.Path, r.Revision)
		if err != nil {
			return err
		}
		refuse := func(why string) *api.Error {
			return api.Errorf(api.CodeConflict, "cannot take the %s for %q: %s", r.Take, c.Path, why)
		}
		switch {
		case c.Conflict == "":
			return refuse("it has no conflict").Hintf("Look at it again.")
		case r.Take == api.TakeProject && d.origin == nil:
			return refuse("the base is live").Hintf("Discard that path.")
		case r.Take == api.TakeProject:
			c.agreed, d.kept = true, append(d.kept, r.Path)
		case r.Take == api.TakeContent && c.After.Kind != tree.File:
			return refuse("the draft has no file there").Hintf("Take the draft or the project.")
		case c.Conflict == hostReplacedFolder || c.Host.Kind == tree.Special || c.Host.Kind == tree.Dir && c.After.Kind != tree.Dir && d.origin != nil:
			return refuse("what the project has is in the way").Hintf("Move that away on the host, or take the project.")
		case r.Take == api.TakeContent:
			c.given, c.source, c.Result.Size = []byte(r.Content), givenSide, int64(len(r.Content))
		}
		if !c.agreed && c.Host.Kind != 0 && c.Host.Kind != tree.Dir {
			d.overwritten = append(d.overwritten, r.Path)
		}
		c.Conflict = ""
	}
	return d.keepAgreed()
}

// Overwritten lists the files and links of the project that the resolutions replace or delete.
func (d *Diff) Overwritten() []api.Text { return d.overwritten }

// keepAgreed takes out the changes that the project is not to get, and so the
// deletions of the folders above what it keeps.
func (d *Diff) keepAgreed() error {
	var kept []string
	for _, c := range d.Changes {
		if c.agreed {
			if d.agreed = append(d.agreed, c); c.Host.Kind != 0 {
				kept = append(kept, c.Path)
			}
		}
	}
	above := parentsOf(kept)
	d.Changes = slices.DeleteFunc(d.Changes, func(c Change) bool { return c.agreed || above[c.Path] && c.After.Kind == 0 })
	for _, c := range d.Changes {
		if above[c.Path] && c.After.Kind != tree.Dir {
			return api.Errorf(api.CodeConflict, "the draft has a file at %q, where the project is to keep a folder", c.Path).Hintf("Discard that path.")
		}
	}
	return nil
}
