package sandbox

import (
	"cmp"
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (r record) machineName() string { return cmp.Or(r.Machine, api.MachineLocal) }

// machineNames names the sandbox's machine and its pool, which for one in no pool is the same.
func (r record) machineNames() [2]string {
	return [2]string{r.machineName(), machine.HeadName(r.machineName())}
}

// placed is the value of [config.Machine] for the sandboxes of m.
func placed(m *machine.Machine) string {
	if m.Remote() {
		return m.Name
	}
	return ""
}

// machineOf needs no box, so it serves for a sandbox that is only planned.
func (s *Service) machineOf(r record) (*machine.Machine, error) {
	return s.Machine.Named(r.machineName())
}

// isOn reports whether background work can reach a sandbox now.
func (s *Service) isOn(r record) bool {
	m, err := s.machineOf(r)
	return err == nil && m.On()
}

// isOff reports whether nothing can be running in a sandbox.
func (s *Service) isOff(r record) bool {
	m, err := s.machineOf(r)
	return err == nil && m.Off()
}

// isAway reports whether a sandbox's machine cannot be reached.
func (s *Service) isAway(id string) bool {
	m, err := s.Machine.Of(id)
	return err == nil && m.Away()
}

// helloOf starts nothing. It guesses for a machine that is off, and marks r so.
func (s *Service) helloOf(ctx context.Context, r *record) (wire.Hello, error) {
	m, err := s.machineOf(*r)
	if err != nil {
		return wire.Hello{}, err
	}
	if r.guessed = r.guessed || !m.On(); r.guessed {
		return guessHello(ctx, m), nil
	}
	guest, err := m.Guest(ctx)
	if err != nil {
		return wire.Hello{}, err
	}
	hello := guest.Hello
	if m.Remote() {
		// The host's toolchains are not there.
		hello.HostVars = nil
	}
	return hello, nil
}

func guessHello(ctx context.Context, m *machine.Machine) wire.Hello {
	status := m.Status(ctx)
	return wire.Hello{CPUs: status.CPUs, Memory: status.MemoryBytes, Arch: status.Arch, Gates: true}
}

func errOldGuest(cannot string) error {
	return api.Errorf(api.CodeUnsupported, "the running guest is older than the manager, and cannot %s", cannot).
		Hintf("Run `draftbox shutdown` once your runs have ended, and try again.")
}

// planAwake plans before it starts a machine or asks for one, so that a bad request is refused at once.
// Unless it fails, the caller must see to the plan's seat.
func (s *Service) planAwake(ctx context.Context, caller auth.Caller, request api.CreateSandbox, trial bool) (planned, error) {
	p, err := s.plan(ctx, caller, request)
	if err != nil {
		return p, err
	}
	m, err := s.machineOf(p.record)
	if err != nil || !m.Managed() && !m.IsPool() {
		return p, err
	}
	err = s.checkRoom(request.Name)
	if err == nil && m.IsPool() && !trial {
		err = s.checkCap("make a sandbox")
	}
	if err != nil {
		return p, err
	}
	seat, err := s.wakeSeat(ctx, caller, m, p.Need)
	if seat != nil {
		m = seat.Machine
	}
	if err == nil && p.guessed {
		request.Machine = m.Name
		if p, err = s.plan(ctx, caller, request); err == nil && p.guessed {
			err = errWentOff(m.Name)
		}
	}
	if err != nil {
		seat.Leave()
		return p, err
	}
	p.seat = seat
	return p, nil
}

func errWentOff(name string) error {
	return api.Errorf(api.CodeUnavailable, "machine %s went off just after it started", name).Hintf("See `draftbox machine logs %s`, and try again.", name)
}

// wake starts a sandbox's machine if it is off, unless the caller may only
// look. Nothing else does, so background work cannot. No box's lock may be held.
func (s *Service) wake(caller auth.Caller, r record) error {
	m, err := s.machineOf(r)
	if err != nil {
		return api.Errorf(api.CodeWrongState, "sandbox %s is on machine %s, which this computer no longer has", r.Name, r.machineName()).
			Hintf("Forget the sandbox with `draftbox rm -f %s`.", r.Name)
	}
	if !m.Managed() || caller.May(auth.Work) != nil || caller.Request != nil && caller.Request.Passive {
		return nil
	}
	if !m.Gone(s.ctx) {
		if err = s.wakeMachine(caller, m); err == nil || !m.IsMember() || !m.Gone(s.ctx) {
			return err
		}
	}
	if m.Added() {
		return api.Errorf(api.CodeWrongState, "machine %s is gone, and with it the draft of sandbox %s%s", m.Name, r.Name, m.WhyOff()).
			Hintf("Forget the sandbox with `draftbox rm -f %s`.", r.Name)
	}
	return api.Errorf(api.CodeWrongState, "machine %s is gone, and with it the draft of sandbox %s", m.Name, r.Name).
		Hintf("See `draftbox doctor --machine %s`. If it was deleted, forget the sandbox with `draftbox rm -f %s`.", m.Name, r.Name)
}

// wakeFor is [Service.wake] for a sandbox that the caller names.
func (s *Service) wakeFor(caller auth.Caller, action auth.Action, name string) error {
	b, err := s.find(caller, action, name)
	if err != nil {
		return err
	}
	return s.wake(caller, b.row())
}

// isGone reports whether a sandbox's machine is known to have been deleted.
func (s *Service) isGone(r record) bool {
	m, err := s.machineOf(r)
	return err != nil || m.Gone(s.ctx)
}

// lostDraft is [Service.isGone] for an id, whose sandbox may have been removed.
func (s *Service) lostDraft(id string) bool {
	b := s.boxByID(id)
	return b == nil || s.isGone(b.row())
}

// wakeMachine also keeps the machine on for as long as the caller's request lasts.
func (s *Service) wakeMachine(caller auth.Caller, m *machine.Machine) (err error) {
	if err := s.refuseIfClosing(); err != nil {
		return err
	}
	if m.Added() && caller.Role != api.Owner {
		defer func() { err = withoutAddress(m, err) }()
	}
	release := m.Hold()
	if caller.Request == nil {
		defer release()
		return m.Wake(s.ctx, s.teller(caller, m), func() {})
	}
	context.AfterFunc(caller.Request.Ctx, release)
	return m.Wake(caller.Request.Ctx, s.teller(caller, m), func() { caller.Request.Waiting(m.Name) })
}

// privateOn lists Draftbox's own folders on a sandbox's machine.
func (s *Service) privateOn(r record) []string {
	if r.remote() {
		return nil
	}
	return s.private
}
