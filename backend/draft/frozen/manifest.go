package frozen

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// manifestFormat is a manifest's first byte. The root follows, and each node
// is followed by its children. Times and inodes are stored as the difference
// from the node before, which is mostly small.
const manifestFormat = 1

const (
	// opaqueBit joins a node's permission bits.
	opaqueBit = 1 << 9
	// minNodeBytes is one for each of a node's numbers.
	minNodeBytes = 9
)

var errDamaged = errors.New("a layer's manifest is damaged")

type encoder struct {
	data []byte
	last node
}

func encode(root *node) []byte {
	e := encoder{data: []byte{manifestFormat}}
	e.node(root)
	return e.data
}

func (e *encoder) node(n *node) {
	bits := int64(n.perm)
	if n.opaque {
		bits |= opaqueBit
	}
	for _, number := range [...]int64{
		int64(n.kind), bits, n.size, n.modified - e.last.modified, n.changed - e.last.changed, int64(n.inode - e.last.inode),
		int64(len(n.children)), int64(len(n.name)), int64(len(n.target)),
	} {
		e.data = binary.AppendVarint(e.data, number)
	}
	e.data, e.last = append(append(e.data, n.name...), n.target...), *n
	for i := range n.children {
		e.node(&n.children[i])
	}
}

type decoder struct {
	data    []byte
	last    node
	damaged bool
	// room is how many more nodes the data can hold, so that damage cannot ask for much memory.
	room int64
}

func decode(data []byte) (*node, error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	if err := draft.CheckFormat("a layer's manifest", int(data[0]), manifestFormat); err != nil {
		return nil, err
	}
	d, root := decoder{data: data[1:], room: int64(len(data) / minNodeBytes)}, new(node)
	if d.node(root, 0); d.damaged || len(d.data) > 0 || root.kind != tree.Dir {
		return nil, errDamaged
	}
	return root, nil
}

func (d *decoder) number() int64 {
	number, size := binary.Varint(d.data)
	d.damaged = d.damaged || size <= 0
	d.data = d.data[max(size, 0):]
	return number
}

func (d *decoder) text(length int64) string {
	if d.damaged = d.damaged || length < 0 || length > int64(len(d.data)); d.damaged {
		return ""
	}
	text := string(d.data[:length])
	d.data = d.data[length:]
	return text
}

func (d *decoder) node(n *node, depth int) {
	kind, bits := d.number(), d.number()
	n.kind, n.perm, n.opaque, n.size = tree.Kind(kind), fs.FileMode(bits).Perm(), bits&opaqueBit != 0, d.number()
	n.modified, n.changed, n.inode = d.last.modified+d.number(), d.last.changed+d.number(), d.last.inode+uint64(d.number())
	children, name, target := d.number(), d.number(), d.number()
	n.name, n.target = d.text(name), d.text(target)
	d.last = *n
	d.damaged = d.damaged || kind < int64(tree.File) || kind > int64(tree.Deleted) || n.size < 0 ||
		children < 0 || children > d.room || children > 0 && n.kind != tree.Dir || depth > tree.MaxPath
	if d.damaged || children == 0 {
		return
	}
	n.children, d.room = make([]node, children), d.room-children
	for i := 0; i < len(n.children) && !d.damaged; i++ {
		d.node(&n.children[i], depth+1)
		// Every lookup relies on the order.
		d.damaged = d.damaged || i > 0 && n.children[i-1].name >= n.children[i].name || !isName(n.children[i].name)
	}
}

func isName(name string) bool { return tree.ValidPath(name) && !strings.Contains(name, "/") }
