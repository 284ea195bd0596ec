package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Socket is a connection that can be closed for writing alone.
type Socket interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Traffic counts the bytes that [Relay] has read from and written to its socket.
type Traffic struct{ Read, Written atomic.Int64 }

// Reset closes a socket so that its peer sees a failure, and not an orderly end.
func Reset(socket io.Closer) {
	if tcp, ok := socket.(interface{ SetLinger(int) error }); ok {
		_ = tcp.SetLinger(0)
	}
	_ = socket.Close()
}

// Relay copies both ways until both have ended, one has failed or ctx ends, and
// closes both sides. An end is passed on as an end, and all else as a reset.
// traffic may be nil.
func Relay(ctx context.Context, socket Socket, conn *Conn, traffic *Traffic) error {
	traffic = cmp.Or(traffic, new(Traffic))
	abort := sync.OnceFunc(func() {
		Reset(socket)
		_ = conn.Close()
	})
	defer context.AfterFunc(ctx, abort)()

	outward, inward := make(chan error, 1), make(chan error, 1)
	go func() { outward <- conn.sendFrom(socket, &traffic.Read) }()
	go func() {
		inward <- conn.deliverTo(socket, &traffic.Written)
		// A sender that is left waiting for room would never learn of the end.
		_, _ = io.Copy(io.Discard, conn)
	}()
	var failure error
	for range 2 {
		var err error
		select {
		case err = <-outward:
		case err = <-inward:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		failure = cmp.Or(failure, err)
		// A side that takes no more may have had a last word, which is still to be passed on.
		if err != nil && !errors.Is(err, errNotTaken) {
			break
		}
	}
	if failure != nil {
		abort()
		return failure
	}
	_, _ = socket.Close(), conn.Close()
	return nil
}

var errNotTaken = errors.New("the other side has closed the connection")

func (c *Conn) sendFrom(socket io.Reader, count *atomic.Int64) error {
	// Most connections are small or idle, so only a busy one gets a large buffer.
	buf := make([]byte, 4<<10)
	for {
		n, err := socket.Read(buf)
		count.Add(int64(n))
		if _, err := c.Write(buf[:n]); err != nil {
			return errNotTaken
		}
		if errors.Is(err, io.EOF) {
			return c.CloseWrite()
		} else if err != nil {
			return err
		}
		if n == len(buf) && n < ConnFrame {
			buf = make([]byte, min(8*n, ConnFrame))
		}
	}
}

func (c *Conn) deliverTo(socket Socket, count *atomic.Int64) error {
	for {
		// An empty read fetches the next frame, which then needs no copy.
		if _, err := c.Read(nil); errors.Is(err, io.EOF) {
			_ = socket.CloseWrite()
			return nil
		} else if err != nil {
			return err
		}
		n, err := socket.Write(c.piece)
		count.Add(int64(n))
		if c.piece = nil; err != nil {
			return errNotTaken
		}
	}
}

// Accepted yields a listener's connections until it is closed.
func Accepted(listener *net.TCPListener) iter.Seq[*net.TCPConn] {
	return func(yield func(*net.TCPConn) bool) {
		for {
			conn, err := listener.AcceptTCP()
			if errors.Is(err, net.ErrClosed) || err == nil && !yield(conn) {
				return
			} else if err != nil {
				// Descriptors have run out, and some will come back.
				time.Sleep(50 * time.Millisecond)
			}
		}
	}
}
