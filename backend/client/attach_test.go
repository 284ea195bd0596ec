package client

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// pipes is a listener in memory, so that its connections keep to a bubble's clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

// streaming returns the client of a manager that serves its nth stream with serve.
func streaming(t *testing.T, serve func(n int32, offset string, conn *websocket.Conn)) *Client {
	var count atomic.Int32
	listener := make(pipes)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			defer conn.CloseNow()
			serve(count.Add(1), r.URL.Query().Get("offset"), conn)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return overSocket(func(context.Context) (net.Conn, error) {
		ours, theirs := net.Pipe()
		listener <- theirs
		return ours, nil
	})
}

func TestAnOldStreamOutlastsItsGuest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := streaming(t, func(n int32, offset string, conn *websocket.Conn) {
			_ = conn.Write(t.Context(), websocket.MessageBinary, append([]byte{api.ChannelStdout}, "at "+offset+";"...))
			last := api.Control{Type: api.ControlEnd, Run: &api.Run{ID: "run_1"}}
			if n == 1 {
				<-time.After(time.Hour)
				last = api.Control{Type: api.ControlError, Error: api.Errorf(api.CodeUnavailable, "the guest is gone")}
			}
			_ = sendControl(t.Context(), conn, last)
		})
		var stdout strings.Builder
		run, err := c.Attach(t.Context(), "run_1", AttachOptions{Stdout: &stdout})
		if err != nil || run.ID != "run_1" || stdout.String() != "at 0;at 5;" {
			t.Errorf("got %+v, %v and %q", run, err, stdout.String())
		}
	})
}

func TestAStreamThatNeverWorksIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := streaming(t, func(int32, string, *websocket.Conn) {})
		if _, err := c.Attach(t.Context(), "run_1", AttachOptions{}); !api.IsCode(err, api.CodeUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}
