package frozen

import (
	"context"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Seal makes a layer on top of a base from what seal has the guest put under
// that id. It is refused if it holds a path that is barred. Its entries have no
// identity, since no file of the host ever had their content.
func (l *Library) Seal(ctx context.Context, sandbox, base string, barred func(tree.Entry) bool, seal func(id string) error) (top string, release func(), err error) {
	m, err := l.machine.Of(sandbox)
	if err != nil {
		return "", nil, err
	}
	top = store.NewID(layerPrefix)
	release = l.Pin(top)
	var layer *node
	if err = seal(top); err == nil {
		layer, err = l.list(ctx, sandbox, top, barred)
	}
	var below *node
	if err == nil {
		below, err = l.tree(base)
	}
	if err == nil {
		layer.perm, layer.modified = below.perm, below.modified
		_, bytes := layer.measure()
		err = l.record(db.ListLayersRow{ID: top, Parent: base, Bytes: bytes, Machine: m.Name}, layer)
	}
	if err != nil {
		release()
		return "", nil, err
	}
	return top, release, nil
}

const (
	// maxNameBytes bounds the memory that the names of a listed layer may take.
	maxNameBytes = 256 << 20
	// maxListedSize keeps the sum of a layer's sizes from overflowing.
	maxListedSize = 1 << 41
)

// list reads a layer's entries from the guest, and trusts none of them.
func (l *Library) list(ctx context.Context, sandbox, id string, barred func(tree.Entry) bool) (*node, error) {
	stream, err := machine.Open(ctx, l.machine, sandbox, wire.ScanLayer, id)
	if err != nil {
		return nil, err
	}
	defer func() { go stream.Close() }()
	b := builder{root: node{kind: tree.Dir}}
	for batch := (wire.Scan{More: true}); batch.More; {
		batch = wire.Scan{}
		if err := stream.ReceiveMessage(&batch); err != nil {
			return nil, machine.Translate(err)
		}
		if batch.More && len(batch.Entries) == 0 {
			return nil, api.Errorf("invalid_draft", "the machine's list of the checkout does not advance").Hintf("Run `draftbox doctor`.")
		}
		if i := slices.IndexFunc(batch.Entries, func(e tree.Entry) bool { return !b.add(e) || barred(e) }); i >= 0 {
			return nil, api.Errorf("invalid_draft", "the checkout holds %.200q, which no base may: it is hidden, special, too large, out of order or one too many", batch.Entries[i].Path).
				Hintf("Check the repository's filters, or start without --from.")
		}
	}
	return &b.root, nil
}

// builder makes a tree of entries that come parents first, and by name.
type builder struct {
	root           node
	entries, bytes int
}

func (b *builder) add(e tree.Entry) (ok bool) {
	b.entries, b.bytes = b.entries+1, b.bytes+len(e.Path)+len(e.Target)
	if e.Check() != nil || e.Kind == tree.Special || e.Size > maxListedSize || b.entries > tree.MaxEntries || b.bytes > maxNameBytes {
		return false
	}
	dir, name := tree.Split(e.Path)
	parent := b.root.find(dir)
	if parent == nil || parent.kind != tree.Dir || len(parent.children) > 0 && parent.children[len(parent.children)-1].name >= name {
		return false
	}
	e.Changed, e.Inode = 0, 0
	n := nodeOf(name, e)
	n.opaque = e.Opaque && e.Kind == tree.Dir
	parent.children = append(parent.children, n)
	return true
}
