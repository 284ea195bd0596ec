package machine

import (
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Seat is one sandbox's share of a member. A sandbox on any other machine has a nil one.
type Seat struct {
	Machine *Machine
	need    Need
}

// Leave gives the seat back. It can be repeated.
func (s *Seat) Leave() {
	if s == nil {
		return
	}
	m := s.Machine
	m.Hold()()
	m.member.pool.mu.Lock()
	defer m.member.pool.mu.Unlock()
	delete(m.member.seats, s)
}

// Change follows a change of the sandbox's limits.
func (s *Seat) Change(need Need) {
	if s != nil {
		p := s.Machine.member.pool
		p.mu.Lock()
		defer p.mu.Unlock()
		s.need = need
	}
}

// Keep returns the seat of a sandbox that the machine has already, whatever its room.
func (m *Machine) Keep(need Need) *Seat {
	if !m.IsMember() {
		return nil
	}
	m.member.pool.mu.Lock()
	defer m.member.pool.mu.Unlock()
	return m.seat(need)
}

// seat needs the pool's lock.
func (m *Machine) seat(need Need) *Seat {
	s := &Seat{m, need}
	m.member.seats[s] = true
	return s
}

// Room returns that of a member, or what a pool would give a new one. Other machines have none.
func (m *Machine) Room(need Need) (Room, error) {
	switch {
	case m.IsMember():
		return m.member.Room, nil
	case m.IsPool():
		room, err := m.pool.Plan(need)
		return room, Translate(err)
	}
	return Room{}, nil
}

// Place finds a new sandbox its seat: on a member itself, or on any of a pool's, which grows if none has room. It starts nothing.
func (m *Machine) Place(ctx context.Context, need Need) (*Seat, error) {
	p := m.Head().pool
	if p == nil {
		return nil, nil
	}
	room, err := p.head.Room(need)
	if err != nil {
		return nil, err
	}
	seat, grown, err := p.place(ctx, m, need, room)
	if grown {
		m.hooks.Joined(seat.Machine)
	}
	return seat, err
}

func (p *pool) place(ctx context.Context, on *Machine, need Need, room Room) (_ *Seat, grown bool, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.leaving || on.IsMember() && on.member.leaving:
		return nil, false, api.Errorf(api.CodeWrongState, "machine %s is being removed", on.Name).Hintf("See `draftbox machine ls`.")
	case on.IsMember() && on.member.fits(need, room):
		return on.seat(need), false, nil
	case on.IsMember():
		return nil, false, api.Errorf(api.CodeWrongState, "%s, a member of machine %s, has no room for this sandbox: it holds %d of at most %d, and their limits count too",
			on.Name, p.head.Name, len(on.member.seats), on.member.Room.Sandboxes).
			Hintf("A fork or a copy stays with its source. Remove another sandbox there, or make the source on a machine whose members hold more.")
	}
	p.wanted = true
	var best *Machine
	bestRank := unfit
	for _, m := range p.members {
		if m.member.leaving || !m.member.fits(need, room) {
			continue
		}
		if rank := m.rank(ctx); rank < bestRank {
			best, bestRank = m, rank
		}
	}
	if best != nil {
		return best.seat(need), false, nil
	}
	id := randomHex(3)
	for p.has(id) {
		id = randomHex(3)
	}
	m, err := p.grow(memberRecord{ID: id, Room: room, Stage: planned})
	if err != nil {
		return nil, false, err
	}
	return m.seat(need), true, nil
}

// fits needs the pool's lock. A new member for need would have the room ideal.
func (m *member) fits(need Need, ideal Room) bool {
	room := m.Room
	if room.Sandboxes <= 1 {
		// Its limits are its sandbox's, so a larger one will not do.
		return len(m.seats) == 0 && room == ideal
	}
	for s := range m.seats {
		need = Need{need.CPUs + s.need.CPUs, need.MemoryBytes + s.need.MemoryBytes, need.DiskBytes + s.need.DiskBytes}
	}
	// Sums of fractions are not exact.
	const slack = 1e-6
	return len(m.seats) < room.Sandboxes && within(need.CPUs-slack, room.CPUs) && within(need.MemoryBytes, room.MemoryBytes) && within(need.DiskBytes, room.DiskBytes)
}

func within[T int64 | float64](amount, limit T) bool { return limit == 0 || amount <= limit }

// How soon a member can take a sandbox.
const (
	ready = iota
	soon
	later
	unfit
)

// rank needs the pool's lock.
func (m *Machine) rank(ctx context.Context) int {
	switch state := m.Status(ctx).State; {
	case m.Away() || m.member.Stage == found || m.member.Stage == used && state == api.MachineAbsent:
		return unfit
	case state == api.MachineStopping:
		return later
	case m.On():
		return ready
	case state == api.MachineStarting || m.member.Stage == planned:
		// Also after a failure, which a new one would only repeat.
		return soon
	case state == api.MachineBroken:
		return unfit
	}
	return later
}

func (m *Machine) stage() stage {
	m.member.pool.mu.Lock()
	defer m.member.pool.mu.Unlock()
	return m.member.Stage
}

// Gone reports whether the machine is known not to exist, so that any draft which it had is lost.
func (m *Machine) Gone(ctx context.Context) bool {
	if !m.Managed() || m.On() || m.Away() {
		return false
	}
	if m.IsMember() {
		// A driver that has lost its own files says absent too, but knows of no cause.
		return m.stage() != planned && m.managed.Status(ctx).State == api.MachineAbsent && m.WhyOff() != ""
	}
	status := m.Status(ctx)
	return status.State == api.MachineAbsent && status.Problem == nil
}

// Blank reports whether a member is known to hold no draft, though it is not on.
func (m *Machine) Blank(ctx context.Context) bool {
	return m.IsMember() && (m.stage() == planned || m.Gone(ctx))
}

// Empty reports whether the machine is a member on which no sandbox has a seat.
func (m *Machine) Empty() bool {
	if !m.IsMember() {
		return false
	}
	m.member.pool.mu.Lock()
	defer m.member.pool.mu.Unlock()
	return len(m.member.seats) == 0
}

// Unused reports whether nothing has been done with the machine for a while.
func (m *Machine) Unused(spell time.Duration) bool {
	return m.is(func() bool { return m.unused(spell) })
}

// LetGo is [Machine.Delete] for a member that is empty, and does nothing to any other.
func (m *Machine) LetGo(ctx context.Context, h Halt, forget func() error) error {
	p := m.member.pool
	p.mu.Lock()
	empty := len(m.member.seats) == 0 && !m.member.leaving
	m.member.leaving = m.member.leaving || empty
	p.mu.Unlock()
	if !empty {
		return nil
	}
	// It is seen to its end, or a sandbox could be seated on what is being deleted.
	done := make(chan error, 1)
	go func() {
		err := m.Delete(context.WithoutCancel(ctx), h, forget)
		p.mu.Lock()
		m.member.leaving = err == nil
		p.mu.Unlock()
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return Translate(ctx.Err())
	}
}
