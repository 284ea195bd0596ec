// Package machine reaches the guests that hold sandboxes. Nothing above it
// knows which kind of machine it has.
package machine

import (
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Driver reaches the one guest of a machine.
type Driver interface {
	// Dial starts the guest if need be, and connects to it.
	Dial(ctx context.Context) (io.ReadWriteCloser, error)
}

// helloWithin bounds the wait for a guest that accepts and does not answer.
const helloWithin = 30 * time.Second

// Machine keeps a session to its guest, and makes a new one when it breaks.
type Machine struct {
	Name   string
	driver Driver
	// managed is nil where Draftbox does not turn the machine on and off.
	managed Managed
	hooks   Hooks
	fleet   *Fleet
	// spec is nil unless a user added the machine, or its pool.
	spec *Spec
	// pool and member are nil unless it is one. A pool has no driver.
	pool    *pool
	member  *member
	removed chan struct{}
	// dialling holds a value during each dial that a call makes.
	dialling chan struct{}

	// mu is never held while the machine is waited for.
	mu     sync.Mutex
	guest  *Guest
	closed bool
	power
}

// Guest is a session with one guest.
type Guest struct {
	*wire.Session
	wire.Hello
	// link is nil unless the machine is an added one.
	link *watched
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
	m := &Machine{Name: name, driver: driver, dialling: make(chan struct{}, 1), removed: make(chan struct{})}
	m.managed, _ = driver.(Managed)
	m.changed, m.nudge, m.patience = make(chan struct{}), make(chan struct{}, 1), redialFor
	return m
}

// Of implements [Router].
func (m *Machine) Of(string) (*Machine, error) { return m, nil }

// Remote reports whether the machine lacks the host's files.
func (m *Machine) Remote() bool { return m.Name != api.MachineLocal }

// Managed reports whether Draftbox turns the machine on and off.
func (m *Machine) Managed() bool { return m.managed != nil }

// Added reports whether a user added the machine, or its pool.
func (m *Machine) Added() bool { return m.spec != nil }

// ID marks what an added machine has far away.
func (m *Machine) ID() string { return cmp.Or(m.spec.ID, "that its record had") }

// Removed is closed once the machine has left its fleet.
func (m *Machine) Removed() <-chan struct{} { return m.removed }

func (m *Machine) errClosed() error {
	select {
	case <-m.removed:
		return api.Errorf(api.CodeMachineOff, "machine %s has been removed", m.Name).Hintf("See `draftbox machine ls`.")
	default:
	}
	return api.Errorf(api.CodeUnavailable, "the manager is shutting down").Hintf("Try again.")
}

// session returns nil where there is none to use.
func (m *Machine) session() (*Guest, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, m.errClosed()
	}
	if m.guest.alive() {
		return m.guest, nil
	}
	return nil, nil
}

// Guest returns a session with the guest. It never starts a managed machine: see [Machine.Wake].
func (m *Machine) Guest(ctx context.Context) (*Guest, error) {
	if g, err := m.session(); g != nil || err != nil {
		return g, err
	}
	if m.Managed() {
		return m.awaitSession(ctx)
	} else if m.IsPool() {
		return nil, api.Errorf(api.CodeUnsupported, "machine %s is a pool, and only its members have guests", m.Name).Hintf("See `draftbox machine ls`.")
	}
	select {
	case m.dialling <- struct{}{}:
		defer func() { <-m.dialling }()
	case <-ctx.Done():
		return nil, Translate(ctx.Err())
	}
	if g, err := m.session(); g != nil || err != nil {
		return g, err
	}
	return m.redial(ctx)
}

// redial makes a new session, and keeps it.
func (m *Machine) redial(ctx context.Context) (*Guest, error) {
	began := time.Now()
	g, err := m.dial(ctx)
	if api.IsCode(err, api.CodeUnavailable) && ctx.Err() == nil && time.Since(began) < helloWithin {
		// The guest may have been on its way out.
		g, err = m.dial(ctx)
	}
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	closed := m.closed
	if !closed {
		m.guest = g
	}
	m.mu.Unlock()
	if closed {
		_ = g.Close()
		return nil, m.errClosed()
	}
	return g, nil
}

func (m *Machine) dial(ctx context.Context) (*Guest, error) {
	conn, err := m.driver.Dial(ctx)
	if err != nil {
		return nil, Translate(err)
	}
	var link *watched
	if m.Added() {
		link = &watched{ReadWriteCloser: conn}
		conn = link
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
	go session.Serve(context.WithValue(context.Background(), speakerKey{}, m), m.hooks.Handlers)
	g := &Guest{session, hello, link}
	if link != nil {
		go g.listen(m.fleet.Silence)
	}
	return g, nil
}

// speakerKey leads to the machine whose guest makes a call.
type speakerKey struct{}

// Held lists the sandboxes that the machine says it has.
func (m *Machine) Held(ctx context.Context) ([]wire.Held, error) {
	g, err := m.Guest(ctx)
	if err != nil {
		return nil, err
	}
	held, err := wire.ListSandboxes.Call(ctx, g.Session, wire.Nothing{})
	return held, Translate(err)
}

// Close ends the session, and leaves the machine and its guest running.
func (m *Machine) Close() { m.retire().end() }

// retire refuses all further use, and returns the session, if any, once no job is left.
func (m *Machine) retire() *Guest {
	m.mu.Lock()
	g, j := m.guest, m.job
	m.guest, m.closed = nil, true
	m.signal()
	m.mu.Unlock()
	if j != nil {
		j.cancel()
		<-j.done
	}
	return g
}

func (g *Guest) end() {
	if g != nil {
		_ = g.Close()
	}
}

// dismiss returns when the guest, if any, has stopped its sandboxes and exited.
func (g *Guest) dismiss(ctx context.Context) {
	if g != nil {
		_, _ = wire.Shutdown.Call(ctx, g.Session, wire.Nothing{})
		g.end()
	}
}
