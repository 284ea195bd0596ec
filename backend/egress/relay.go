package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Inside is the sandbox's end of a connection.
type Inside interface {
	io.ReadWriter
	CloseWrite() error
}

// Counts are a connection's bytes so far.
type Counts struct{ Sent, Received atomic.Int64 }

var errServerGone = errors.New("the server takes no more")

// Relay carries bytes until both ways have ended, one breaks or ctx ends, and
// closes outside. Unless name is "", a TLS or HTTP name that differs from it
// ends the connection with a [*NameError]. The caller closes inside.
func Relay(ctx context.Context, inside Inside, outside net.Conn, name string, counts *Counts) error {
	defer outside.Close()
	ended := make(chan error, 2)
	go func() {
		err := screenNames(sending{outside, &counts.Sent}, inside, name)
		if errors.Is(err, errServerGone) {
			// It may have answered early, and that answer is still on its way in.
			ended <- nil
			// A program that is left waiting for room would never read it.
			_, _ = io.Copy(io.Discard, inside)
			return
		}
		if half, ok := outside.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
		}
		ended <- err
	}()
	go func() { ended <- receive(inside, outside, &counts.Received) }()
	return AwaitBoth(ctx, ended)
}

// AwaitBoth waits until both ways of a connection have ended, one has broken or ctx ends.
func AwaitBoth(ctx context.Context, ended <-chan error) error {
	for range 2 {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case err := <-ended:
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type sending struct {
	to    io.Writer
	count *atomic.Int64
}

func (s sending) Write(p []byte) (int, error) {
	n, err := s.to.Write(p)
	if s.count.Add(int64(n)); err != nil {
		return n, errServerGone
	}
	return n, nil
}

// receive grows its buffer only for a connection that fills it.
func receive(inside Inside, outside io.Reader, count *atomic.Int64) error {
	buffer := make([]byte, 4<<10)
	for {
		n, err := outside.Read(buffer)
		count.Add(int64(n))
		if n > 0 {
			if _, err := inside.Write(buffer[:n]); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return inside.CloseWrite()
		case err != nil:
			return err
		case n == len(buffer) && n < wire.ConnFrame:
			buffer = make([]byte, 4*n)
		}
	}
}
