package client

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// socketTransport speaks HTTP/1.1 on the owner's socket, in the caller's own
// goroutine. The standard transport starts three for each connection, and a
// new connection for a WebSocket, which adds a tenth to the time of an exec.
type socketTransport struct {
	dial func(context.Context) (net.Conn, error)
	// waiting may be nil. See [Client.OnMachineWait].
	waiting func(machine string) (stop func())

	mu   sync.Mutex
	idle *socketConn
}

type socketConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *socketConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// swap keeps conn, which may be nil, for the next request, and returns what was kept.
func (t *socketTransport) swap(conn *socketConn) *socketConn {
	t.mu.Lock()
	defer t.mu.Unlock()
	conn, t.idle = t.idle, conn
	return conn
}

func (t *socketTransport) keep(conn *socketConn) {
	if old := t.swap(conn); old != nil {
		_ = old.Close()
	}
}

// CloseIdleConnections is called by [http.Client].
func (t *socketTransport) CloseIdleConnections() { t.keep(nil) }

// RoundTrip takes to the next manager what one that has stepped aside refused.
func (t *socketTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.exchange(request)
	if err != nil || response.Header.Get(api.LeavingHeader) == "" || request.Body != nil && request.GetBody == nil {
		return response, err
	}
	_ = response.Body.Close()
	if request = request.Clone(request.Context()); request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.exchange(request)
}

func (t *socketTransport) exchange(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	conn := t.swap(nil)
	// On a unix socket even an empty write fails once the manager has closed it.
	if conn != nil {
		if _, err := conn.Write(nil); err != nil {
			_, conn = conn.Close(), nil
		}
	}
	if conn == nil {
		fresh, err := t.dial(ctx)
		if err != nil {
			return nil, err
		}
		conn = &socketConn{fresh, bufio.NewReader(fresh)}
	}
	release := context.AfterFunc(ctx, func() { _ = conn.Close() })
	// A refusal can come before the whole request is written.
	writeErr := request.Write(conn)
	response, err := t.readFinal(conn, request)
	switch {
	case err != nil:
		release()
		_ = conn.Close()
		return nil, cmp.Or(ctx.Err(), writeErr, err)
	case response.StatusCode == http.StatusSwitchingProtocols:
		release()
		response.Body = conn
	default:
		reusable := writeErr == nil && !response.Close
		response.Body = &socketBody{Reader: response.Body, done: func(whole bool) {
			if release() && whole && reusable {
				t.keep(conn)
			} else {
				_ = conn.Close()
			}
		}}
	}
	return response, nil
}

// socketBody calls done once, with whether it was read to its end.
type socketBody struct {
	io.Reader
	done  func(whole bool)
	whole bool
	once  sync.Once
}

func (b *socketBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.whole = err == io.EOF
	return n, err
}

func (b *socketBody) Close() error {
	b.once.Do(func() { b.done(b.whole) })
	return nil
}
