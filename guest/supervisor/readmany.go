//go:build linux

package supervisor

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) readFiles(_ context.Context, request wire.Files) ([][]byte, error) {
	read, err := g.readerOf(request)
	if err != nil {
		return nil, err
	}
	contents, left := make([][]byte, len(request.Entries)), int64(wire.MaxFilesBytes)
	for i, e := range request.Entries {
		if left -= e.Size; e.Size < 0 || left < 0 {
			return nil, errors.New("too much was asked for at once")
		}
		// The manager reads a file that failed by itself, and so learns why.
		content := sizedBuffer{bytes.NewBuffer(make([]byte, 0, e.Size))}
		if read(i, content) == nil {
			contents[i] = content.held.Bytes()
		}
	}
	return contents, nil
}

func (g *guest) readerOf(request wire.Files) (read func(i int, w io.Writer) error, err error) {
	var from writes
	switch {
	case len(request.Layers) > 0 && len(request.Layers) != len(request.Entries):
		return nil, errors.New("a file lacks its layer")
	case len(request.Layers) > 0:
		return func(i int, w io.Writer) error { return g.layers.Read(request.Layers[i], request.Entries[i].Path, w) }, checkIDs(request.Layers...)
	case request.Mount != "":
		_, from, err = g.mountWrites(wire.MountRef{Sandbox: request.Sandbox, Mount: request.Mount})
	default:
		from, err = g.writes(wire.SnapshotRef{Sandbox: request.Sandbox, Snapshot: request.Snapshot})
	}
	return func(i int, w io.Writer) error { return from.Read(request.Entries[i], w) }, err
}

// sizedBuffer never grows.
type sizedBuffer struct{ held *bytes.Buffer }

func (b sizedBuffer) Write(p []byte) (int, error) {
	if len(p) > b.held.Available() {
		return 0, errWrongSize
	}
	return b.held.Write(p)
}
