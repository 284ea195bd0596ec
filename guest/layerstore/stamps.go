//go:build linux

package layerstore

import (
	"cmp"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Stamps looks at files of this layer or of another, and follows no link.
func (w *Writer) Stamps(look wire.Look) []wire.Stamp {
	stamps := make([]wire.Stamp, len(look.Paths))
	folder := w.store.path(look.Layer, filesDir)
	if look.Layer == w.id {
		folder = filepath.Join(w.scratch, filesDir)
	}
	root, err := os.Open(folder)
	if err != nil {
		return stamps
	}
	defer root.Close()
	var dir *os.File
	var dirPath string
	for i, path := range look.Paths {
		if !tree.ValidPath(path) {
			continue
		}
		parent, name := tree.Split(path)
		if dir == nil || parent != dirPath {
			_ = dir.Close()
			if dir, err = layer.Open(layer.FD(root), cmp.Or(parent, "."), unix.O_PATH|unix.O_DIRECTORY); err != nil {
				continue
			}
			dirPath = parent
		}
		var st unix.Stat_t
		if unix.Fstatat(layer.FD(dir), name, &st, unix.AT_SYMLINK_NOFOLLOW) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
			stamps[i] = wire.Stamp{Inode: st.Ino, Changed: st.Ctim.Nano()}
		}
	}
	_ = dir.Close()
	return stamps
}
