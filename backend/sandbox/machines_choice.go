package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// chooseMachine never puts another in the place of one that is missing.
func (s *Service) chooseMachine(ctx context.Context, caller auth.Caller, request api.CreateSandbox, p profile.Profile) (m *machine.Machine, err error) {
	var ceiling profile.Profile
	if caller.Role != api.Owner {
		if ceiling, err = s.profiles.Named(caller.Ceiling); err != nil {
			return nil, err
		}
	}
	if name := cmp.Or(request.Machine, p.Machine, ceiling.Machine, request.DefaultMachine); name != "" {
		m, err = s.Machine.Named(name)
	} else {
		m, err = s.Machine.Default()
	}
	if unknown, ok := errors.AsType[*api.Error](err); ok {
		if request.Machine == "" && p.Machine != "" {
			unknown.Detail += ", which the profile names"
		}
		return nil, api.Errorf(api.CodeUnsupported, "%s", unknown.Detail).Hintf("%s", unknown.Hint)
	}
	if caller.Role == api.Owner || request.Template != "" {
		return m, nil
	}
	return m, s.checkAgentsMachine(ctx, m.Head(), p.Machine, ceiling.Machine)
}

// checkAgentsMachine lets an agent add a wall, but not shed one, have a machine made, or use one that the owner did not choose for it.
func (s *Service) checkAgentsMachine(ctx context.Context, m *machine.Machine, ofProfile, ofCeiling string) error {
	refuse := func(why string) *api.Error {
		return api.Errorf(api.CodeForbidden, "an agent cannot choose machine %s, since %s", m.Name, why).Hintf("Leave the machine out.")
	}
	switch usual := s.Machine.DefaultName(); {
	case !m.Remote() && ofProfile != "" && ofProfile != m.Name:
		return refuse("the profile names " + ofProfile)
	case m.Name == ofCeiling:
	case ofCeiling != "" && ofCeiling != api.MachineLocal:
		return refuse("its token's profile names " + ofCeiling)
	case m.Name == usual:
	case m.Added():
		return refuse("it is not the owner's default, and its token's profile does not name it").
			Hintf("The owner can issue a token with `draftbox token create --role agent --profile P`, where P says `machine: %s`.", m.Name)
	case !m.Remote():
		return refuse("the owner's default is " + usual)
	case m.Status(ctx).State == api.MachineAbsent:
		return api.Errorf(api.CodeForbidden, "machine %s has not been made, and an agent cannot have it made", m.Name).
			Hintf("Leave the machine out, or ask the owner to run `draftbox machine add %s`.", m.Name)
	}
	return nil
}

// warningsOf returns what to know before a sandbox is put on a machine.
func warningsOf(ctx context.Context, m *machine.Machine) (warnings []api.Warning) {
	if !m.Added() {
		return nil
	}
	all := m.Status(ctx).Warnings
	if m.IsMember() {
		all = slices.Concat(all, m.PoolWarnings(ctx))
	}
	for _, warning := range all {
		if warning.Code != api.WarningWentOff && !slices.ContainsFunc(warnings, func(w api.Warning) bool { return w.Code == warning.Code }) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// decideRoom follows [decideLimits]. It tells of the machine's warnings, and works out what the sandbox takes of a member.
func decideRoom(ctx context.Context, r *record, m *machine.Machine, p profile.Profile, defaults profile.Limits) error {
	r.Warnings = append(r.Warnings, warningsOf(ctx, m)...)
	if !m.Head().IsPool() {
		return nil
	}
	r.Need = machine.Need{
		CPUs: cmp.Or(p.CPU, min(p.Cap.CPU, defaults.CPU)), MemoryBytes: cmp.Or(p.Memory, min(p.Cap.Memory, defaults.Memory)), DiskBytes: cmp.Or(p.Disk, min(p.Cap.Disk, defaults.Disk)),
	}
	room, err := m.Room(r.Need)
	l := &r.Limits
	if room.Sandboxes == 1 && l.CPU > 0 {
		l.CPU = cmp.Or(r.Need.CPUs, room.CPUs, l.CPU)
	}
	if room.Sandboxes == 1 && l.MemoryBytes > 0 {
		l.MemoryBytes = cmp.Or(r.Need.MemoryBytes, room.MemoryBytes, l.MemoryBytes)
	}
	if p.Disk == 0 && room.DiskBytes > 0 {
		l.DiskBytes = min(l.DiskBytes, room.DiskBytes)
	}
	return err
}
