// Package relay carries MCP's messages between stdio and the manager's /mcp.
// It knows no tool, and keeps no state that a restart of the manager would end.
package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"unicode/utf8"
)

// maxOpen is how many requests may wait for their replies.
const maxOpen = 128

// Relay serves one client.
type Relay struct {
	// Identify returns the id of the agent to act as, given the client's name for itself or "".
	Identify func(ctx context.Context, client string) (string, error)
	// Post sends one message to /mcp.
	Post func(ctx context.Context, header http.Header, message []byte) (*http.Response, error)
	// Warn is told of each failure that did not come from the MCP server itself.
	Warn func(text string)
	Out  io.Writer

	// Only the reader of the input uses these.
	client, agent, revision string

	calls   sync.WaitGroup
	writing sync.Mutex
	mu      sync.Mutex
	// open holds what cancels each request, by its id's key.
	open map[string]context.CancelFunc
}

// Run relays until the input has ended, and all that it asked has been answered.
func (r *Relay) Run(ctx context.Context, in io.Reader) error {
	r.open = map[string]context.CancelFunc{}
	// A subscription has no end of its own.
	listening, stop := context.WithCancel(ctx)
	defer r.calls.Wait()
	defer stop()
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, tooLong, err := readLine(lines)
		if tooLong {
			var m message
			_ = json.Unmarshal(line, &m)
			r.reject(m.ID, codeInvalid, fmt.Sprintf("the message is over %d MiB. Send large content in parts.", maxLine>>20))
		} else if len(line) > 0 {
			r.take(ctx, listening, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (r *Relay) take(ctx, listening context.Context, line []byte) {
	x, first, ok := r.parse(line)
	if !ok {
		return
	}
	p := first.params()
	if first.Method == "notifications/cancelled" && !x.batch {
		// To a server without sessions, closing the request is what cancels it.
		r.mu.Lock()
		defer r.mu.Unlock()
		if cancel := r.open[keyOf(p.RequestID)]; cancel != nil {
			cancel()
		}
		return
	}
	if err := r.identify(ctx, agentName(cmp.Or(p.ClientInfo.Name, p.Meta.ClientInfo.Name))); err != nil {
		x.fail(faultOf(err))
		x.finish()
		return
	}
	if first.Method == "subscriptions/listen" {
		ctx = listening
	}
	ctx, release, err := r.admit(ctx, x.key)
	if err != nil {
		x.fail(faultOf(err))
		x.finish()
		return
	}
	header, agent := headerOf(first, p, r.revision), r.agent
	send := func() {
		x.run(ctx, agent, header, line)
		release()
		x.finish()
	}
	// What follows a handshake needs its outcome, and notifications keep their order.
	if first.Method != "initialize" && len(x.waiting) > 0 {
		r.calls.Go(send)
		return
	}
	send()
	if first.Method == "initialize" {
		r.revision = x.revision
	}
}

// parse returns a line's exchange and its first message, or else rejects it.
func (r *Relay) parse(line []byte) (x *exchange, first message, ok bool) {
	if !json.Valid(line) || !utf8.Valid(line) {
		r.reject(nil, codeParse, "the line is not JSON. Send one JSON-RPC message on each line, in UTF-8.")
		return nil, first, false
	}
	const invalid = `the line is not a JSON-RPC message. Send an object with "jsonrpc": "2.0" and a "method".`
	parts, batch := split(line)
	x = &exchange{relay: r, batch: batch, waiting: map[string]json.RawMessage{}}
	for i, part := range parts {
		var m message
		if json.Unmarshal(part, &m) != nil || m.JSONRPC != "2.0" || m.Method == "" && m.Result == nil && m.Error == nil {
			r.reject(m.ID, codeInvalid, invalid)
			return nil, first, false
		}
		if key := keyOf(m.ID); key != "" && m.Method != "" {
			x.waiting[key], x.key = m.ID, key
		}
		if i == 0 {
			first = m
		}
	}
	if len(parts) == 0 {
		r.reject(nil, codeInvalid, invalid)
	}
	return x, first, len(parts) > 0
}

// identify asks again only when a client first names itself, so that a revoked agent stays so.
func (r *Relay) identify(ctx context.Context, client string) error {
	if r.client == "" && client != "" {
		r.client, r.agent = client, ""
	}
	if r.agent != "" {
		return nil
	}
	agent, err := r.Identify(ctx, r.client)
	if err == nil {
		r.agent = agent
	}
	return err
}

// admit returns a context that the client can cancel by key, until release is called.
func (r *Relay) admit(ctx context.Context, key string) (_ context.Context, release func(), _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if key == "" {
		return ctx, func() {}, nil
	}
	if r.open[key] != nil {
		return nil, nil, errors.New("a request with this id is still open. Give each its own")
	}
	if len(r.open) >= maxOpen {
		return nil, nil, fmt.Errorf("%d requests are open. Wait for one of them, and try again", maxOpen)
	}
	inner, cancel := context.WithCancel(ctx)
	r.open[key] = cancel
	return inner, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, key)
		cancel()
	}, nil
}

func (r *Relay) reject(id json.RawMessage, code int, text string) {
	r.Warn(text)
	r.write(failure(id, fault{Code: code, Message: text}))
}

// write is the only way to the output. It puts one JSON value on one line.
func (r *Relay) write(data []byte) {
	var line bytes.Buffer
	if json.Compact(&line, data) != nil {
		return
	}
	line.WriteByte('\n')
	r.writing.Lock()
	defer r.writing.Unlock()
	// A client that reads no more has closed the input too.
	_, _ = r.Out.Write(line.Bytes())
}
