//go:build linux

package supervisor

import (
	"context"
	"errors"
	"io"

	"github.com/draftbox-dev/draftbox/guest/output"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) attachRun(ctx context.Context, a wire.Attach, stream *wire.Stream) error {
	var log *output.Log
	in := newInput(nil, false, nil)
	if r := g.liveRun(a.RunRef); r != nil {
		log, in = r.log, r.input
	} else {
		dir, err := g.storedRun(a.RunRef)
		if err != nil {
			return err
		}
		if log, err = output.Open(logDir(dir, a.Run)); err != nil {
			return err
		}
	}
	reader := log.NewReader(a.Offset, a.Follow, a.Owner)
	defer reader.Close()
	if a.Once {
		defer reader.Disown()
	}
	if a.Screen && a.Acks && !a.Owner {
		reader.WithWindow()
	}
	if a.Screen {
		reader.WithSizes()
		if err := stream.Send(wire.Number(wire.Backlog, log.Size())); err != nil {
			return err
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() {
		defer hangUp()
		receive(stream, a, reader, in)
	}()
	if a.Owner && a.Acks {
		go acknowledge(stream, in, a.InputOffset)
	}

	for {
		f, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return stream.Send(wire.Frame{Kind: wire.End})
		}
		if err == nil {
			err = stream.Send(f)
		}
		if err != nil {
			return err
		}
		if !a.Acks {
			reader.Consumed(reader.Offset())
		}
	}
}

// receive takes what the reader sends until it hangs up.
func receive(stream *wire.Stream, a wire.Attach, reader *output.Reader, in *input) {
	offset := a.InputOffset
	for {
		f, err := stream.Receive()
		switch {
		case err != nil:
			return
		case f.Kind == wire.Ack:
			reader.Consumed(f.Number())
		case f.Kind == wire.StdinEOF:
			in.end(a.Owner)
		case f.Kind == wire.Stdin && a.Owner:
			in.write(f.Payload, offset)
			offset += int64(len(f.Payload))
		case f.Kind == wire.Stdin:
			in.write(f.Payload, viewerInput)
		}
	}
}

// acknowledge tells the owner, in steps, how much input it need keep no longer.
func acknowledge(stream *wire.Stream, in *input, offset int64) {
	for open := true; open; {
		if offset, open = in.consumed(offset + wire.InputWindow/8); open {
			open = stream.Send(wire.Number(wire.InputAck, offset)) == nil
		}
	}
}
