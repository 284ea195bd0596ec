//go:build linux

package layerstore

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// CloneFrom reports whether the guest sees a folder of the host, on a file
// system that can share its files with the layer. It tries one to find out.
func (w *Writer) CloneFrom(source string, sample tree.Entry) bool {
	var err error
	if w.source, err = layer.Open(unix.AT_FDCWD, source, unix.O_PATH|unix.O_DIRECTORY); err != nil {
		return false
	}
	trial, err := os.Create(filepath.Join(w.scratch, "trial"))
	if err != nil {
		return false
	}
	defer os.Remove(trial.Name())
	defer trial.Close()
	return w.cloneInto(layer.FD(trial), sample)
}

// Clone adds a file by sharing the source's. If that is not done, the file must be sent.
func (w *Writer) Clone(e tree.Entry) (done bool, _ error) {
	if err := w.Add(wire.Piece{Entry: e, More: true}, nil); err != nil {
		return false, err
	}
	if !w.cloneInto(w.file, e) {
		return false, w.Add(wire.Piece{Entry: tree.Entry{Path: e.Path}}, nil)
	}
	w.end = e.Size
	return true, w.Add(wire.Piece{Entry: e, Continues: true}, nil)
}

func (w *Writer) cloneInto(to int, e tree.Entry) bool {
	if w.source == nil || e.Kind != tree.File || !tree.ValidPath(e.Path) {
		return false
	}
	from, err := layer.Open(layer.FD(w.source), e.Path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return false
	}
	defer from.Close()
	untouched := func() bool {
		info, err := from.Stat()
		return err == nil && e.Untouched(tree.FromInfo("", info))
	}
	return untouched() && w.store.clone(to, layer.FD(from)) == nil && untouched()
}
