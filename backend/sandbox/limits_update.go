package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Update changes a sandbox's limits, at once if it is running. An agent may only lower them.
func (s *Service) Update(ctx context.Context, caller auth.Caller, ref Ref, request api.UpdateSandbox) (api.Sandbox, error) {
	b, err := s.lock(caller, auth.Work, ref)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer b.mu.Unlock()
	r := b.row()
	var asked profile.Profile
	if err := cmp.Or(r.usable("update"), override(&asked, api.CreateSandbox{CPU: request.CPU, Memory: request.Memory, Pids: request.Pids})); err != nil {
		return api.Sandbox{}, err
	}
	guest, err := s.Machine.Guest(ctx, r.ID)
	if err == nil {
		err = refuseUnenforced(asked, guest.Hello)
	}
	if err != nil {
		return api.Sandbox{}, err
	}
	old, l := r.Limits, r.Limits
	l.CPU, l.MemoryBytes, l.Pids = cmp.Or(asked.CPU, old.CPU), cmp.Or(asked.Memory, old.MemoryBytes), cmp.Or(asked.Pids, old.Pids)
	serial := r.Serial
	if request.Serial != nil {
		serial = *request.Serial
	}
	if l == old && serial == r.Serial {
		return r.api(), nil
	}
	if l.CPU > old.CPU || l.MemoryBytes > old.MemoryBytes || l.Pids > old.Pids || r.Serial && !serial {
		if err := caller.May(auth.RaiseLimits); err != nil {
			return api.Sandbox{}, err
		}
	}
	if _, err := machine.Call(s.ctx, s.Machine, r.ID, wire.SetLimits, wire.NewLimits{Sandbox: r.ID, Limits: wireLimits(l)}); err != nil {
		return api.Sandbox{}, err
	}
	event := r.eventAbout(api.EventSandboxUpdated, limitsChanged(r, l, serial))
	if r.seat != nil {
		r.Need.CPUs, r.Need.MemoryBytes = cmp.Or(asked.CPU, r.Need.CPUs), cmp.Or(asked.Memory, r.Need.MemoryBytes)
	}
	if err = s.save(b, update{event: event, edit: func(now *record) { now.Limits, now.Serial, now.Need = l, serial, r.Need }}); err == nil && !serial {
		b.queue.end(errLifted)
	}
	r.seat.Change(b.row().Need)
	return b.row().api(), err
}

func limitsChanged(r record, now api.Limits, serial bool) string {
	old := r.Limits
	var changes []string
	if now.CPU != old.CPU {
		changes = append(changes, fmt.Sprintf("the CPU limit to %g", now.CPU))
	}
	if now.MemoryBytes != old.MemoryBytes {
		changes = append(changes, "the memory limit to "+wire.Size(now.MemoryBytes))
	}
	if now.Pids != old.Pids {
		changes = append(changes, fmt.Sprintf("the process limit to %d", now.Pids))
	}
	if serial != r.Serial {
		changes = append(changes, fmt.Sprintf("serial to %t", serial))
	}
	return "set " + strings.Join(changes, " and ")
}
