package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// Upgrading is the header that asks for a WebSocket.
type Upgrading struct {
	Upgrade string `header:"Upgrade" hidden:"true"`
}

func (u Upgrading) check() error {
	if strings.EqualFold(u.Upgrade, "websocket") {
		return nil
	}
	return withStatus(http.StatusUpgradeRequired, api.Errorf(api.CodeInvalidRequest, "this route is a WebSocket").Hintf("Connect with a WebSocket client."))
}

type streaming struct {
	Identified
	Upgrading
	Masked
	Offset      int64 `query:"offset" minimum:"0" doc:"Where to start. It counts both streams, and gaps."`
	Follow      bool  `query:"follow" default:"true" doc:"Wait for more until the run ends."`
	Acks        bool  `query:"acks" doc:"The client sends an ack at least every 32 KiB, and the command runs only so far ahead of those."`
	Owner       bool  `query:"owner" doc:"The client made the run with attach set."`
	Screen      bool  `query:"screen" doc:"Send a backlog first, and the terminal's sizes in order with the output."`
	InputOffset int64 `query:"input_offset" minimum:"0" doc:"The offset of the owner's first input byte."`
}

type subscribing struct {
	Upgrading
	After   int64  `query:"after" default:"-1" doc:"The last seq seen. Without it, only new events come."`
	Sandbox string `query:"sandbox" doc:"Only those of the sandbox with this name or id."`
	Watch   bool   `query:"watch" doc:"From the owner: a person is watching, so questions wait for an answer."`
}

func (r router) streamRoutes() {
	handle(r, route{"streamRun", "GET /v1/runs/{id}/stream", "A run's input and output, as a WebSocket", http.StatusSwitchingProtocols}, r.stream)
	r.describeMessages("/v1/runs/{id}/stream", reflect.TypeFor[api.Control](),
		"A binary message is one byte (0 stdin, 1 stdout, 2 stderr, 3 a terminal's reply) and data. A text message is a Control.")
	handle(r, route{"streamEvents", "GET /v1/events", "What happens, as a WebSocket", http.StatusSwitchingProtocols}, r.events)
	r.describeMessages("/v1/events", reflect.TypeFor[api.Event](), "Each text message is an Event.")
}

func (r router) describeMessages(path string, message reflect.Type, description string) {
	doc := r.api.OpenAPI()
	doc.Paths[path].Get.Responses["101"] = &huma.Response{Description: description, Content: map[string]*huma.MediaType{
		"application/json": {Schema: doc.Components.Schemas.Schema(message, true, "")},
	}}
}

// upgrade serves a WebSocket. Conn is nil if the handshake failed.
func upgrade(serve func(conn *websocket.Conn)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(c huma.Context) {
		e := humaecho.UnwrapV4(c)
		// The origin has been checked already, more strictly.
		conn, err := websocket.Accept(e.Response(), e.Request(), &websocket.AcceptOptions{Subprotocols: []string{subprotocol}, InsecureSkipVerify: true})
		if err == nil {
			defer conn.CloseNow()
			conn.SetReadLimit(api.InputWindow)
		}
		serve(conn)
	}}
}

func sendJSON(ctx context.Context, conn *websocket.Conn, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return conn.Write(ctx, websocket.MessageText, data)
}

func (r router) events(ctx context.Context, caller auth.Caller, in *subscribing) (*huma.StreamResponse, error) {
	last, err := r.service.LastEvent(ctx, caller)
	if err = errors.Join(err, in.check()); err != nil {
		return nil, err
	}
	if in.After < 0 || in.After > last {
		in.After = last
	}
	// Before the handshake, after which the client may start what asks.
	subscription, err := r.service.Subscribe(caller, in.Sandbox, in.Watch)
	if err != nil {
		return nil, err
	}
	return upgrade(func(conn *websocket.Conn) {
		defer subscription.Leave()
		if conn != nil {
			ctx := conn.CloseRead(ctx)
			_ = r.service.FollowEvents(ctx, caller, in.After, func(e api.Event) error {
				if only := subscription.SandboxID; only != "" && only != e.SandboxID && e.Type != api.EventGap {
					return nil
				}
				return sendJSON(ctx, conn, e)
			})
		}
	}), nil
}

var errHungUp = errors.New("the client hung up")

func (r router) stream(ctx context.Context, caller auth.Caller, in *streaming) (*huma.StreamResponse, error) {
	if err := in.check(); err != nil {
		return nil, err
	}
	// A fault in what the client sends ends the output, but must not end the
	// connection before the client has been told.
	outputCtx, endOutput := context.WithCancelCause(ctx)
	a, err := r.service.Attach(outputCtx, caller, in.ID, sandbox.AttachOptions{
		Offset: in.Offset, InputOffset: in.InputOffset, Follow: in.Follow, Acks: in.Acks, Owner: in.Owner, Screen: in.Screen, Mask: in.Mask,
	})
	if err != nil {
		endOutput(nil)
		return nil, err
	}
	return upgrade(func(conn *websocket.Conn) {
		defer endOutput(nil)
		if conn == nil {
			a.Close(false)
			return
		}
		go func() { endOutput(receive(ctx, conn, a)) }()
		last := api.Control{Type: api.ControlEnd, Run: new(api.Run)}
		err := relay(ctx, conn, a)
		if err == nil {
			*last.Run, err = a.Result(outputCtx)
		}
		if err != nil && outputCtx.Err() != nil {
			err = context.Cause(outputCtx)
		}
		if errors.Is(err, errHungUp) {
			a.Close(r.ctx.Err() == nil)
			return
		} else if err != nil {
			last = api.Control{Type: api.ControlError, Error: r.fail(ctx, err)}
		}
		// A shutdown waits for an attached owner, who would otherwise start a new manager to ask.
		err = sendJSON(ctx, conn, last)
		a.Close(false)
		// Closing in order keeps a reset from overtaking what is still under way.
		if err == nil {
			select {
			case <-outputCtx.Done():
			case <-time.After(time.Second):
			}
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	}), nil
}

// relay returns nil at the end of the output.
func relay(ctx context.Context, conn *websocket.Conn, a *sandbox.Attachment) error {
	var message []byte
	for {
		channel, data, control, err := a.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case control != nil:
			err = sendJSON(ctx, conn, control)
		default:
			message = append(append(message[:0], channel), data...)
			err = conn.Write(ctx, websocket.MessageBinary, message)
		}
		if err != nil {
			return errHungUp
		}
	}
}

func receive(ctx context.Context, conn *websocket.Conn, a *sandbox.Attachment) error {
	for {
		kind, message, err := conn.Read(ctx)
		var control api.Control
		switch {
		case err != nil:
			return errHungUp
		case kind == websocket.MessageBinary && len(message) > 0 && message[0] == api.ChannelStdin:
			err = a.Input(message[1:])
		case kind == websocket.MessageBinary && len(message) > 0 && message[0] == api.ChannelReply:
			a.Reply(message[1:])
		case kind == websocket.MessageText && json.Unmarshal(message, &control) == nil:
			err = a.Control(ctx, control)
		default:
			err = api.Errorf(api.CodeInvalidRequest, "the stream got a message that is neither input nor a control").Hintf("See /openapi.json.")
		}
		if err != nil {
			return err
		}
	}
}
