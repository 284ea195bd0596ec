package machine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// maxMembers bounds what one pool asks for.
const maxMembers = 1000

// pool is the list of a [Pool]'s members.
type pool struct {
	Pool
	head *Machine
	// sweeping is held for each Collect, and for the pool's deletion.
	sweeping sync.Mutex

	// mu also guards each member, and is taken before any machine's lock. No hook is called under it.
	mu      sync.Mutex
	members []*Machine
	// wanted is set once this manager has placed a sandbox.
	wanted bool
	// leaving refuses new members.
	leaving bool
}

// member is a machine's place in its pool.
type member struct {
	memberRecord
	pool  *pool
	seats map[*Seat]bool
	// leaving refuses new seats.
	leaving bool
}

// IsPool reports whether the machine holds no sandbox itself, and asks for members that do.
func (m *Machine) IsPool() bool { return m.pool != nil }

// IsMember reports whether a pool asked for the machine.
func (m *Machine) IsMember() bool { return m.member != nil }

// Head returns the machine that users name: the pool of a member, or else m.
func (m *Machine) Head() *Machine {
	if m.IsMember() {
		return m.member.pool.head
	}
	return m
}

// Members returns those of a pool, oldest first.
func (m *Machine) Members() []*Machine {
	if !m.IsPool() {
		return nil
	}
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	return slices.Clone(m.pool.members)
}

// InUse reports whether a pool has members, or has had any from this manager.
func (m *Machine) InUse() bool {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	return m.pool.wanted || len(m.pool.members) > 0
}

func (p *pool) build(r memberRecord) *Machine {
	name := p.head.Name + memberMark + r.ID
	m := p.head.fleet.added(name, p.Member(r.ID, name, r.Room), p.head.spec)
	m.member = &member{memberRecord: r, pool: p, seats: map[*Seat]bool{}}
	return m
}

// keep makes members the list, once that is on disk. It needs the lock.
func (p *pool) keep(members []*Machine) error {
	r := record{Spec: *p.head.spec}
	for _, m := range members {
		r.Members = append(r.Members, m.member.memberRecord)
	}
	err := p.head.fleet.write(r)
	if err == nil {
		p.members = members
	}
	return err
}

// has needs the lock.
func (p *pool) has(id string) bool {
	return slices.ContainsFunc(p.members, func(m *Machine) bool { return m.member.ID == id })
}

// grow needs the lock. The caller tells the hooks.
func (p *pool) grow(r memberRecord) (*Machine, error) {
	if len(p.members) >= maxMembers {
		return nil, api.Errorf(api.CodeTooLarge, "machine %s has %d members already, and none has room", p.head.Name, maxMembers).Hintf("Remove some sandboxes with `draftbox rm`.")
	}
	m := p.build(r)
	if err := p.keep(append(slices.Clip(p.members), m)); err != nil {
		return nil, err
	}
	p.head.fleet.join(m)
	return m, nil
}

func (p *pool) drop(m *Machine) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.member.leaving = true
	return p.keep(slices.DeleteFunc(slices.Clone(p.members), func(other *Machine) bool { return other == m }))
}

// markUsed comes before a member is given any draft.
func (m *Machine) markUsed() error {
	if !m.IsMember() {
		return nil
	}
	p := m.member.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	was := m.member.Stage
	if was == used {
		return nil
	}
	m.member.Stage = used
	err := p.keep(p.members)
	if err != nil {
		m.member.Stage = was
	}
	return err
}

// Collect has a pool let go of what no record names, and takes as members what may hold drafts.
func (m *Machine) Collect(ctx context.Context) error {
	m.pool.sweeping.Lock()
	defer m.pool.sweeping.Unlock()
	if m.is(func() bool { return m.closed }) {
		return nil
	}
	p, before := m.pool, m.Members()
	// One that is let go meanwhile is no orphan.
	knew := func(id string) bool {
		return p.has(id) || slices.ContainsFunc(before, func(m *Machine) bool { return m.member.ID == id })
	}
	orphans, err := p.Collect(ctx, func(id string) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return knew(id)
	})
	err = Translate(err)
	var joined []*Machine
	p.mu.Lock()
	for id, room := range orphans {
		if validMember.MatchString(id) && !knew(id) {
			orphan, failure := p.grow(memberRecord{ID: id, Room: room, Stage: found})
			if err = cmp.Or(err, failure); failure == nil {
				orphan.takeOver()
				joined = append(joined, orphan)
			}
		}
	}
	p.mu.Unlock()
	for _, orphan := range joined {
		m.hooks.Joined(orphan)
	}
	return err
}

// DeletePool calls empty, which is to delete each member, and then destroys the pool. Meanwhile it gets no new member.
func (m *Machine) DeletePool(ctx context.Context, h Halt, empty func() error) error {
	p := m.pool
	p.sweeping.Lock()
	defer p.sweeping.Unlock()
	if m.is(func() bool { return m.closed }) {
		return m.errClosed()
	}
	refuse := func(all bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.leaving = all
	}
	refuse(true)
	err := empty()
	if err == nil {
		err = h.spare(ctx, p.Delete(ctx))
	}
	if err == nil {
		err = m.drop()
	}
	if err != nil {
		refuse(false)
		return err
	}
	h.Tell(api.EventMachineRemoved)
	return nil
}

// poolStates holds those that a pool takes from its members, the most telling first.
var poolStates = []api.MachineState{api.MachineRunning, api.MachineStarting, api.MachineUnreachable, api.MachineStopping, api.MachineBroken, api.MachineStopped}

func (p *pool) status(ctx context.Context) api.Machine {
	status, telling := p.Status(ctx), api.Machine{State: api.MachineStopped}
	for _, m := range p.head.Members() {
		its := m.Status(ctx)
		status.Members, status.Arch = append(status.Members, m.Name), cmp.Or(status.Arch, its.Arch)
		if rank := slices.Index(poolStates, its.State); rank >= 0 && rank < slices.Index(poolStates, telling.State) {
			telling = its
		}
	}
	if status.Problem == nil {
		status.State, status.Steps, status.Problem = telling.State, telling.Steps, telling.Problem
	}
	return status
}

// maxPoolLog bounds the lines of all members together.
const maxPoolLog = 2000

func (p *pool) log() []string {
	lines := slices.Clone(p.Log())
	for _, m := range p.head.Members() {
		for _, line := range m.Log() {
			lines = append(lines, m.Name+": "+line)
		}
	}
	return lines[max(0, len(lines)-maxPoolLog):]
}
