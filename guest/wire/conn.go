package wire

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"
)

// ConnFrame is the most that a [Conn] sends in one frame.
const ConnFrame = 256 << 10

// ErrReset says that the other side closed a [Conn] that had not ended.
var ErrReset = errors.New("the connection was reset")

// Conn is a call that has turned into a connection: Data frames each way, and
// End once a side has no more to say.
type Conn struct {
	stream *Stream
	piece  []byte
	err    error
	reset  atomic.Bool
}

// Conn takes over the rest of a call.
func (s *Stream) Conn() *Conn { return &Conn{stream: s} }

func (c *Conn) Read(p []byte) (int, error) {
	for len(c.piece) == 0 && c.err == nil {
		switch f, err := c.stream.Receive(); {
		case err == nil && f.Kind == Data:
			c.piece = f.Payload
		case err == nil && f.Kind == End:
			c.err = io.EOF
			go func() {
				_, _ = c.stream.Receive()
				c.reset.Store(true)
			}()
		default:
			c.err = ErrReset
			c.reset.Store(true)
		}
	}
	n := copy(p, c.piece)
	c.piece = c.piece[n:]
	return n, c.err
}

func (c *Conn) Write(p []byte) (n int, _ error) {
	for piece := range slices.Chunk(p, ConnFrame) {
		if c.reset.Load() {
			return n, ErrReset
		}
		if err := c.stream.Send(Frame{Kind: Data, Payload: piece}); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// CloseWrite tells the other side that no more will come.
func (c *Conn) CloseWrite() error { return c.stream.Send(Frame{Kind: End}) }

// Close ends both ways.
func (c *Conn) Close() error { return c.stream.Close() }
