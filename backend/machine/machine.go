// Package machine reaches the guests that hold sandboxes. Nothing above it
// knows which kind of machine it has.
package machine

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Driver gets guests running and returns byte streams to them.
type Driver interface {
	// Guests names the machine's guests. Most machines have one, and a [Managed] one always.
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
	// managed is nil where Draftbox does not turn the machine on and off.
	managed Managed
	hooks   Hooks
	// dialling holds a value during each dial that a call makes.
	dialling chan struct{}

	// mu is never held while the machine is waited for.
	mu     sync.Mutex
	guests map[string]*Guest
	closed bool
	power
}

// Guest is a session with one guest.
type Guest struct {
	*wire.Session
	wire.Hello
}

func (g *Guest) alive() bool {
	if g == nil {
		return false
	}
	select {
	case <-g.Done():
		return false
	default:
		return true
	}
}

// New returns a machine that connects at first use. A managed one must join a [Fleet] first.
func New(name string, driver Driver) *Machine {
	m := &Machine{Name: name, driver: driver, dialling: make(chan struct{}, 1), guests: map[string]*Guest{}}
	m.managed, _ = driver.(Managed)
	m.changed, m.patience = make(chan struct{}), redialFor
	return m
}

// Of implements [Router].
func (m *Machine) Of(string) (*Machine, error) { return m, nil }

// Remote reports whether the machine lacks the host's files.
func (m *Machine) Remote() bool { return m.Name != api.MachineLocal }

// Managed reports whether Draftbox turns the machine on and off.
func (m *Machine) Managed() bool { return m.managed != nil }

// Guest returns the one that holds a sandbox.
func (m *Machine) Guest(ctx context.Context, sandbox string) (*Guest, error) {
	name, err := m.driver.Locate(ctx, sandbox)
	if err != nil {
		return nil, Translate(err)
	}
	return m.connect(ctx, name)
}

func errClosed() error {
	return api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again.")
}

// session returns nil where there is none to use.
func (m *Machine) session(name string) (*Guest, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errClosed()
	}
	if g := m.guests[name]; g.alive() {
		return g, nil
	}
	return nil, nil
}

func (m *Machine) connect(ctx context.Context, name string) (*Guest, error) {
	if g, err := m.session(name); g != nil || err != nil {
		return g, err
	}
	if m.Managed() {
		return m.awaitSession(ctx, name)
	}
	select {
	case m.dialling <- struct{}{}:
		defer func() { <-m.dialling }()
	case <-ctx.Done():
		return nil, Translate(ctx.Err())
	}
	if g, err := m.session(name); g != nil || err != nil {
		return g, err
	}
	return m.redial(ctx, name)
}

// redial makes a new session, and keeps it.
func (m *Machine) redial(ctx context.Context, name string) (*Guest, error) {
	began := time.Now()
	g, err := m.dial(ctx, name)
	if api.IsCode(err, api.CodeUnavailable) && ctx.Err() == nil && time.Since(began) < helloWithin {
		// The guest may have been on its way out.
		g, err = m.dial(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	closed := m.closed
	if !closed {
		m.guests[name] = g
	}
	m.mu.Unlock()
	if closed {
		_ = g.Close()
		return nil, errClosed()
	}
	return g, nil
}

func (m *Machine) dial(ctx context.Context, name string) (*Guest, error) {
	conn, err := m.driver.Dial(ctx, name)
	if err != nil {
		return nil, Translate(err)
	}
	greeting, cancel := context.WithTimeout(ctx, helloWithin)
	defer cancel()
	defer context.AfterFunc(greeting, func() { _ = conn.Close() })()
	session, hello, err := wire.Dial(conn)
	if err != nil {
		_ = conn.Close()
		return nil, Translate(err)
	}
	if m.Remote() {
		session.Pack()
	}
	go session.Serve(context.WithValue(context.Background(), speakerKey{}, speaker{m, name}), m.hooks.Handlers)
	return &Guest{session, hello}, nil
}

type speakerKey struct{}

// speaker is the guest that makes a call.
type speaker struct {
	machine *Machine
	guest   string
}

// Held lists the sandboxes that the machine says it has.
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

// Close ends the sessions, and leaves the machine and its guests running.
func (m *Machine) Close() {
	for _, g := range m.retire() {
		_ = g.Close()
	}
}

// retire refuses all further use, and returns the sessions once no job is left.
func (m *Machine) retire() map[string]*Guest {
	m.mu.Lock()
	guests, j := m.guests, m.job
	m.guests, m.closed = nil, true
	m.signal()
	m.mu.Unlock()
	if j != nil {
		j.cancel()
		<-j.done
	}
	return guests
}

// dismiss returns when each guest has stopped its sandboxes and exited.
func dismiss(ctx context.Context, guests map[string]*Guest) {
	for _, g := range guests {
		_, _ = wire.Shutdown.Call(ctx, g.Session, wire.Nothing{})
		_ = g.Close()
	}
}
