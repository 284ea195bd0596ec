package machine

import (
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// redialFor outlasts the shutdown of a machine that was stopped from outside, which must not be taken for a hang.
	redialFor = 30 * time.Second
	// steadyAfter keeps a guest that dies at once from being redialled without a pause.
	steadyAfter = time.Second
)

// Teller records an event of a machine in the name of whoever caused it.
type Teller func(event string)

func (m *Machine) tell(event string) { m.hooks.Tell(m, event) }

// Wake returns once the machine is on, and starts it if need be. It calls
// waiting before it waits for a start, which goes on if ctx ends. The caller
// must hold no lock that a hook takes.
func (m *Machine) Wake(ctx context.Context, tell Teller, waiting func()) error {
	if !m.Managed() {
		return nil
	}
	// A machine that has hung unnoticed holds up its caller here, before that takes locks which others need.
	if err := m.probe(ctx); err != nil {
		return err
	}
	for {
		m.mu.Lock()
		m.notice()
		if m.level == away && !m.closed {
			m.mu.Unlock()
			if err := m.retry(ctx); err != nil {
				return err
			}
			continue
		}
		m.wanted = m.level == redialling
		j, closed := m.job, m.closed
		if j == nil && !closed && m.level != on {
			j = m.begin(api.MachineStarting, func(ctx context.Context) error { return m.start(ctx, tell) })
		}
		starting, changed := j != nil && j.state == api.MachineStarting, m.changed
		m.mu.Unlock()
		switch {
		case closed:
			return m.errClosed()
		case j == nil:
			return nil
		case starting:
			waiting()
			return j.wait(ctx)
		}
		if err := awaitChange(ctx, changed); err != nil {
			return err
		}
	}
}

// probe returns once the guest has answered, or its session has ended. It fails only if ctx ends.
func (m *Machine) probe(ctx context.Context) error {
	if g, _ := m.session(); g != nil {
		if _, err := wire.WaitSandbox.Call(ctx, g.Session, ""); api.IsCode(Translate(err), api.CodeUnavailable) && ctx.Err() == nil {
			_ = g.Close()
		}
	}
	return Translate(ctx.Err())
}

func (m *Machine) start(ctx context.Context, tell Teller) error {
	if m.IsMember() && m.Gone(ctx) && m.Off() {
		// One made anew would pass for the one that had the drafts.
		return api.Errorf(api.CodeWrongState, "machine %s is gone, with its drafts%s", m.Name, m.WhyOff()).Hintf("Forget its sandboxes with `draftbox machine rm -f %s`.", m.Name)
	}
	mayRun := m.Added() && !m.Off()
	m.change(func() { m.lit, m.failure = true, nil })
	tell(api.EventMachineStarting)
	err := Translate(m.managed.Start(ctx))
	if err == nil {
		err = m.link(ctx)
	}
	if err == nil {
		err = m.hooks.Up(m)
	}
	if err == nil {
		m.behind = false
		tell(api.EventMachineStarted)
		return nil
	}
	if m.is(func() bool { return m.closed }) {
		return m.errClosed()
	}
	if mayRun && ctx.Err() == nil && silent(err) {
		g, _ := m.session()
		g.end()
		m.goAway(err)
		return err
	}
	if ctx.Err() != nil {
		err = api.Errorf(api.CodeMachineOff, "machine %s was stopped while it started", m.Name).Hintf("Try again.")
	} else {
		m.change(func() { m.failure = err })
		tell(api.EventMachineFailed)
	}
	m.lose(context.WithoutCancel(ctx))
	return err
}

// link makes a session, and turns the level on. Only a job does.
func (m *Machine) link(ctx context.Context) error {
	g, err := m.redial(ctx)
	if err == nil {
		err = m.markUsed()
	}
	if err != nil {
		g.end()
		return err
	}
	m.change(func() { m.level, m.lit = on, true })
	m.comeBack()
	go m.mind(g)
	return nil
}

// mind notices the end of a session though nobody makes a call.
func (m *Machine) mind(g *Guest) {
	steady := time.After(steadyAfter)
	<-g.Done()
	<-steady
	for {
		m.mu.Lock()
		j, current := m.job, m.guest == g && m.level == on
		m.notice()
		m.mu.Unlock()
		if j == nil || !current {
			return
		}
		<-j.done
	}
}

// notice begins to recover if the session has ended. It needs the lock.
func (m *Machine) notice() {
	switch {
	case m.job != nil || m.closed:
		return
	case m.level == on && !m.guest.alive():
		m.level, m.wanted = redialling, false
	case m.level != away || m.halting > 0:
		return
	}
	if m.Added() {
		m.begin("", m.regain)
		return
	}
	m.begin("", func(ctx context.Context) error {
		if hung := m.reach(ctx); hung {
			return m.mend(ctx)
		} else if m.Off() {
			m.tell(api.EventMachineStopped)
		}
		return nil
	})
}

// awaitSession waits out a redial, and no other job, since that may need a lock of the caller's.
func (m *Machine) awaitSession(ctx context.Context) (*Guest, error) {
	for tried := false; ; tried = true {
		m.mu.Lock()
		if !tried {
			m.notice()
		}
		g, level, changed, closed := m.guest, m.level, m.changed, m.closed
		m.mu.Unlock()
		switch {
		case closed:
			return nil, m.errClosed()
		case g.alive():
			return g, nil
		case level == on:
			return nil, api.Errorf(api.CodeUnavailable, "the connection to machine %s broke", m.Name).Hintf("Try again.")
		case level == away:
			return nil, m.errAway()
		case level != redialling:
			return nil, m.errOff()
		}
		if err := awaitChange(ctx, changed); err != nil {
			return nil, err
		}
	}
}

// takeOver looks in the background whether an earlier manager left the machine on.
func (m *Machine) takeOver() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Managed() && !m.closed && m.job == nil && m.level == off {
		m.level = redialling
		m.begin("", m.adopt)
	}
}

func (m *Machine) adopt(ctx context.Context) error {
	if state := m.managed.Status(ctx).State; state != api.MachineRunning && state != api.MachineUnreachable {
		m.lose(ctx)
	} else if m.behind = m.Added(); m.behind {
		return m.regain(ctx)
	} else if hung := m.reach(ctx); hung {
		return m.mend(ctx)
	} else if m.On() && m.hooks.Up(m) != nil {
		m.lose(ctx)
	}
	return nil
}

// reach makes a new session, or finds that the machine is off, or reports that it is on and does not answer.
func (m *Machine) reach(ctx context.Context) (hung bool) {
	for began, pause := time.Now(), 50*time.Millisecond; time.Since(began) < m.patience; pause = min(2*pause, 2*time.Second) {
		err := m.link(ctx)
		if err == nil {
			return false
		}
		if ctx.Err() != nil || dark(m.managed.Status(ctx).State) {
			m.lose(ctx)
			return false
		}
		if m.is(func() bool { return m.wanted }) {
			break
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return true
}

func dark(state api.MachineState) bool {
	return state == api.MachineAbsent || state == api.MachineStopped
}

// mend turns the job into a start.
func (m *Machine) mend(ctx context.Context) error {
	m.change(func() { m.level, m.job.state = mending, api.MachineStarting })
	return m.start(ctx, m.tell)
}

// lose gives up on what ran on the machine, unless it is the manager that is leaving.
func (m *Machine) lose(ctx context.Context) {
	state := m.managed.Status(ctx).State
	if m.is(func() bool { return m.closed }) {
		return
	}
	m.change(func() { m.lit = !dark(state) })
	m.cut()
	m.hooks.Down(m)
}

// cut turns the level off, and fails the calls that are under way.
func (m *Machine) cut() { m.detach().end() }

func (m *Machine) detach() (g *Guest) {
	m.change(func() { g, m.guest, m.level, m.cause = m.guest, nil, off, nil })
	return g
}
