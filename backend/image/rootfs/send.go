package rootfs

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// A batch is small enough for the guest to work on one while the next is read.
const (
	batchBytes  = 256 << 10
	batchPieces = 256
)

func send(ctx context.Context, images *image.Store, m machine.Router, sandbox, diffID string) error {
	layer, err := images.Layer(diffID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := machine.Open(ctx, m, sandbox, wire.PutLayer, wire.NewLayer{ID: layerID(diffID), Perm: 0o755, Bytes: layer.Bytes, Entries: layer.Entries})
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := stream.ReceiveMessage(new(wire.LayerReply)); err != nil {
		return machine.Translate(err)
	}
	// The guest's last word comes early if it gives up, and that stops the sending.
	answer := make(chan error, 1)
	go func() {
		answer <- stream.ReceiveMessage(new(wire.LayerReply))
		cancel()
	}()
	t := sender{stream: stream, data: make([]byte, 0, batchBytes)}
	if err = images.Walk(ctx, diffID, t.add); err == nil {
		err = t.flush(true)
	}
	if err != nil {
		cancel()
	}
	last := <-answer
	if _, said := errors.AsType[*wire.Error](last); said {
		err = nil
	}
	return machine.Translate(cmp.Or(err, last))
}

type sender struct {
	stream *wire.Stream
	pieces []wire.Piece
	data   []byte
}

func (t *sender) add(e image.Entry, content io.Reader) error {
	p := wire.Piece{Entry: e.Entry, SameAs: e.SameAs, Opaque: e.Opaque}
	if e.Kind != tree.File || e.SameAs != "" {
		return t.queue(p)
	}
	for {
		start := len(t.data)
		p.Length = int(min(e.Size-p.Offset, int64(batchBytes-start)))
		t.data = t.data[:start+p.Length]
		if _, err := io.ReadFull(content, t.data[start:]); err != nil {
			return err
		}
		p.More = p.Offset+int64(p.Length) < e.Size
		if err := t.queue(p); err != nil || !p.More {
			return err
		}
		p.Offset, p.Continues = p.Offset+int64(p.Length), true
	}
}

func (t *sender) queue(p wire.Piece) error {
	if t.pieces = append(t.pieces, p); len(t.pieces) < batchPieces && len(t.data) < batchBytes {
		return nil
	}
	return t.flush(false)
}

func (t *sender) flush(last bool) error {
	err := t.stream.SendMessage(wire.Pieces{Pieces: t.pieces, Last: last})
	if err == nil {
		err = t.stream.Send(wire.Frame{Kind: wire.Data, Payload: t.data})
	}
	t.pieces, t.data = t.pieces[:0], t.data[:0]
	return err
}
