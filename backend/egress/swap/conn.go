package swap

import (
	"io"
	"net"

	"github.com/draftbox-dev/draftbox/backend/egress"
)

// ahead is a reader whose first read is under way.
type ahead struct {
	from io.Reader
	// ready is closed once first and err are set.
	ready chan struct{}
	first []byte
	err   error
}

func readAhead(from io.Reader) *ahead {
	a := &ahead{from: from, ready: make(chan struct{})}
	go func() {
		defer close(a.ready)
		buffer := make([]byte, 512)
		var n int
		n, a.err = io.ReadAtLeast(from, buffer, 1)
		a.first = buffer[:n]
	}()
	return a
}

func (a *ahead) Read(p []byte) (int, error) {
	<-a.ready
	if n := copy(p, a.first); n > 0 {
		a.first = a.first[n:]
		return n, nil
	}
	if a.err != nil {
		return 0, a.err
	}
	return a.from.Read(p)
}

type aheadInside struct {
	egress.Inside
	ahead *ahead
}

func (c aheadInside) Read(p []byte) (int, error) { return c.ahead.Read(p) }

type aheadConn struct {
	net.Conn
	ahead *ahead
}

func (c aheadConn) Read(p []byte) (int, error) { return c.ahead.Read(p) }

func (c aheadConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// pipe gives inside the deadlines that net/http needs. Each way reports its end.
func pipe(inside egress.Inside) (_ net.Conn, ended <-chan error) {
	near, far := net.Pipe()
	ends := make(chan error, 2)
	go func() {
		_, _ = io.Copy(far, inside)
		_ = far.Close()
		// A program that is left waiting for room would never read an early answer.
		_, err := io.Copy(io.Discard, inside)
		ends <- err
	}()
	go func() {
		// Either side may have closed, and the other way tells if the program broke off.
		_, _ = io.Copy(inside, far)
		_ = far.Close()
		_ = inside.CloseWrite()
		ends <- nil
	}()
	return near, ends
}

// oneConn is a listener that has a single connection.
type oneConn struct {
	conn  net.Conn
	taken bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }

// counted is a connection to the real server.
type counted struct {
	net.Conn
	counts *egress.Counts
	// release stops it from being closed with the program's.
	release func() bool
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.counts.Received.Add(int64(n))
	return n, err
}

func (c counted) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.counts.Sent.Add(int64(n))
	return n, err
}

func (c counted) Close() error {
	c.release()
	return c.Conn.Close()
}
