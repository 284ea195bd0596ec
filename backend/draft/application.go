package draft

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	applicationFormat = 1
	// keepers work at once because each mostly waits for its fsync.
	keepers = 16
)

// Step turns one path of the project from Before into After.
type Step struct {
	Path          string
	Before, After Version
}

// Application is one apply, with all its content in the blobs. It is stored for undo.
type Application struct {
	Format int
	// ID is what a [Mark] names. Older records have none.
	ID string `cbor:",omitempty"`
	// Top is the frozen base's top layer, or "" for a live base.
	Top     string
	Changes []api.Change
	// Steps are sorted by path.
	Steps []Step
	// Bases holds the draft's version of each path, which becomes its base.
	Bases map[string]Version
	// Replaced holds the overrides that those took the place of.
	Replaced map[string]Version `cbor:",omitempty"`
	// Overwritten and Kept are the conflicts that were settled against the project's side, and for it.
	Overwritten []api.Text `cbor:",omitempty"`
	Kept        []api.Text `cbor:",omitempty"`
}

// Undoable is false for an apply that only noted what the project had already.
func (a *Application) Undoable() bool { return len(a.Steps)+len(a.Kept) > 0 }

// Marshal encodes a for the database.
func (a *Application) Marshal() ([]byte, error) { return wire.Marshal(a) }

// UnmarshalApplication undoes [Application.Marshal].
func UnmarshalApplication(data []byte) (*Application, error) {
	a := new(Application)
	if err := wire.Unmarshal(data, a); err != nil {
		return nil, err
	}
	if err := CheckFormat("an apply's record", a.Format, applicationFormat); err != nil {
		return nil, err
	}
	return a, nil
}

// Hashes lists the blobs that a needs.
func (a *Application) Hashes() (hashes [][]byte) {
	for _, s := range a.Steps {
		hashes = append(hashes, s.Before.Hash, s.After.Hash)
	}
	for path, v := range a.Bases {
		hashes = append(hashes, v.Hash, a.Replaced[path].Hash)
	}
	return hashes
}

// Prepare stores all that applying the changes will write and replace. It needs them free of conflicts.
func (d *Diff) Prepare(ctx context.Context, top string) (*Application, error) {
	changes := slices.Concat(d.Changes, d.agreed)
	steps, bases := make([]Step, len(d.Changes)), make([]Version, len(changes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(keepers)
	for i, c := range changes {
		group.Go(func() (err error) {
			if bases[i], err = d.keep(ctx, c, draftSide, c.After); err != nil || i >= len(steps) {
				return err
			}
			steps[i] = Step{Path: c.Path, After: Version{c.Result, bases[i].Hash}}
			if steps[i].Before, err = d.keep(ctx, c, hostSide, c.Host); err == nil && c.source != draftSide {
				steps[i].After, err = d.keep(ctx, c, c.source, c.Result)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	a := &Application{Format: applicationFormat, Top: top, Changes: d.List(), Steps: steps, Bases: map[string]Version{}}
	a.ID, a.Overwritten, a.Kept = rand.Text(), d.overwritten, d.kept
	for i, c := range changes {
		a.Bases[c.Path] = bases[i]
	}
	if d.origin != nil {
		d.addFolders(a)
	}
	return a, d.blobs.sync()
}

// addFolders adds the folders that the project or the base lacks above what is applied.
func (d *Diff) addFolders(a *Application) {
	planned := map[string]bool{}
	for _, s := range a.Steps {
		planned[s.Path] = true
	}
	for i, c := range slices.Concat(d.Changes, d.agreed) {
		for parent := range tree.Parents(c.Path) {
			w := d.written[parent]
			if c.After.Kind == 0 || w == nil {
				break
			}
			folder := Version{Entry: tree.Entry{Path: parent, Kind: tree.Dir, Perm: w.Perm}}
			if d.origin.entry(parent).Kind != tree.Dir {
				a.Bases[parent] = folder
			}
			if i < len(d.Changes) && !planned[parent] && d.host.folder(parent).Kind == 0 {
				a.Steps, planned[parent] = append(a.Steps, Step{Path: parent, After: folder}), true
			}
		}
	}
	slices.SortFunc(a.Steps, func(x, y Step) int { return strings.Compare(x.Path, y.Path) })
}

// Written notes a path as the apply left it in the project.
func (a *Application) Written(written func(path string) tree.Entry) {
	for i := range a.Steps {
		s := &a.Steps[i]
		now := written(s.Path)
		s.After.Entry.Inode, s.After.Entry.Changed, s.After.Entry.Modified = now.Inode, now.Changed, now.Modified
	}
}

// override makes what was applied the frozen base of each path.
func (b *Base) override(a *Application) {
	if b.Overrides == nil {
		b.Overrides = map[string]Version{}
	}
	if a.Undoable() {
		b.Marks = append(b.Marks[max(0, len(b.Marks)+1-maxMarks):], Mark{Apply: a.ID})
	}
	inProject := map[string]Version{}
	for _, s := range a.Steps {
		inProject[s.Path] = s.After
	}
	a.Replaced = map[string]Version{}
	for path, v := range a.Bases {
		if old, ok := b.Overrides[path]; ok {
			a.Replaced[path] = old
		}
		// Without the identity of a file of the host, it is compared by content.
		v.Entry.Inode, v.Entry.Changed, v.Entry.Modified, v.Entry.Opaque = 0, 0, time.Now().UnixNano(), false
		if now, ok := inProject[path]; ok && now.alike(v) {
			v = now
			v.Entry.Opaque = false
		}
		b.Overrides[path] = v
	}
}
