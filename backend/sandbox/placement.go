package sandbox

import (
	"cmp"
	"context"
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (r record) machineName() string { return cmp.Or(r.Machine, api.MachineLocal) }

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

func (s *Service) boxesOn(m *machine.Machine) []*box {
	return s.boxesWhere(func(r *record) bool { return r.machineName() == m.Name })
}

// chooseMachine lets an agent add a wall to the default, but neither shed one nor have a machine made.
func (s *Service) chooseMachine(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (*machine.Machine, error) {
	if request.Machine == "" {
		return s.Machine.Default, nil
	}
	m, err := s.Machine.Named(request.Machine)
	switch {
	case err != nil:
		unknown, _ := errors.AsType[*api.Error](err)
		return nil, api.Errorf(api.CodeUnsupported, "%s", unknown.Detail).Hintf("%s", unknown.Hint)
	case caller.Role == api.Owner || m == s.Machine.Default || request.Template != "":
	case !m.Remote():
		return nil, api.Errorf(api.CodeForbidden, "an agent cannot choose machine %s, since the owner's default is %s", m.Name, s.Machine.Default.Name).
			Hintf("Leave the machine out.")
	case m.Status(ctx).State == api.MachineAbsent:
		return nil, api.Errorf(api.CodeForbidden, "machine %s has not been made, and an agent cannot have it made", m.Name).
			Hintf("Leave the machine out, or ask the owner to run `draftbox machine add %s`.", m.Name)
	}
	return m, nil
}

// helloOf starts nothing. It guesses for a machine that is off, and marks r so.
func (s *Service) helloOf(ctx context.Context, r *record) (wire.Hello, error) {
	m, err := s.machineOf(*r)
	if err != nil {
		return wire.Hello{}, err
	}
	if r.guessed = r.guessed || !m.On(); r.guessed {
		size := m.Status(ctx).MachineSize
		return wire.Hello{CPUs: size.CPUs, Memory: size.MemoryBytes, Gates: true}, nil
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

// planAwake plans before it starts a machine, so that a bad request is refused at once.
func (s *Service) planAwake(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (planned, error) {
	p, err := s.plan(ctx, caller, request)
	if err != nil {
		return p, err
	}
	m, err := s.machineOf(p.record)
	if err != nil || !m.Managed() {
		return p, err
	}
	s.mu.Lock()
	err = s.checkRoom(request.Name)
	s.mu.Unlock()
	if err == nil {
		err = s.wakeMachine(caller, m)
	}
	if err != nil || !p.guessed {
		return p, err
	}
	if p, err = s.plan(ctx, caller, request); err == nil && p.guessed {
		err = errWentOff(m.Name)
	}
	return p, err
}

func errWentOff(name string) error {
	return api.Errorf(api.CodeUnavailable, "machine %s went off just after it started", name).Hintf("See `draftbox machine logs %s`, and try again.", name)
}

// wake starts a sandbox's machine if it is off, unless the caller may only
// look. Nothing else does, so background work cannot. No box's lock may be held.
func (s *Service) wake(caller auth.Caller, r record) error {
	m, err := s.machineOf(r)
	if err != nil || !m.Managed() || caller.May(auth.Work) != nil || caller.Request != nil && caller.Request.Passive {
		return err
	}
	if s.isGone(r) {
		return api.Errorf(api.CodeWrongState, "machine %s is gone, and with it the draft of sandbox %s", m.Name, r.Name).
			Hintf("See `draftbox doctor --machine %s`. If it was deleted, forget the sandbox with `draftbox rm -f %s`.", m.Name, r.Name)
	}
	return s.wakeMachine(caller, m)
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
	if err != nil || m.On() {
		return false
	}
	status := m.Status(s.ctx)
	return status.State == api.MachineAbsent && status.Problem == nil
}

// wakeMachine also keeps the machine on for as long as the caller's request lasts.
func (s *Service) wakeMachine(caller auth.Caller, m *machine.Machine) error {
	s.mu.Lock()
	closing := s.closing
	s.mu.Unlock()
	if closing {
		return errClosing()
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
