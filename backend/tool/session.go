package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

const (
	// startTime leaves npx or uvx the time for a download. A longer timeout of calls takes its place.
	startTime = time.Minute
	// handshake is the last revision that has one. Some servers end if anything else comes first, so it is tried first.
	handshake = "2025-11-25"
	// maxMessage bounds a result, and all else that a server sends.
	maxMessage = 8 << 20
	maxSaid    = 1000
)

// session is a server from one start to the next stop.
type session struct {
	server *server
	client *mcp.ClientSession
	// process is nil for a URL.
	process *process
	stamp   string
	known   mask.Known
	// ctx ends when it begins to close.
	ctx    context.Context
	cancel context.CancelFunc
	// relisting is set while its tools are due to be listed again.
	relisting atomic.Bool

	// These are under the server's lock.
	users  int
	idle   *time.Timer
	ending *change
}

// start connects, and lists the tools.
func (s *server) start() (*session, *api.Error) {
	limit := max(startTime, s.Timeout)
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	// Before the values, so that a change in between is noticed.
	stamp := s.stamp()
	keys, known, err := s.keys(ctx)
	if e, ok := errors.AsType[*api.Error](err); ok {
		return nil, api.Errorf(e.Code, "the tool server %s cannot start: %s", s.name, e.Detail).Hintf("%s", e.Hint)
	} else if err != nil {
		return nil, api.Errorf(api.CodeSecretFailed, "the tool server %s cannot get its secrets: %v", s.name, err).Hintf("See `draftbox secret ls`.")
	}
	for revision := handshake; ; revision = "" {
		now := &session{server: s, stamp: stamp, known: known}
		now.ctx, now.cancel = context.WithCancel(context.Background())
		err := now.connect(ctx, keys, revision)
		_, refused := errors.AsType[*jsonrpc.Error](err)
		if err == nil {
			err = now.list(ctx)
		}
		switch {
		case err == nil:
			return now, nil
		case s.ctx.Err() != nil:
			_ = now.close("", nil)
			return nil, s.errStopped()
		case ctx.Err() != nil:
			err, refused = fmt.Errorf("it did not answer within %v", limit), false
		}
		if failure := now.close("did not start", err); !refused || revision == "" {
			return nil, failure
		}
	}
}

func (n *session) connect(ctx context.Context, keys map[string]string, revision string) (err error) {
	var transport mcp.Transport
	remote := new(endpoint)
	if n.server.URL != "" {
		transport, err = remote.open(n.server.spec, keys)
	} else if n.process, err = n.server.launch(keys, n.known); err == nil {
		transport = n.process
	}
	if err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "draftbox", Version: api.Version}, &mcp.ClientOptions{
		// No roots, sampling or elicitation, and so no second round of a call.
		Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { n.relist() },
	})
	client.AddSendingMiddleware(remote.noteRevision)
	n.client, err = client.Connect(ctx, tap{transport}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	return err
}

// wait returns why the connection has ended.
func (n *session) wait() error { return cmp.Or(n.client.Wait(), io.EOF) }

// close ends all of the server's processes. With a cause it is abrupt, and returns what to tell.
func (n *session) close(what string, cause error) *api.Error {
	n.cancel()
	why := ""
	if cause != nil {
		why = n.clean(cause.Error())
	}
	if n.process != nil && cause == nil {
		n.process.stop()
	} else if n.process != nil {
		why = cmp.Or(n.process.abort(), why)
		if said := n.process.log.last(n.known); said != "" {
			why += ". It last wrote: " + said
		}
	}
	if n.client != nil {
		// A server that hangs does not take the goodbye.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = within(ctx, n.client.Close)
	}
	if cause == nil {
		return nil
	}
	hint := "Check its URL and its headers."
	if n.server.URL == "" {
		hint = "Check that its command works by itself. It runs in a folder of its own and gets few variables, so paths must be absolute."
	}
	return api.Errorf(api.CodeToolServerFailed, "the tool server %s %s: %s", n.server.name, what, why).Hintf("%s", hint)
}

// clean makes a server's words fit for an error.
func (n *session) clean(text string) string {
	text = mask.Text(n.known.Cover(text))
	return strings.ToValidUTF8(text[:min(len(text), maxSaid)], "")
}

// within returns when ctx ends, though work may go on. A write to a process that reads nothing heeds no context.
func within(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
