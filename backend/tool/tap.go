package tool

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tap hands [exchange] the server's own answer. The SDK would round its large
// numbers, refuse new kinds of content, and word its errors like those of the transport.
type tap struct{ mcp.Transport }

type tapped struct {
	mcp.Connection
	// waiting holds a *slot for each request's id.
	waiting sync.Map
}

type (
	slot    = atomic.Pointer[jsonrpc.Response]
	slotKey struct{}
)

func (t tap) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &tapped{Connection: conn}, nil
}

func (t *tapped) Write(ctx context.Context, message jsonrpc.Message) error {
	into, wanted := ctx.Value(slotKey{}).(*slot)
	if request, ok := message.(*jsonrpc.Request); ok && wanted && request.IsCall() {
		t.waiting.Store(request.ID, into)
		context.AfterFunc(ctx, func() { t.waiting.Delete(request.ID) })
	}
	return t.Connection.Write(ctx, message)
}

func (t *tapped) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok && err == nil {
		if into, wanted := t.waiting.LoadAndDelete(response.ID); wanted {
			into.(*slot).Store(response)
			return &jsonrpc.Response{ID: response.ID, Result: json.RawMessage("{}")}, nil
		}
	}
	return message, err
}

// exchange makes one request through send. Answered says that the result or the error is the server's own.
func exchange(ctx context.Context, send func(context.Context) error) (result json.RawMessage, answered bool, _ error) {
	var answer slot
	ctx, cancel := context.WithCancel(context.WithValue(ctx, slotKey{}, &answer))
	defer cancel()
	err := within(ctx, func() error { return send(ctx) })
	response := answer.Load()
	switch {
	case response == nil && err == nil:
		return nil, false, errors.New("its answer was lost")
	case response == nil:
		return nil, false, err
	}
	// The transport makes up an answer for a stream that breaks.
	_, refused := errors.AsType[*jsonrpc.Error](response.Error)
	return response.Result, refused || response.Error == nil, response.Error
}
