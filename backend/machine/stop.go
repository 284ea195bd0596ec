package machine

import (
	"context"
	"errors"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// quietWithin bounds the orderly end of a machine's sandboxes, and then that of its guest.
const quietWithin = time.Minute

// Halt says how a managed machine is to be turned off.
type Halt struct {
	Tell Teller
	// Check may refuse. It comes first, while calls still work and nobody can wake the machine.
	Check func(context.Context) error
	// Quiet stops the sandboxes, if the machine is on. Its calls fail if it takes too long.
	Quiet func()
	// Recheck may be nil. It may still refuse after Quiet.
	Recheck func(context.Context) error
	// Abandon, unless it is nil, lets an added machine be forgotten that cannot be deleted. It hears why.
	Abandon func(cause error)
}

// spare passes over the failure of a deletion, if the machine may be abandoned.
func (h Halt) spare(ctx context.Context, err error) error {
	if err == nil || h.Abandon == nil || errors.Is(ctx.Err(), context.Canceled) {
		return Translate(err)
	}
	h.Abandon(Translate(err))
	return nil
}

var errBroke = api.Errorf(api.CodeUnavailable, "the connection to the machine broke while it was being stopped").Hintf("Try again.")

// Stop turns the machine off. It cuts a start short.
func (m *Machine) Stop(ctx context.Context, h Halt) error {
	return m.halt(ctx, h, func(ctx context.Context) error { return m.turnOff(ctx, h.Tell) })
}

// StopIfIdle is [Machine.Stop], unless the machine has been held lately or is now.
func (m *Machine) StopIfIdle(ctx context.Context, spell time.Duration, h Halt) error {
	m.mu.Lock()
	if !m.idle(spell) {
		m.mu.Unlock()
		return nil
	}
	j := m.beginHalt(h, func(ctx context.Context) error { return m.turnOff(ctx, h.Tell) })
	m.mu.Unlock()
	return j.wait(ctx)
}

// Resize leaves the machine off, and reports whether it was on.
func (m *Machine) Resize(ctx context.Context, size api.MachineSize, h Halt) (wasOn bool, _ error) {
	if m.Managed() {
		if err := m.managed.CheckSize(size); err != nil {
			return false, err
		}
	}
	wasOn = m.On()
	return wasOn, m.halt(ctx, h, func(ctx context.Context) error {
		err := m.turnOff(ctx, h.Tell)
		if err == nil {
			err = Translate(m.managed.Resize(ctx, size))
		}
		if err == nil {
			h.Tell(api.EventMachineResized)
		}
		return err
	})
}

// Delete destroys the machine, and calls forget before anybody can make it anew. An added one leaves its fleet.
func (m *Machine) Delete(ctx context.Context, h Halt, forget func() error) error {
	return m.halt(ctx, h, func(ctx context.Context) error {
		existed := m.Added() || m.managed.Status(ctx).State != api.MachineAbsent
		if err := h.spare(ctx, m.managed.Delete(ctx)); err != nil {
			return err
		}
		m.change(func() { m.lit, m.failure = false, nil })
		if existed {
			defer h.Tell(api.EventMachineRemoved)
		}
		if err := forget(); err != nil || !m.Added() {
			return err
		}
		return m.drop()
	})
}

// halt waits for its turn, ends all that runs on the machine, and then does work.
func (m *Machine) halt(ctx context.Context, h Halt, work func(context.Context) error) error {
	if m.IsPool() {
		return api.Errorf(api.CodeUnsupported, "machine %s is a pool, whose members get their size as they are made", m.Name).Hintf("Add another with the size that you want.")
	} else if !m.Managed() {
		return api.Errorf(api.CodeUnsupported, "machine %s is not Draftbox's to stop, resize or delete", m.Name).
			Hintf("`draftbox shutdown` stops every sandbox.")
	}
	m.change(func() { m.halting++ })
	defer m.change(func() {
		if m.halting--; m.level == away {
			m.notice()
		}
	})
	for broke := false; ; {
		m.mu.Lock()
		if m.Added() {
			m.notice()
		}
		j, changed, closed := m.job, m.changed, m.closed
		if j == nil && !closed {
			j = m.beginHalt(h, work)
			m.mu.Unlock()
			if err := j.wait(ctx); broke || !errors.Is(err, errBroke) {
				return err
			}
			broke = true
			continue
		}
		starting := j != nil && (j.state == api.MachineStarting || m.level == away && !j.halts)
		m.mu.Unlock()
		if closed {
			return m.errClosed()
		}
		if starting {
			if err := h.Check(ctx); err != nil {
				return err
			}
			j.cancel()
		}
		if err := awaitChange(ctx, changed); err != nil {
			return err
		}
	}
}

// beginHalt needs the lock, and that there is no job.
func (m *Machine) beginHalt(h Halt, work func(context.Context) error) *job {
	j := m.begin("", func(ctx context.Context) error {
		if err := h.Check(ctx); err != nil {
			return err
		}
		if m.On() {
			impatient := time.AfterFunc(quietWithin, m.cut)
			h.Quiet()
			impatient.Stop()
		}
		if m.Added() && m.is(func() bool { return m.level == on && !m.guest.alive() }) {
			// Its sandboxes may not have heard.
			return errBroke
		}
		if h.Recheck != nil {
			if err := h.Recheck(ctx); err != nil {
				return err
			}
		}
		m.change(func() { m.job.state = api.MachineStopping })
		if m.Away() {
			brief, cancel := context.WithTimeout(ctx, m.fleet.Silence/2)
			defer cancel()
			if h.Abandon != nil {
				ctx = brief
			} else if err := m.stopUnheard(brief, h.Tell); err != nil {
				return err
			}
		}
		// The guest syncs the drafts as it leaves.
		leaving, cancel := context.WithTimeout(ctx, quietWithin)
		defer cancel()
		m.detach().dismiss(leaving)
		m.hooks.Down(m)
		return work(ctx)
	})
	j.halts = true
	return j
}

// stopUnheard stops a machine that is away. Only its driver's word ends the runs there.
func (m *Machine) stopUnheard(ctx context.Context, tell Teller) error {
	if m.managed.Stop(ctx) == nil {
		tell(api.EventMachineStopped)
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.whyAway()
}

func (m *Machine) turnOff(ctx context.Context, tell Teller) error {
	// Also if it fails, or the manager could never leave.
	defer m.change(func() { m.lit, m.failure = false, nil })
	wasDark := dark(m.managed.Status(ctx).State)
	if wasDark && m.Added() && !m.is(func() bool { return m.lit }) {
		// It is not worth a wait for the network.
		return nil
	}
	// Even so, since a crash may have left some of its processes.
	err := Translate(m.managed.Stop(ctx))
	if wasDark {
		return nil
	} else if err == nil {
		tell(api.EventMachineStopped)
	}
	return err
}
