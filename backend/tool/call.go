package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const hintUnknown = "The call is never repeated for you. Find out whether it took effect before you call again."

// Result is MCP's, with the server's secrets masked.
type Result struct {
	Content    []json.RawMessage `json:"content"`
	Structured json.RawMessage   `json:"structuredContent,omitempty"`
	IsError    bool              `json:"isError,omitempty"`
}

func (s *server) call(ctx context.Context, tool string, arguments json.RawMessage) (Result, error) {
	now, err := s.acquire(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.release(now)
	limited, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	defer context.AfterFunc(now.ctx, cancel)()
	raw, answered, err := exchange(limited, func(ctx context.Context) error {
		_, err := now.client.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		return err
	})
	if answered {
		s.forgive()
	}
	switch {
	case answered && err != nil:
		return Result{}, api.Errorf(api.CodeToolFailed, "the server %s refused the call: %s", s.name, now.clean(err.Error())).
			Hintf("Check the arguments against `draftbox-tool --json list %s`.", s.name)
	case answered:
		return now.result(raw)
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	}
	code := api.CodeToolServerFailed
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		code, err = api.CodeToolTimeout, fmt.Errorf("it did not answer within %v", s.Timeout)
	}
	if now.alive() {
		return Result{}, api.Errorf(code, "the call to the server %s failed: %s", s.name, now.clean(err.Error())).Hintf(hintUnknown)
	}
	ending := s.fail(now, err)
	if <-ending.done; ending.failure == nil {
		return Result{}, s.errStopped()
	}
	return Result{}, api.Errorf(code, "%s", ending.failure.Detail).Hintf("The next call starts it again. " + hintUnknown)
}

// alive tells a slow tool from a server that hangs or has gone.
func (n *session) alive() bool {
	if n.process == nil && n.client.InitializeResult().ProtocolVersion > handshake {
		// It has no ping, and no session that a new start would mend.
		return n.ctx.Err() == nil
	}
	ctx, cancel := context.WithTimeout(n.ctx, n.server.registry.probe)
	defer cancel()
	_, answered, _ := exchange(ctx, func(ctx context.Context) error { return n.client.Ping(ctx, nil) })
	return answered
}

func (n *session) result(raw []byte) (Result, error) {
	var whole struct {
		Result
		Type string `json:"resultType"`
	}
	why := "it holds one of the server's secrets outside a string"
	covered, ok := []byte(nil), false
	if raw = bytes.ToValidUTF8(raw, []byte("\ufffd")); json.Valid(raw) {
		covered, ok = coverJSON(n.known, raw)
	} else {
		why = "it is malformed"
	}
	switch {
	case !ok:
	case json.Unmarshal(covered, &whole) != nil:
		why = "it is malformed"
	case whole.Type == "input_required":
		why = "the tool wants input from a person or a model, which a sandbox cannot give"
	default:
		if whole.Content == nil {
			whole.Content = []json.RawMessage{}
		}
		return whole.Result, nil
	}
	return Result{}, api.Errorf(api.CodeToolFailed, "the result from the server %s cannot be passed on: %s", n.server.name, why).Hintf(hintUnknown)
}
