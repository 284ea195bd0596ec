package image

import (
	"archive/tar"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// How a layer's tar hides what the layers beneath hold.
const (
	WhiteoutPrefix = ".wh."
	OpaqueMarker   = ".wh..wh..opq"
)

// Entry is one path of a layer: a [tree.File], [tree.Dir], [tree.Link], or a
// [tree.Deleted] for a whiteout. Perm always lets the owner read and write,
// and enter a folder, as the image's root could whatever the mode.
type Entry struct {
	tree.Entry
	// SameAs makes a file a hard link to the one at that path, which came earlier. It has no content of its own.
	SameAs string
}

type node struct {
	Entry
	parent   *node
	children map[string]*node
	// source counts off the header that has a file's content.
	source int
}

// A plan is the tree that unpacking a tar in order would leave, made in
// memory. Links are followed as in a chroot, so that none leads out.
type plan struct {
	root *node
	// limit bounds bytes, the size of all files with their holes and hard links.
	bytes, limit            int64
	nodes, nameBytes, steps int
}

func newPlan(limit int64) *plan {
	root := &node{Entry: Entry{Entry: tree.Entry{Kind: tree.Dir}}}
	root.parent = root
	return &plan{root: root, limit: limit}
}

// split takes an absolute path as one from the image's root, as some builders write them.
func split(name string) ([]string, error) {
	if len(name) > tree.MaxPath {
		return nil, errTooLarge("the path %.100q is over %d bytes long", name, tree.MaxPath)
	}
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	if slices.Contains(parts, "..") || strings.ContainsRune(name, 0) {
		return nil, errInvalid("the path %.200q could lead out of the image", name)
	}
	return parts, nil
}

func isMarker(part string) bool { return strings.HasPrefix(part, WhiteoutPrefix) }

// add takes in the header that is counted off as index.
func (p *plan) add(index int, h *tar.Header) error {
	if index >= maxEntries {
		return errTooLarge("a layer has over %d entries", maxEntries)
	}
	const volumeLabel = 'V'
	if h.Typeflag == tar.TypeXGlobalHeader || h.Typeflag == volumeLabel {
		return nil
	}
	parts, err := split(h.Name)
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		if h.Typeflag != tar.TypeDir {
			return errInvalid("a layer's root is not a folder")
		}
		return nil
	}
	parts, base := parts[:len(parts)-1], parts[len(parts)-1]
	// The bookkeeping of AUFS, which old images carry.
	if slices.ContainsFunc(parts, isMarker) || base != OpaqueMarker && strings.HasPrefix(base, WhiteoutPrefix+WhiteoutPrefix) {
		return nil
	}
	dir, err := p.folder(parts, true)
	switch {
	case err != nil:
		return err
	case base == OpaqueMarker:
		dir.Opaque = true
		return nil
	case isMarker(base):
		return p.hide(dir, strings.TrimPrefix(base, WhiteoutPrefix))
	}
	n, err := p.describe(index, h)
	if err != nil {
		return err
	}
	if n.Size < 0 || n.Size > p.limit-p.bytes {
		return errBomb()
	}
	p.bytes += n.Size
	return p.put(dir, base, n)
}

func (p *plan) describe(index int, h *tar.Header) (*node, error) {
	n := &node{source: index}
	perm := fs.FileMode(h.Mode & 0o777)
	if year := h.ModTime.Year(); year >= 1970 && year < 2262 {
		n.Modified = h.ModTime.UnixNano()
	}
	switch h.Typeflag {
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		n.Kind, n.Perm, n.Size = tree.File, perm|0o600, h.Size
	case tar.TypeDir:
		n.Kind, n.Perm = tree.Dir, perm|0o700
	case tar.TypeSymlink:
		if h.Linkname == "" || len(h.Linkname) > tree.MaxPath || strings.ContainsRune(h.Linkname, 0) {
			return nil, errInvalid("the link %.200q has a target that no link can have", h.Name)
		}
		n.Kind, n.Target = tree.Link, strings.Clone(h.Linkname)
	case tar.TypeChar, tar.TypeBlock, tar.TypeFifo:
		n.Kind = tree.Special
	case tar.TypeLink:
		first, err := p.find(h.Linkname)
		if err != nil {
			return nil, err
		}
		if first == nil || first.Kind == tree.Dir || first.Kind == tree.Deleted {
			return nil, errInvalid("%.200q is a hard link to %.200q, which is no file of its layer", h.Name, h.Linkname)
		}
		n.Entry, n.source = first.Entry, first.source
	default:
		return nil, errInvalid("%.200q is of the unknown type %q", h.Name, h.Typeflag)
	}
	return n, nil
}

// find returns nil where nothing is.
func (p *plan) find(name string) (*node, error) {
	parts, err := split(name)
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	dir, err := p.folder(parts[:len(parts)-1], false)
	if dir == nil {
		return nil, err
	}
	return dir.children[parts[len(parts)-1]], nil
}

// folder goes down from the root. It makes what is missing, or else returns nil.
func (p *plan) folder(parts []string, create bool) (*node, error) {
	at := p.root
	for hops := 0; len(parts) > 0; {
		if p.steps++; p.steps > maxSteps {
			return nil, errTooLarge("a layer's paths take over %d steps to follow", maxSteps)
		}
		part := parts[0]
		parts = parts[1:]
		switch next := at.children[part]; {
		case part == "" || part == ".":
		case part == "..":
			at = at.parent
		case next == nil || next.Kind == tree.Deleted:
			if !create {
				return nil, nil
			}
			next = &node{Entry: Entry{Entry: tree.Entry{Kind: tree.Dir, Perm: 0o755}}}
			if err := p.put(at, part, next); err != nil {
				return nil, err
			}
			at = next
		case next.Kind == tree.Dir:
			at = next
		case next.Kind == tree.Link:
			if hops++; hops > maxHops {
				return nil, errInvalid("the links at %.200q go round in a circle", next.Path)
			}
			if path.IsAbs(next.Target) {
				at = p.root
			}
			parts = append(strings.Split(next.Target, "/"), parts...)
			p.steps += len(parts)
		default:
			return nil, errInvalid("a layer has entries beneath %.200q, which is not a folder", next.Path)
		}
	}
	return at, nil
}

// hide bears only on the layers beneath, whatever its place in the tar.
func (p *plan) hide(dir *node, name string) error {
	switch own := dir.children[name]; {
	case name == "" || name == "." || name == "..":
		return errInvalid("a whiteout in %.200q names no entry", "/"+dir.Path)
	case own == nil:
		return p.put(dir, name, &node{Entry: Entry{Entry: tree.Entry{Kind: tree.Deleted}}})
	case own.Kind == tree.Dir:
		own.Opaque = true
	}
	return nil
}

// put replaces what is there, except that a folder keeps what it holds.
func (p *plan) put(dir *node, name string, n *node) error {
	n.parent, n.Path = dir, strings.Clone(path.Join(dir.Path, name))
	p.nodes, p.nameBytes = p.nodes+1, p.nameBytes+len(n.Path)+len(n.Target)
	switch {
	case len(name) > maxPart || len(n.Path) > tree.MaxPath || strings.Count(n.Path, "/") >= maxDepth:
		return errTooLarge("the path %.100q has over %d parts or %d bytes, or a part of over %d bytes", n.Path, maxDepth, tree.MaxPath, maxPart)
	case p.nodes > maxEntries || p.nameBytes > maxNameBytes:
		return errTooLarge("a layer has over %d entries, or over %d MiB of names", maxEntries, maxNameBytes>>20)
	case isMarker(name):
		return errInvalid("a link leads through the whiteout %.200q", n.Path)
	}
	if old := dir.children[name]; old != nil && n.Kind == tree.Dir {
		if old.Kind == tree.Dir {
			n.Opaque = old.Opaque
			old.Entry = n.Entry
			return nil
		}
		n.Opaque = true
	}
	if dir.children == nil {
		dir.children = map[string]*node{}
	}
	dir.children[n.Path[len(n.Path)-len(name):]] = n
	return nil
}
