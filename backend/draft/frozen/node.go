// Package frozen sends projects to a machine as layers, and remembers what each
// layer holds. It only reads the project.
package frozen

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// node is one path of a project, of a layer or of a stack. Once a tree is in
// the cache it never changes, so stacks share the folders that they have in common.
type node struct {
	name, target string
	// children are sorted by name.
	children []node
	// layer holds the content, in a stack.
	layer *string

	size, modified int64
	// changed and inode are the host's. They are 0 where the content cannot be tied to a file there.
	changed int64
	inode   uint64

	perm   fs.FileMode
	kind   tree.Kind
	opaque bool
	// sparse is set by a scan where a file has holes.
	sparse bool
}

func nodeOf(name string, e tree.Entry) node {
	return node{name: name, target: e.Target, size: e.Size, modified: e.Modified, changed: e.Changed, inode: e.Inode, perm: e.Perm, kind: e.Kind}
}

func (n *node) entry(path string) tree.Entry {
	return tree.Entry{Path: path, Kind: n.kind, Perm: n.perm, Size: n.size, Target: n.target, Modified: n.modified, Changed: n.changed, Inode: n.inode}
}

func byName(a, b node) int { return strings.Compare(a.name, b.name) }

// child returns nil for a name that is absent, also if n is nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	for low, high := 0, len(n.children); low < high; {
		switch middle := (low + high) / 2; strings.Compare(n.children[middle].name, name) {
		case 0:
			return &n.children[middle]
		case -1:
			low = middle + 1
		default:
			high = middle
		}
	}
	return nil
}

func (n *node) find(path string) *node {
	if path == "" {
		return n
	}
	for name := range strings.SplitSeq(path, "/") {
		n = n.child(name)
	}
	return n
}

// remove takes a path out of a tree that is not shared yet.
func (n *node) remove(path string) {
	dir, name := tree.Split(path)
	if parent := n.find(dir); parent != nil {
		parent.children = slices.DeleteFunc(parent.children, func(c node) bool { return c.name == name })
	}
}

// walk visits all beneath n, parents first.
func (n *node) walk(dir string, visit func(path string, n *node) error) error {
	for i := range n.children {
		child := &n.children[i]
		path := tree.Join(dir, child.name)
		if err := visit(path, child); err != nil {
			return err
		}
		if err := child.walk(path, visit); err != nil {
			return err
		}
	}
	return nil
}

// measure counts all beneath n, and the bytes of the files that have no holes.
func (n *node) measure() (entries int, bytes int64) {
	for i := range n.children {
		child := &n.children[i]
		moreEntries, moreBytes := child.measure()
		if entries, bytes = entries+1+moreEntries, bytes+moreBytes; !child.sparse {
			bytes += child.size
		}
	}
	return entries, bytes
}

// same reports whether a file or a link is known to be the one that was sent.
func (n *node) same(sent *node) bool {
	return sent.changed != 0 && n.kind == sent.kind && n.inode == sent.inode && n.changed == sent.changed &&
		n.size == sent.size && n.modified == sent.modified && n.perm == sent.perm && n.target == sent.target
}

// delta returns the layer that makes the folder old look like now, and whether
// one is needed. The times of a folder alone are no change.
func delta(old, now *node) (layer node, differs bool) {
	if old == nil || old.kind != tree.Dir {
		return *now, true
	}
	layer = *now
	layer.children = nil
	rest := old.children
	deleteFirst := func() {
		layer.children, rest = append(layer.children, node{name: rest[0].name, kind: tree.Deleted}), rest[1:]
	}
	for i := range now.children {
		child := &now.children[i]
		for len(rest) > 0 && rest[0].name < child.name {
			deleteFirst()
		}
		var was *node
		if len(rest) > 0 && rest[0].name == child.name {
			was, rest = &rest[0], rest[1:]
		}
		if child.kind == tree.Dir {
			if inner, differs := delta(was, child); differs {
				layer.children = append(layer.children, inner)
			}
		} else if was == nil || !child.same(was) {
			layer.children = append(layer.children, *child)
		}
	}
	for len(rest) > 0 {
		deleteFirst()
	}
	return layer, len(layer.children) > 0 || old.perm != now.perm
}

// overlay returns what shows when a node of the layer id lies on below, which may be nil.
func overlay(below, above *node, id *string) node {
	merged := *above
	merged.layer, merged.opaque = id, false
	if above.kind != tree.Dir {
		return merged
	}
	var rest []node
	if below != nil && !above.opaque {
		rest = below.children
	}
	merged.children = make([]node, 0, len(rest)+len(above.children))
	for i := range above.children {
		child := &above.children[i]
		for len(rest) > 0 && rest[0].name < child.name {
			merged.children, rest = append(merged.children, rest[0]), rest[1:]
		}
		var was *node
		if len(rest) > 0 && rest[0].name == child.name {
			was, rest = &rest[0], rest[1:]
		}
		if child.kind != tree.Deleted {
			merged.children = append(merged.children, overlay(was, child, id))
		}
	}
	merged.children = append(merged.children, rest...)
	return merged
}
