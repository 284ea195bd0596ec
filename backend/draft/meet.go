package draft

import (
	"bytes"
	"context"
	"io/fs"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft/patch"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const hostReplacedFolder = "in a folder that was replaced on the host"

// meetProject sets each change of a frozen base beside what the project holds now.
func (c *comparison) meetProject(ctx context.Context) error {
	// Innermost first, since a folder can go only after all that it holds.
	going, shielded := map[string]bool{}, map[string]bool{}
	for i := len(c.Changes) - 1; i >= 0; i-- {
		change := &c.Changes[i]
		if err := c.meet(ctx, change); err != nil {
			return err
		}
		emptied := change.Host.Kind != tree.Dir || change.Before.Kind != tree.Dir || change.After.Kind == tree.Dir || c.emptied(change.Path, going, shielded)
		switch {
		case emptied:
			going[change.Path] = true
		case change.After.Kind == 0:
			change.Path = ""
		case shielded[change.Path]:
			// No answer to a conflict could make room for it.
			c.hold(change.Path, heldFolder)
			change.Path = ""
		default:
			change.Conflict = hostChanged
		}
	}
	for _, change := range c.Changes {
		if change.agreed {
			c.agreed = append(c.agreed, change)
		}
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool { return change.Path == "" || change.agreed })
	for i := range c.Changes {
		if change := &c.Changes[i]; change.After.Kind != 0 && change.Conflict == "" && c.wayBlocked(change.Path) {
			change.Conflict = hostReplacedFolder
		}
	}
	return c.host.err
}

// emptied reports whether all that the host has in a folder is going, and names
// the rest. It adds the folder to shielded if that holds what apply never deletes.
func (c *comparison) emptied(dir string, going, shielded map[string]bool) bool {
	all := true
	for _, name := range c.host.names(dir) {
		path := tree.Join(dir, name)
		if going[path] {
			continue
		}
		all = false
		if e := c.host.entry(path); c.origin.entry(path).Kind != 0 || e.Kind == 0 {
			shielded[dir] = shielded[dir] || shielded[path]
		} else if c.mayDelete(e) {
			c.hold(path, heldNew)
		} else {
			shielded[dir] = true
		}
	}
	return all
}

// wayBlocked reports whether the host has a file or a link where path needs a folder.
func (d *Diff) wayBlocked(path string) bool {
	for parent := range tree.Parents(path) {
		if e := d.host.folder(parent); e.Kind != 0 && e.Kind != tree.Dir {
			change, _ := d.find(parent)
			return change.After.Kind != tree.Dir || change.Before.Kind == tree.Dir
		}
	}
	return false
}

// meet judges one change: the project has it, can take it as it is, can merge it, or conflicts.
func (d *Diff) meet(ctx context.Context, c *Change) error {
	if c.Host.Kind == 0 {
		c.Host = d.host.entry(c.Path)
	}
	base, host, draft := c.Before, c.Host, c.After
	c.Result, c.Conflict, c.Merges, c.agreed = draft, "", false, false
	if base.Kind == draft.Kind && host.Kind == draft.Kind {
		c.Result.Perm = mergePerm(base.Perm, host.Perm, draft.Perm)
	}
	var err error
	if c.hostIsBefore, err = d.hostHolds(ctx, c, baseSide); err != nil {
		return err
	}
	if c.hostIsBefore || host.Kind == 0 && (base.Kind == tree.Dir) != (draft.Kind == tree.Dir) && draft.Kind != 0 {
		c.agreed = host.Kind == tree.Dir && draft.Kind == tree.Dir && c.Result.Perm == host.Perm
		if !c.agreed && host.Kind == tree.File && c.Result.Perm == host.Perm && base.Perm != draft.Perm {
			c.agreed, err = d.hostHolds(ctx, c, draftSide)
		}
		return err
	}
	hostIsAfter, err := d.hostHolds(ctx, c, draftSide)
	switch {
	case err != nil:
	case hostIsAfter && base.Kind != draft.Kind && (host.Kind != tree.File || (host.Perm^draft.Perm)&0o100 == 0):
		// Both made it, each with a umask of its own.
		c.agreed = true
	case hostIsAfter:
		c.agreed = c.Result.Perm == host.Perm
	case host.Kind == 0 && draft.Kind == tree.Dir:
		// Only its mode changed. What the draft has put in it brings it back.
		c.agreed = true
	case host.Kind == 0:
		c.Conflict = hostDeleted
	case base.Kind == 0:
		c.Conflict = hostMade
	case base.Kind == tree.File && host.Kind == tree.File && draft.Kind == tree.File && !d.mounted:
		err = d.tryMerge(ctx, c)
	default:
		c.Conflict = hostChanged
	}
	return err
}

// mergePerm takes the bits that the draft changed, and the host's for the rest.
func mergePerm(base, host, draft fs.FileMode) fs.FileMode {
	changed := base ^ draft
	return host&^changed | draft&changed
}

// hostHolds reports whether the project has the content of one side, whatever its mode.
func (d *Diff) hostHolds(ctx context.Context, c *Change, s side) (bool, error) {
	e := c.entry(s)
	switch {
	case e.Kind != c.Host.Kind || e.Target != c.Host.Target || e.Size != c.Host.Size:
		return false, nil
	case e.Kind != tree.File || s == baseSide && (c.hostIsBefore || untouched(e, c.Host)):
		return true, nil
	}
	return d.sameContent(ctx, *c, hostSide, s)
}

func (d *Diff) tryMerge(ctx context.Context, c *Change) error {
	if c.Before.Size == c.After.Size {
		if onlyMode, err := d.sameContent(ctx, *c, baseSide, draftSide); err != nil || onlyMode {
			c.Result.Size, c.source, c.Merges, c.agreed = c.Host.Size, hostSide, true, c.Result.Perm == c.Host.Perm
			return err
		}
	}
	chunks, err := d.chunks(ctx, *c)
	if err != nil || chunks == nil || slices.ContainsFunc(chunks, func(chunk patch.Chunk) bool { return chunk.Conflict }) {
		c.Conflict = hostChanged
		return err
	}
	merged := joinChunks(chunks)
	c.Result.Size, c.source, c.Merges = int64(len(merged)), mergedSide, true
	if c.Result.Size == c.Host.Size && c.Result.Perm == c.Host.Perm {
		now, err := d.readAll(ctx, *c, hostSide)
		c.agreed = bytes.Equal(now, merged)
		return err
	}
	return nil
}

// chunks merges a file. It returns nil unless all its sides are text of a size that is merged.
func (d *Diff) chunks(ctx context.Context, c Change) ([]patch.Chunk, error) {
	var texts [3][]byte
	for i, s := range []side{baseSide, hostSide, draftSide} {
		e := c.entry(s)
		if s == baseSide && e.Kind == 0 {
			continue
		}
		if e.Kind != tree.File || e.Size > patch.MaxMerge {
			return nil, nil
		}
		var err error
		if texts[i], err = d.readAll(ctx, c, s); err != nil || !patch.IsText(texts[i]) {
			return nil, err
		}
	}
	return append([]patch.Chunk{}, patch.Merge(texts[0], texts[1], texts[2])...), nil
}

func joinChunks(chunks []patch.Chunk) (text []byte) {
	for _, chunk := range chunks {
		text = append(text, chunk.Text...)
	}
	return text
}
