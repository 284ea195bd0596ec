// Package forward serves sandboxes' ports on the host's loopback, at addresses
// that it remembers. It passes bytes on unread.
package forward

import (
	"context"
	"hash/crc32"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxForwards = 32
	// Free ports are sought beneath those that systems hand out, so that they are still free after a restart.
	firstFree, freeCount = 20000, 12000
	maxTries             = 200
)

// Dial connects to a sandbox's port. Ending ctx breaks the connection.
type Dial func(ctx context.Context, to wire.PortRef) (*wire.Conn, error)

// Forwards holds those of one manager.
type Forwards struct {
	ctx   context.Context
	store *store.Store
	dial  Dial
	// open counts the connections of all.
	open atomic.Int64

	mu  sync.Mutex
	all map[wire.PortRef]*forward
}

// State is a forward as it is now.
type State struct {
	Port, HostPort uint16
	// Problem says why the host's port is not being served.
	Problem error
}

// Open serves the stored forwards until ctx ends.
func Open(ctx context.Context, s *store.Store, dial Dial) (*Forwards, error) {
	f := &Forwards{ctx: ctx, store: s, dial: dial, all: map[wire.PortRef]*forward{}}
	rows, err := s.ListForwards(ctx)
	for _, row := range rows {
		stored := &forward{to: wire.PortRef{Sandbox: row.SandboxID, Port: uint16(row.Port)}, hostPort: uint16(row.HostPort)}
		f.all[stored.to] = stored
		// List tells of a port that another program has taken meanwhile.
		_ = f.serve(stored)
	}
	return f, err
}

// List returns a sandbox's forwards, and tries again those that are not being served.
func (f *Forwards) List(sandbox string) (list []State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for to, one := range f.all {
		if to.Sandbox == sandbox {
			list = append(list, State{to.Port, one.hostPort, f.serve(one)})
		}
	}
	return list
}

// Serves reports whether a connection to an address would lead into a sandbox.
func (f *Forwards) Serves(address netip.AddrPort) bool {
	if host := address.Addr().Unmap(); !host.IsLoopback() && !host.IsUnspecified() {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, one := range f.all {
		if one.hostPort == address.Port() {
			return true
		}
	}
	return false
}

// Carries reports whether any forward has a connection.
func (f *Forwards) Carries() bool { return f.open.Load() > 0 }

// Add forwards a port from hostPort, or with 0 from the one that it has or a
// free one. If that is a change, also is written in the same transaction.
func (f *Forwards) Add(to wire.PortRef, hostPort uint16, also func(store.Tx) error) (State, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old, count := f.all[to], 0
	if old != nil && (hostPort == 0 || hostPort == old.hostPort) {
		return State{Port: to.Port, HostPort: old.hostPort}, f.serve(old)
	}
	for other := range f.all {
		if other.Sandbox == to.Sandbox && other != to {
			count++
		}
	}
	if count >= maxForwards {
		return State{}, api.Errorf(api.CodeTooLarge, "a sandbox has %d forwards at most", maxForwards).Hintf("Close one with `draftbox port NAME PORT --close`.")
	}
	next := &forward{to: to, hostPort: hostPort}
	var err error
	if hostPort != 0 {
		err = f.add(next, also)
	} else {
		// The same start each time gives a closed forward its address back.
		start := int(crc32.ChecksumIEEE([]byte(to.Sandbox))%freeCount) + int(to.Port)
		for try := range maxTries {
			next.hostPort = uint16(firstFree + (start+try)%freeCount)
			if err = f.add(next, also); !api.IsCode(err, api.CodeConflict) {
				break
			}
		}
	}
	if err != nil {
		return State{}, err
	}
	old.close()
	f.all[to] = next
	return State{Port: to.Port, HostPort: next.hostPort}, nil
}

// add accepts no connection until the port is known not to be the manager's.
func (f *Forwards) add(next *forward, also func(store.Tx) error) error {
	for _, other := range f.all {
		if other.hostPort == next.hostPort {
			return errTaken(next.hostPort, "another forward has it")
		}
	}
	listeners, err := listen(next.hostPort)
	if err != nil {
		return err
	}
	err = f.store.WriteDurably(func(tx store.Tx) error {
		err := claim(tx, next.hostPort, forSandbox)
		if err == nil {
			err = tx.PutForward(tx.Ctx, db.PutForwardParams{HostPort: int64(next.hostPort), SandboxID: next.to.Sandbox, Port: int64(next.to.Port)})
		}
		if err == nil {
			err = also(tx)
		}
		return err
	})
	if err != nil {
		closeAll(listeners)
		return err
	}
	f.start(next, listeners)
	return nil
}

// Remove closes a forward and its connections, and reports whether there was one.
func (f *Forwards) Remove(to wire.PortRef, also func(store.Tx) error) (bool, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.all[to] == nil {
		return false, nil
	}
	err := f.store.Write(func(tx store.Tx) error {
		if err := tx.DeleteForward(tx.Ctx, db.DeleteForwardParams{SandboxID: to.Sandbox, Port: int64(to.Port)}); err != nil {
			return err
		}
		return also(tx)
	})
	if err == nil {
		f.all[to].close()
		delete(f.all, to)
	}
	return true, err
}

// Drop closes the forwards of a sandbox whose rows are gone.
func (f *Forwards) Drop(sandbox string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for to, one := range f.all {
		if to.Sandbox == sandbox {
			one.close()
			delete(f.all, to)
		}
	}
}
