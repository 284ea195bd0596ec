// Package machine reaches the guests that hold sandboxes. Nothing above it
// knows which kind of machine it has.
package machine

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Driver gets guests running and returns byte streams to them.
type Driver interface {
	// Guests names the machine's guests. Most machines have one.
	Guests(ctx context.Context) ([]string, error)
	// Locate names the guest that holds a sandbox, or is to hold a new one.
	Locate(ctx context.Context, sandbox string) (string, error)
	// Dial starts a guest if need be, and connects to it.
	Dial(ctx context.Context, guest string) (io.ReadWriteCloser, error)
}

// helloWithin bounds the wait for a guest that accepts and does not answer.
const helloWithin = 30 * time.Second

// Machine keeps a session to each guest, and makes a new one when it breaks.
type Machine struct {
	Name   string
	driver Driver
	// Handlers answers what guests ask. It must be set before first use.
	Handlers wire.Handlers

	mu     sync.Mutex
	guests map[string]*Guest
	closed bool
}

// Guest is a session with one guest.
type Guest struct {
	*wire.Session
	wire.Hello
}

// New returns a machine that connects at first use.
func New(name string, driver Driver) *Machine {
	return &Machine{Name: name, driver: driver, guests: map[string]*Guest{}}
}

// Guest returns the one that holds a sandbox.
func (m *Machine) Guest(ctx context.Context, sandbox string) (*Guest, error) {
	name, err := m.driver.Locate(ctx, sandbox)
	if err != nil {
		return nil, Translate(err)
	}
	return m.connect(ctx, name)
}

func (m *Machine) connect(ctx context.Context, name string) (*Guest, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again.")
	}
	if g := m.guests[name]; g != nil {
		select {
		case <-g.Done():
		default:
			return g, nil
		}
	}
	g, err := m.dial(ctx, name)
	if api.IsCode(err, api.CodeUnavailable) && ctx.Err() == nil {
		// The guest may have been on its way out.
		g, err = m.dial(ctx, name)
	}
	if err == nil {
		m.guests[name] = g
	}
	return g, err
}

func (m *Machine) dial(ctx context.Context, name string) (*Guest, error) {
	conn, err := m.driver.Dial(ctx, name)
	if err != nil {
		return nil, Translate(err)
	}
	defer time.AfterFunc(helloWithin, func() { _ = conn.Close() }).Stop()
	session, hello, err := wire.Dial(conn)
	if err != nil {
		_ = conn.Close()
		return nil, Translate(err)
	}
	go session.Serve(context.WithValue(context.Background(), guestKey{}, name), m.Handlers)
	return &Guest{session, hello}, nil
}

type guestKey struct{}

// Holds reports whether the guest whose call has ctx is the one that holds a sandbox.
func (m *Machine) Holds(ctx context.Context, sandbox string) bool {
	name, err := m.driver.Locate(ctx, sandbox)
	return err == nil && ctx.Value(guestKey{}) == name
}

// Held lists the sandboxes that the machine has.
func (m *Machine) Held(ctx context.Context) (all []wire.Held, _ error) {
	names, err := m.driver.Guests(ctx)
	if err != nil {
		return nil, Translate(err)
	}
	for _, name := range names {
		g, err := m.connect(ctx, name)
		if err != nil {
			return nil, err
		}
		held, err := wire.ListSandboxes.Call(ctx, g.Session, wire.Nothing{})
		if err != nil {
			return nil, Translate(err)
		}
		all = append(all, held...)
	}
	return all, nil
}

// Close ends the sessions and leaves the guests running.
func (m *Machine) Close() {
	for _, g := range m.retire() {
		_ = g.Close()
	}
}

// Shutdown returns when each connected guest has stopped its sandboxes and exited.
func (m *Machine) Shutdown(ctx context.Context) {
	for _, g := range m.retire() {
		_, _ = wire.Shutdown.Call(ctx, g.Session, wire.Nothing{})
		_ = g.Close()
	}
}

func (m *Machine) retire() map[string]*Guest {
	m.mu.Lock()
	defer m.mu.Unlock()
	guests := m.guests
	m.guests, m.closed = nil, true
	return guests
}

// Call makes a call to the guest that holds a sandbox.
func Call[Request, Reply any](ctx context.Context, m *Machine, sandbox string, op wire.Op[Request, Reply], request Request) (reply Reply, _ error) {
	g, err := m.Guest(ctx, sandbox)
	if err != nil {
		return reply, err
	}
	reply, err = op.Call(ctx, g.Session, request)
	return reply, Translate(err)
}

// Await is [Call] for a call that can be repeated. It outlasts broken sessions.
func Await[Request, Reply any](ctx context.Context, m *Machine, sandbox string, op wire.Op[Request, Reply], request Request) (reply Reply, _ error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		if g, err := m.Guest(ctx, sandbox); err == nil {
			reply, err := op.Call(ctx, g.Session, request)
			if err = Translate(err); !api.IsCode(err, api.CodeUnavailable) {
				return reply, err
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

// Open is [Call] for a call that answers with frames.
func Open[Request, Reply any](ctx context.Context, m *Machine, sandbox string, op wire.Op[Request, Reply], request Request) (*wire.Stream, error) {
	g, err := m.Guest(ctx, sandbox)
	if err != nil {
		return nil, err
	}
	stream, err := op.Open(ctx, g.Session, request)
	return stream, Translate(err)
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
	return api.Warning{Code: clip(said.Code, 64), Message: clip(said.Message, 8192), Hint: clip(said.Hint, 2048)}
}
