//go:build linux

package layerstore

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Squash makes one layer that shows what a stack does, topmost first. Its files
// are hard links, so it takes little room.
func (s *Store) Squash(ctx context.Context, id string, stack []string) error {
	folders, err := s.Folders(stack)
	if err != nil || !s.Lost(id) {
		return err
	}
	if len(folders) == 0 {
		return errors.New("there are no layers to squash")
	}
	top, err := os.Stat(folders[0])
	if err != nil {
		return err
	}
	w, err := s.Create(id, top.Mode())
	if err != nil {
		return err
	}
	defer w.Close()
	// shown holds, by path, the deepest layer in which a folder shows. It is -1 for anything else.
	shown := map[string]int{"": len(folders)}
	for depth, folder := range folders {
		if err := w.addBeneath(ctx, folder, depth, shown); err != nil {
			return err
		}
	}
	return w.Commit()
}

// addBeneath adds what the layers above leave in sight of one more.
func (w *Writer) addBeneath(ctx context.Context, folder string, depth int, shown map[string]int) error {
	root, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return layer.ScanFolder(folder, func(e tree.Entry) error {
		parent, _ := tree.Split(e.Path)
		reach, taken := shown[e.Path]
		if above, ok := shown[parent]; !ok || above < depth {
			if taken {
				shown[e.Path] = -1
			}
			return nil
		}
		switch {
		case e.Kind != tree.Dir:
			shown[e.Path] = -1
		case e.Opaque && (!taken || reach >= depth):
			shown[e.Path] = depth
		case !taken:
			shown[e.Path] = shown[parent]
		}
		switch {
		case taken || e.Kind == tree.Deleted:
			return ctx.Err()
		case e.Kind == tree.Dir:
			return w.Add(wire.Piece{Entry: e}, nil)
		}
		if err := unix.Linkat(layer.FD(root), e.Path, layer.FD(w.root), e.Path, 0); err != nil {
			return fmt.Errorf("link %q: %w", e.Path, err)
		}
		return ctx.Err()
	})
}
