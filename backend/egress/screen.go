package egress

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

// maxHead bounds a TLS hello, and the head of an HTTP request.
const maxHead = 128 << 10

// NameError refuses what a program said on a connection that was allowed.
type NameError struct {
	// Other is the normalised name that it asked for, if it could be read.
	Other string
	why   string
}

func (e *NameError) Error() string { return e.why }

func malformed(what string) error {
	return &NameError{why: "it sent " + what + " that is malformed or too long, so the host that it names is in doubt"}
}

// screen passes on what a program sends, and holds back whatever names another
// host: servers share addresses, and choose a site by that name.
type screen struct {
	name string
	in   *bufio.Reader
	out  *bufio.Writer
}

// screens spares a short connection the clearing and collecting of its buffers.
var screens = sync.Pool{New: func() any {
	return &screen{in: bufio.NewReaderSize(nil, 32<<10), out: bufio.NewWriterSize(nil, 32<<10)}
}}

// flushing sends what has passed before it waits for more.
type flushing struct {
	from io.Reader
	out  *bufio.Writer
}

func (f flushing) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.from.Read(p)
}

// screenNames copies until from ends. With no name, it checks nothing.
func screenNames(to io.Writer, from io.Reader, name string) (err error) {
	s := screens.Get().(*screen)
	out := s.out
	s.name = name
	out.Reset(to)
	s.in.Reset(flushing{from, out})
	defer func() {
		out.Reset(nil)
		s.in.Reset(nil)
		screens.Put(s)
	}()
	if name != "" {
		err = s.protocols()
	}
	if err == nil {
		err = s.pass(math.MaxInt64)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return out.Flush()
	}
	return err
}

// protocols returns nil once the rest is neither TLS nor HTTP.
func (s screen) protocols() error {
	for mayChange := true; ; {
		if mayChange && s.startsTLS() {
			return s.records()
		}
		line, isHTTP, err := s.requestLine()
		switch {
		case err != nil:
			return err
		case !isHTTP && mayChange:
			return nil
		case !isHTTP:
			return malformed("an HTTP request")
		case line == http2Line:
			return s.frames()
		}
		if mayChange, err = s.request(line); err != nil {
			return err
		}
	}
}

// pass lets n bytes through as they come.
func (s screen) pass(n int64) error {
	for n > 0 {
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		piece, _ := s.in.Peek(int(min(n, int64(s.in.Buffered()))))
		if _, err := s.out.Write(piece); err != nil {
			return err
		}
		_, _ = s.in.Discard(len(piece))
		n -= int64(len(piece))
	}
	return nil
}

// take holds back n bytes.
func (s screen) take(n int) ([]byte, error) {
	taken := make([]byte, n)
	_, err := io.ReadFull(s.in, taken)
	return taken, err
}

// check takes HOST or HOST:PORT.
func (s screen) check(where, said string) error {
	if host, port, err := net.SplitHostPort(said); err == nil {
		if _, err := hostrule.ParsePort(port); err == nil || port == "" {
			said = host
		}
	}
	other, _ := hostrule.Normalise(said)
	if other == s.name {
		return nil
	}
	return &NameError{other, fmt.Sprintf("its %s names %.100q, which is not the host that was allowed", where, said)}
}
