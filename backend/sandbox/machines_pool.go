package sandbox

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

const (
	// sweepEvery is how often a pool looks for what no record names.
	sweepEvery = 10 * time.Minute
	// retryMemberAfter follows a failure to do that, or to let a member go.
	retryMemberAfter = time.Minute
	// maxPlacings bounds how many members one request may find gone or away.
	maxPlacings = 3
)

// wakeSeat starts the machine of a new sandbox. In a pool it first finds the seat, which is nil if it fails.
func (s *Service) wakeSeat(ctx context.Context, caller auth.Caller, m *machine.Machine, need machine.Need) (*machine.Seat, error) {
	for tries := 1; ; tries++ {
		seat, err := m.Place(ctx, need)
		if err != nil {
			return nil, err
		} else if seat == nil {
			return nil, s.wakeMachine(caller, m)
		}
		if err = s.wakeMachine(caller, seat.Machine); err == nil {
			return seat, nil
		}
		if seat.Leave(); !m.IsPool() || tries == maxPlacings || ctx.Err() != nil || !seat.Machine.Away() && !seat.Machine.Gone(ctx) {
			return nil, err
		}
	}
}

// seatBeside finds the seat of a copy, which must stay on the machine of r.
func (s *Service) seatBeside(ctx context.Context, r record) (*machine.Seat, error) {
	m, err := s.machineOf(r)
	if err != nil {
		return nil, err
	}
	return m.Place(ctx, r.Need)
}

func leaveOnFailure(seat *machine.Seat, err *error) {
	if *err != nil {
		seat.Leave()
	}
}

// tendPool has a pool that is in use collect its orphans.
func (s *Service) tendPool(m *machine.Machine) {
	var due time.Time
	for ticks, swept := time.Tick(tendEvery), false; s.tickedFor(m, ticks); {
		if time.Now().Before(due) || !m.InUse() || swept && len(m.Members()) == 0 {
			continue
		}
		err := m.Collect(s.ctx)
		s.warn("collect a pool's orphans", err)
		if swept, due = err == nil, time.Now().Add(sweepEvery); !swept {
			due = time.Now().Add(retryMemberAfter)
		}
	}
}

// tendEmpty lets an empty member go once it is unused. One that is off and may hold a draft is first started and looked into.
func (s *Service) tendEmpty(m *machine.Machine) error {
	switch {
	case m.On() || m.Blank(s.ctx):
		if m.Unused(s.MemberIdle) {
			return s.letGo(s.ctx, m)
		}
	case m.Off() && m.Unused(0):
		// Not where it is known to hold one, or each new manager would start it.
		if known, _ := s.Store.GetSetting(s.ctx, allKnownSetting(m)); known != "false" {
			return s.wakeMachine(auth.Caller{}, m)
		}
	}
	return nil
}

// letGo deletes an empty member, unless it turns out to hold a draft.
func (s *Service) letGo(ctx context.Context, m *machine.Machine) error {
	h := s.halt(auth.Caller{}, m, "remove", false)
	h.Check = func(ctx context.Context) error {
		if len(s.boxesOn(m)) == 0 {
			if m.Blank(ctx) {
				return nil
			}
			held, err := m.Held(ctx)
			if err != nil || len(held) == 0 {
				return err
			}
			s.warn("list a member's drafts", s.catchUp(m))
		}
		return api.Errorf(api.CodeWrongState, "machine %s still holds a draft", m.Name).Hintf("See `draftbox ls`.")
	}
	return m.LetGo(ctx, h, func() error { return s.forgetMachine(auth.Caller{}, m) })
}

// stopMachine lets an empty member go, since that has nothing to keep.
func (s *Service) stopMachine(ctx context.Context, m *machine.Machine, h machine.Halt) error {
	if m.Empty() && (m.On() || m.Blank(ctx) && m.Lit()) {
		s.warn("let an empty member go", s.letGo(ctx, m))
	}
	select {
	case <-m.Removed():
		return nil
	default:
		return m.Stop(ctx, h)
	}
}

// startPool starts each member that is not gone. Where there is none it asks for one, which shows that the pool works.
func (s *Service) startPool(ctx context.Context, caller auth.Caller, pool *machine.Machine, wait bool) (err error) {
	members := slices.DeleteFunc(pool.Members(), func(m *machine.Machine) bool { return m.Gone(ctx) })
	if len(members) == 0 {
		seat, err := pool.Place(ctx, machine.Need{})
		if err != nil {
			return err
		}
		defer seat.Leave()
		members = append(members, seat.Machine)
	}
	if !wait || len(members) > 1 {
		err = eachMember(members, func(m *machine.Machine) error { return s.turnOn(ctx, caller, m, false) })
	}
	for _, m := range members {
		if wait && err == nil {
			err = s.turnOn(ctx, caller, m, true)
		}
	}
	return err
}

func (s *Service) stopPool(ctx context.Context, caller auth.Caller, pool *machine.Machine, force bool) error {
	if err := s.halt(caller, pool, "stop", force).Check(ctx); err != nil {
		return err
	}
	return eachMember(pool.Members(), func(m *machine.Machine) error { return s.stopMachine(ctx, m, s.halt(caller, m, "stop", force)) })
}

// removePool deletes no member unless all may go.
func (s *Service) removePool(ctx context.Context, caller auth.Caller, pool *machine.Machine, force bool, removal func(*machine.Machine) machine.Halt) error {
	if !force {
		// An orphan may hold a draft too.
		if err := pool.Collect(ctx); err != nil {
			return err
		}
	}
	return pool.DeletePool(ctx, removal(pool), func() error {
		members := pool.Members()
		if err := eachMember(members, func(m *machine.Machine) error {
			// A new manager may still be dialling it.
			_, _ = m.Guest(ctx)
			return removal(m).Check(ctx)
		}); err != nil {
			return err
		}
		return eachMember(members, func(m *machine.Machine) error {
			return m.Delete(ctx, removal(m), func() error { return s.forgetMachine(caller, m) })
		})
	})
}

// eachMember does the same to all at once. It is no failure that one was let go meanwhile.
func eachMember(members []*machine.Machine, do func(*machine.Machine) error) error {
	failures := make([]error, len(members))
	var all sync.WaitGroup
	for i, m := range members {
		all.Go(func() {
			err := do(m)
			select {
			case <-m.Removed():
			default:
				failures[i] = err
			}
		})
	}
	all.Wait()
	return cmp.Or(failures...)
}

// noteGone warns in each sandbox of a member that its draft went with that.
func (s *Service) noteGone(m *machine.Machine) {
	if !m.IsMember() || !m.Gone(s.ctx) {
		return
	}
	for _, b := range s.boxesOn(m) {
		b.mu.Lock()
		if r := b.row(); r.State == api.Stopped && s.boxByID(r.ID) == b && !slices.ContainsFunc(r.Warnings, func(w api.Warning) bool { return w.Code == api.WarningGone }) {
			s.warn("record that a draft is gone", s.save(b, update{edit: func(r *record) {
				r.Warnings = slices.Clip(r.Warnings)
				r.addWarning(api.WarningGone, "Forget the sandbox with `draftbox rm -f "+r.Name+"`.", "its draft is gone with machine %s%s", m.Name, m.WhyOff())
			}}))
		}
		b.mu.Unlock()
	}
}
