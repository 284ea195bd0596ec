//go:build linux

package supervisor

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) putWrites(_ context.Context, put wire.Put, stream *wire.Stream) error {
	s, err := g.sandbox(put.Sandbox, false)
	if err != nil {
		return err
	}
	if err = g.put(s, put, stream); err == nil {
		return stream.SendMessage(wire.Nothing{})
	} else if errors.Is(err, unix.ENOSPC) {
		return noteDiskFull()
	}
	return err
}

func (g *guest) put(s *sandbox, put wire.Put, stream *wire.Stream) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.running.Load()
	if in != nil && !in.config.Spec.ReadOnly && !put.Ahead {
		// A live base may have gained what is now to be deleted.
		if err := in.Refresh(nil); err != nil {
			return err
		}
		overlay, err := in.OpenOverlay(in.config.DraftPath())
		if err != nil {
			return err
		}
		defer overlay.Close()
		end, err := s.dir.BeginPut()
		if err != nil {
			return err
		}
		defer end()
		return receiveWrites(layer.PutThrough(overlay, g.host.User), stream)
	}
	editor, err := g.editor(s, layer.Draft, put.Base)
	if err != nil {
		return err
	}
	defer editor.Close()
	putter := editor.Putter()
	putter.Ahead = put.Ahead
	if err = receiveWrites(putter, stream); in != nil {
		err = errors.Join(err, in.Refresh(nil))
	}
	return err
}

func receiveWrites(to layer.Putter, stream *wire.Stream) error {
	for {
		frame, err := stream.Receive()
		switch {
		case err != nil:
			return err
		case frame.Kind == wire.End:
			return fault.At("put.done")
		case frame.Kind == wire.Data && len(frame.Payload) == 0:
			continue
		case frame.Kind != wire.Message:
			return errWrongSize
		}
		var e tree.Entry
		if err := wire.Unmarshal(frame.Payload, &e); err != nil {
			return err
		}
		if err := to.Put(e, &putContent{stream: stream, left: e.Size}); err != nil {
			return err
		}
	}
}

var errWrongSize = errors.New("a file is not of the size that it was said to be")

// putContent reads the Data frames of one file.
type putContent struct {
	stream *wire.Stream
	piece  []byte
	left   int64
}

func (c *putContent) Read(p []byte) (int, error) {
	for len(c.piece) == 0 {
		if c.left == 0 {
			return 0, io.EOF
		}
		frame, err := c.stream.Receive()
		if err != nil {
			return 0, err
		}
		if c.left -= int64(len(frame.Payload)); frame.Kind != wire.Data || c.left < 0 {
			return 0, errWrongSize
		}
		c.piece = frame.Payload
	}
	n := copy(p, c.piece)
	c.piece = c.piece[n:]
	return n, nil
}
