package sandbox

import (
	"cmp"
	"context"
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// findMachine is the one check of rights on a machine.
func (s *Service) findMachine(caller auth.Caller, action auth.Action, name string) (*machine.Machine, error) {
	if err := caller.May(action); err != nil {
		return nil, err
	}
	return s.Machine.Named(name)
}

// Machines lists the machines, also those that have not been made.
func (s *Service) Machines(ctx context.Context, caller auth.Caller) (list []api.Machine, _ error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	for _, m := range s.Machine.All {
		list = append(list, s.describeMachine(ctx, caller, m))
	}
	return list, nil
}

// GetMachine returns one machine.
func (s *Service) GetMachine(ctx context.Context, caller auth.Caller, name string) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Look, name)
	if err != nil {
		return api.Machine{}, err
	}
	return s.describeMachine(ctx, caller, m), nil
}

// describeMachine counts only the sandboxes that caller sees.
func (s *Service) describeMachine(ctx context.Context, caller auth.Caller, m *machine.Machine) api.Machine {
	status := m.Status(ctx)
	status.Default, status.Steps = m == s.Machine.Default, append([]api.MachineStep{}, status.Steps...)
	for _, b := range s.boxesOn(m) {
		if r := b.row(); r.listedFor(caller) {
			if status.Sandboxes++; r.State == api.Running {
				status.Running++
			}
		}
	}
	if caller.Role != api.Owner {
		// They are lines of the log.
		for i := range status.Steps {
			status.Steps[i].Detail = ""
		}
	}
	return status
}

// MachineLog returns the end of what a machine's starts have printed.
func (s *Service) MachineLog(caller auth.Caller, name string) (api.MachineLog, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err != nil {
		return api.MachineLog{}, err
	}
	return api.MachineLog{Lines: orEmpty(api.Texts(m.Log()))}, nil
}

// AddMachine makes a machine, and starts it as [Service.StartMachine] does.
func (s *Service) AddMachine(ctx context.Context, caller auth.Caller, request api.AddMachine, wait bool) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Administer, request.Name)
	if err != nil {
		return api.Machine{}, err
	}
	if m.Status(ctx).State != api.MachineAbsent {
		return api.Machine{}, api.Errorf(api.CodeNameTaken, "there is a machine named %s already", m.Name).Hintf("See `draftbox machine ls`.")
	}
	if _, err := s.resize(ctx, caller, m, request.ResizeMachine, false); err != nil {
		return api.Machine{}, err
	}
	return s.startMachine(ctx, caller, m, wait)
}

// StartMachine starts a machine, unless it is on. Without wait it returns once the start has begun.
func (s *Service) StartMachine(ctx context.Context, caller auth.Caller, name string, wait bool) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err != nil {
		return api.Machine{}, err
	}
	return s.startMachine(ctx, caller, m, wait)
}

func (s *Service) startMachine(ctx context.Context, caller auth.Caller, m *machine.Machine, wait bool) (api.Machine, error) {
	if !wait {
		begun, leave := context.WithCancel(ctx)
		defer leave()
		caller.Request = &auth.Request{Ctx: begun, Waiting: func(string) { leave() }}
	}
	if err := s.wakeMachine(caller, m); err != nil && (wait || !errors.Is(err, context.Canceled)) {
		return api.Machine{}, err
	}
	return s.describeMachine(ctx, caller, m), nil
}

// StopMachine stops a machine's sandboxes and then the machine. Without force it refuses while runs are live.
func (s *Service) StopMachine(ctx context.Context, caller auth.Caller, name string, force bool) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err == nil {
		err = m.Stop(ctx, s.halt(caller, m, "stop", force))
	}
	if err != nil {
		return api.Machine{}, err
	}
	return s.describeMachine(ctx, caller, m), nil
}

// ResizeMachine stops a machine as [Service.StopMachine] does, changes its size, and starts it again if it was on.
func (s *Service) ResizeMachine(ctx context.Context, caller auth.Caller, name string, request api.ResizeMachine, force, wait bool) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err != nil {
		return api.Machine{}, err
	}
	wasOn, err := s.resize(ctx, caller, m, request, force)
	if !wasOn {
		return s.describeMachine(ctx, caller, m), err
	}
	// Also if the resizing failed.
	status, startErr := s.startMachine(ctx, caller, m, wait)
	return status, cmp.Or(err, startErr)
}

func (s *Service) resize(ctx context.Context, caller auth.Caller, m *machine.Machine, request api.ResizeMachine, force bool) (wasOn bool, _ error) {
	size, now := api.MachineSize{CPUs: request.CPUs}, m.Status(ctx)
	err := cmp.Or(parseInto("memory", request.Memory, profile.ParseSize, &size.MemoryBytes), parseInto("disk", request.Disk, profile.ParseSize, &size.DiskBytes))
	wanted := api.MachineSize{CPUs: cmp.Or(size.CPUs, now.CPUs), MemoryBytes: cmp.Or(size.MemoryBytes, now.MemoryBytes), DiskBytes: cmp.Or(size.DiskBytes, now.DiskBytes)}
	if err != nil || wanted == now.MachineSize {
		return false, err
	}
	return m.Resize(ctx, size, s.halt(caller, m, "resize", force))
}
