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
	m, err := s.Machine.Named(name)
	if err == nil && m.Name != machine.Canonical(name) {
		// What is meant for one member must not befall its whole pool.
		return nil, api.Errorf(api.CodeNotFound, "the members of machine %s are not known", m.Name).Hintf("`draftbox machine ls` tells why.")
	}
	return m, err
}

// Machines lists the machines, also those that have not been made.
func (s *Service) Machines(ctx context.Context, caller auth.Caller) (list []api.Machine, _ error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	for _, m := range s.Machine.Listed() {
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
	status.Default, status.Steps = m.Name == s.Machine.DefaultName(), append([]api.MachineStep{}, status.Steps...)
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
		status.MachineAddress, status.Where = api.MachineAddress{}, ""
		if status.Problem != nil && m.Added() {
			status.Problem = &api.Warning{Code: status.Problem.Code, Message: cannotBeUsed(m), Hint: ownerSeesWhy}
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
	if err := caller.May(auth.Administer); err != nil {
		return api.Machine{}, err
	}
	m, err := s.Machine.Named(request.Name)
	if err != nil || m.Added() || request.MachineAddress != (api.MachineAddress{}) {
		return s.addByAddress(ctx, caller, request, wait)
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
	start := s.turnOn
	if m.IsPool() {
		start = s.startPool
	}
	if err := start(ctx, caller, m, wait); err != nil {
		return api.Machine{}, err
	}
	return s.describeMachine(ctx, caller, m), nil
}

func (s *Service) turnOn(ctx context.Context, caller auth.Caller, m *machine.Machine, wait bool) error {
	if !wait {
		begun, leave := context.WithCancel(ctx)
		defer leave()
		caller.Request = &auth.Request{Ctx: begun, Waiting: func(string) { leave() }}
	}
	if err := s.wakeMachine(caller, m); wait || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// StopMachine stops a machine's sandboxes and then the machine. Without force it refuses while runs are live.
func (s *Service) StopMachine(ctx context.Context, caller auth.Caller, name string, force bool) (api.Machine, error) {
	m, err := s.findMachine(caller, auth.Administer, name)
	if err == nil && m.IsPool() {
		err = s.stopPool(ctx, caller, m, force)
	} else if err == nil {
		err = s.stopMachine(ctx, m, s.halt(caller, m, "stop", force))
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
	size, err := parseMachineSize(request)
	now := m.Status(ctx)
	wanted := api.MachineSize{CPUs: cmp.Or(size.CPUs, now.CPUs), MemoryBytes: cmp.Or(size.MemoryBytes, now.MemoryBytes), DiskBytes: cmp.Or(size.DiskBytes, now.DiskBytes)}
	if err != nil || wanted == now.MachineSize {
		return false, err
	}
	return m.Resize(ctx, size, s.halt(caller, m, "resize", force))
}

func parseMachineSize(request api.ResizeMachine) (api.MachineSize, error) {
	size := api.MachineSize{CPUs: request.CPUs}
	err := cmp.Or(parseInto("memory", request.Memory, profile.ParseSize, &size.MemoryBytes), parseInto("disk", request.Disk, profile.ParseSize, &size.DiskBytes))
	return size, err
}

// addByAddress keeps a machine whose first start fails, so that its log can be read.
func (s *Service) addByAddress(ctx context.Context, caller auth.Caller, request api.AddMachine, wait bool) (api.Machine, error) {
	size, err := parseMachineSize(request.ResizeMachine)
	if err != nil {
		return api.Machine{}, err
	}
	name := machine.Canonical(request.Name)
	if _, err := s.Machine.Named(name); err != nil && name != "" {
		if strays := s.boxesOnNamed(name); len(strays) > 0 {
			return api.Machine{}, api.Errorf(api.CodeNameTaken, "sandbox %s is on an earlier machine named %s", strays[0].row().Name, name).
				Hintf("Choose another name, or forget that machine's sandboxes with `draftbox rm -f`.")
		}
	}
	m, err := s.Machine.Add(ctx, request.Name, size, request.MachineAddress)
	if err != nil {
		return api.Machine{}, err
	}
	s.teller(caller, m)(api.EventMachineAdded)
	// An earlier machine of this name may have lost its record.
	s.warn("forget an earlier machine's layers", s.layers.Forget(m))
	s.warn("record that a machine has no drafts", s.noteAllKnown(m))
	status, err := s.startMachine(ctx, caller, m, wait)
	if failure, ok := errors.AsType[*api.Error](err); ok {
		err = api.Errorf(failure.Code, "machine %s was added, and did not start: %s", m.Name, failure.Detail).
			Hintf("%s Then run `draftbox machine start %[2]s`, or take it back with `draftbox machine rm %[2]s`.", failure.Hint, m.Name)
	}
	return status, err
}

const ownerSeesWhy = "The owner sees why with `draftbox machine ls`."

func cannotBeUsed(m *machine.Machine) string { return "machine " + m.Name + " cannot be used now" }

// withoutAddress keeps only the code of what a driver said, for those who may not know where a machine is.
func withoutAddress(m *machine.Machine, err error) error {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return api.Errorf(failure.Code, "%s", cannotBeUsed(m)).Hintf(ownerSeesWhy)
	}
	return err
}
