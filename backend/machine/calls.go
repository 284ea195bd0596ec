package machine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Router finds the machine that holds a sandbox. It is a [Fleet], or one [Machine].
type Router interface {
	Of(sandbox string) (*Machine, error)
}

func guestOf(ctx context.Context, r Router, sandbox string) (*Machine, *Guest, error) {
	m, err := r.Of(sandbox)
	if err != nil {
		return nil, nil, err
	}
	g, err := m.Guest(ctx)
	return m, g, err
}

// Call makes a call to the guest that holds a sandbox. It never starts a machine: see [Machine.Wake].
func Call[Request, Reply any](ctx context.Context, r Router, sandbox string, op wire.Op[Request, Reply], request Request) (reply Reply, _ error) {
	m, g, err := guestOf(ctx, r, sandbox)
	if err != nil {
		return reply, err
	}
	ctx, call := m.trace(ctx, m.spanOf(ctx, sandbox), string(op), true)
	reply, err = op.Call(ctx, g.Session, request)
	err = Translate(err)
	call.end(err)
	return reply, err
}

// Await is [Call] for a call that can be repeated. It outlasts broken sessions, and a machine
// that is away or being mended, and fails with [api.CodeMachineOff] once that is off.
func Await[Request, Reply any](ctx context.Context, r Router, sandbox string, op wire.Op[Request, Reply], request Request) (reply Reply, _ error) {
	m, err := r.Of(sandbox)
	if err != nil {
		return reply, err
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		changed := m.changes()
		if g, err := m.Guest(ctx); err == nil {
			// It outlasts whoever holds the sandbox now, so it is no part of their work.
			traced, call := m.trace(ctx, tracing.From(ctx), string(op), false)
			reply, err := op.Call(traced, g.Session, request)
			err = Translate(err)
			if call.end(err); !api.IsCode(err, api.CodeUnavailable) {
				return reply, err
			}
		} else if m.Off() {
			return reply, m.errOff()
		}
		select {
		case <-time.After(pause):
		case <-changed:
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

// Open is [Call] for a call that answers with frames.
func Open[Request, Reply any](ctx context.Context, r Router, sandbox string, op wire.Op[Request, Reply], request Request) (*wire.Stream, error) {
	m, g, err := guestOf(ctx, r, sandbox)
	if err != nil {
		return nil, err
	}
	ctx, call := m.trace(ctx, m.spanOf(ctx, sandbox), string(op), false)
	stream, err := op.Open(ctx, g.Session, request)
	if err = Translate(err); err != nil {
		call.end(err)
	} else if call.span != nil {
		stream.OnClose(func() { call.end(nil) })
	}
	return stream, err
}

// Translate turns what a guest said, or the loss of it, into an error for users.
func Translate(err error) error {
	if _, known := errors.AsType[*api.Error](err); err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	if said, ok := errors.AsType[*wire.Error](err); ok {
		w := Warning(*said)
		return api.Errorf(api.Code(w.Code), "%s", w.Message).Hintf("%s", w.Hint)
	}
	return api.Errorf(api.CodeUnavailable, "the connection to the machine broke: %v", err).Hintf("Try again. If that fails too, run `draftbox doctor`.")
}

// Warning bounds what a guest said, since a guest is not trusted.
func Warning(said wire.Error) api.Warning {
	clip := func(s string, n int) string { return s[:min(len(s), n)] }
	return api.Warning{Code: clip(cmp.Or(said.Code, wire.CodeFailed), 64), Message: clip(said.Message, 8192), Hint: clip(said.Hint, 2048)}
}
