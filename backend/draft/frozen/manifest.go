package frozen

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// manifestFormat is a manifest's first byte. The root follows, and each node
// is followed by its children. Times and inodes are stored as the difference
// from the node before, which is mostly small.
const manifestFormat = 1

// opaqueBit joins a node's permission bits.
const opaqueBit = 1 << 9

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
}

func decode(data []byte) (*node, error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	if data[0] != manifestFormat {
		return nil, fmt.Errorf("a layer's manifest is in format %d, and this Draftbox knows only %d", data[0], manifestFormat)
	}
	d, root := decoder{data: data[1:]}, new(node)
	if d.node(root); d.damaged || len(d.data) > 0 {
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

// within returns a count that cannot be above the bytes that are left.
func (d *decoder) within(count int64) int {
	if d.damaged = d.damaged || count < 0 || count > int64(len(d.data)); d.damaged {
		return 0
	}
	return int(count)
}

func (d *decoder) text(length int64) string {
	text := string(d.data[:d.within(length)])
	d.data = d.data[len(text):]
	return text
}

func (d *decoder) node(n *node) {
	n.kind = tree.Kind(d.number())
	bits := d.number()
	n.perm, n.opaque, n.size = fs.FileMode(bits).Perm(), bits&opaqueBit != 0, d.number()
	n.modified, n.changed, n.inode = d.last.modified+d.number(), d.last.changed+d.number(), d.last.inode+uint64(d.number())
	children, name, target := d.number(), d.number(), d.number()
	n.name, n.target = d.text(name), d.text(target)
	d.last = *n
	if count := d.within(children); count > 0 {
		n.children = make([]node, count)
	}
	for i := 0; i < len(n.children) && !d.damaged; i++ {
		d.node(&n.children[i])
	}
}
