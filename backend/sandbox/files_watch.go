package sandbox

import (
	"context"
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

var changeKinds = []string{wire.PathCreated, wire.PathWritten, wire.PathRemoved, wire.PathRenamed, wire.PathChmod}

// FolderWatch is a folder of a sandbox whose changes are being followed.
type FolderWatch struct {
	stream  *wire.Stream
	changes []wire.PathChange
}

// WatchFolder returns once no change can be missed. The watch lasts until ctx ends, and the caller closes it.
func (s *Service) WatchFolder(ctx context.Context, caller auth.Caller, name, at string, recursive bool) (*FolderWatch, error) {
	stream, _, err := s.openPath(ctx, caller, name, wire.WatchPath, wire.Place{Path: at, Recursive: recursive}, "")
	if err != nil {
		return nil, err
	}
	return &FolderWatch{stream: stream}, nil
}

// Next waits for a change. Its path is relative to the folder, and its kind is create, write, remove, rename or chmod.
func (w *FolderWatch) Next() (path, kind string, _ error) {
	for len(w.changes) == 0 {
		w.changes = nil
		if err := w.stream.ReceiveMessage(&w.changes); err != nil {
			return "", "", machine.Translate(err)
		}
	}
	change := w.changes[0]
	if w.changes = w.changes[1:]; !tree.ValidPath(change.Path) || !slices.Contains(changeKinds, change.Kind) {
		return "", "", errors.New("the guest sent something other than a change")
	}
	return change.Path, change.Kind, nil
}

// Close ends the watch.
func (w *FolderWatch) Close() { _ = w.stream.Close() }
