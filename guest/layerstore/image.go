//go:build linux

package layerstore

import (
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// link gives an earlier file of the layer one more name.
func (w *Writer) link(path, first string) error {
	if !tree.ValidPath(path) || !tree.ValidPath(first) {
		return unix.EINVAL
	}
	above, name := tree.Split(first)
	from, err := layer.Open(layer.FD(w.root), "./"+above, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := w.begin(tree.Entry{Path: path}); err != nil {
		return err
	}
	dir, newName, err := w.enter(path)
	if err != nil {
		return err
	}
	return unix.Linkat(layer.FD(from), name, dir, newName, 0)
}

// hideBeneath makes a folder opaque.
func (w *Writer) hideBeneath(path string) error {
	dir, err := layer.Open(layer.FD(w.root), path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Fsetxattr(layer.FD(dir), layer.OpaqueAttr, []byte("y"), 0)
}
