package machine

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// An added machine lies beyond a network, so its silence proves nothing about what runs there.

// DefaultSilence is the usual [Fleet.Silence].
const DefaultSilence = 20 * time.Second

const (
	// beats is how often a link is tried within one silence.
	beats      = 4
	retryEvery = 5 * time.Second
	// bulk is more than any write that only asks for a sign of life.
	bulk = 4 << 10
)

// watched counts a link's signs of life. A transfer that moves is one, since an answer may queue behind it.
type watched struct {
	io.ReadWriteCloser
	signs atomic.Int64
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.ReadWriteCloser.Read(p)
	w.signs.Add(int64(n))
	return n, err
}

func (w *watched) Write(p []byte) (int, error) {
	n, err := w.ReadWriteCloser.Write(p)
	if n >= bulk {
		w.signs.Add(1)
	}
	return n, err
}

// listen ends a session that has gone silent. It counts beats, so that this computer's sleep is no silence.
func (g *Guest) listen(silence time.Duration) {
	beat := func() bool {
		select {
		case <-g.Done():
			return false
		case <-time.After(silence / beats):
			return true
		}
	}
	go func() {
		for ok := true; ok; ok = beat() {
			_, _ = wire.WaitSandbox.Call(context.Background(), g.Session, "")
		}
	}()
	for last, missed := int64(0), 0; beat(); {
		if now := g.link.signs.Load(); now != last {
			last, missed = now, 0
		} else if missed++; missed == beats {
			_ = g.link.Close()
			g.end()
		}
	}
}

// Away reports whether the machine cannot be reached, and may still have live runs.
func (m *Machine) Away() bool { return m.is(func() bool { return m.level == away }) }

// errAway leaves out the cause, which may hold the address.
func (m *Machine) errAway() *api.Error {
	return api.Errorf(api.CodeMachineUnreachable, "machine %s cannot be reached", m.Name).
		Hintf("Draftbox keeps trying, and what runs there goes on. `draftbox machine ls` tells why.")
}

// awayProblem is the cause alone, to stand beside the state. It needs the lock.
func (m *Machine) awayProblem() *api.Warning {
	cause := ProblemOf(m.cause)
	if cause.Code != string(api.CodeMachineUnreachable) || cause.Hint == "" {
		cause.Code, cause.Hint = string(api.CodeMachineUnreachable), "Check the network, and see `draftbox machine logs "+m.Name+"`."
	}
	return cause
}

// whyAway says that the machine cannot be reached, so a driver says only what failed. It needs the lock.
func (m *Machine) whyAway() error {
	cause := m.awayProblem()
	return api.Errorf(api.CodeMachineUnreachable, "machine %s cannot be reached: %s", m.Name, cause.Message).Hintf("%s", cause.Hint)
}

func silent(err error) bool {
	return api.IsCode(err, api.CodeMachineUnreachable) || api.IsCode(err, api.CodeUnavailable)
}

// goAway records a failed try. With from, it does nothing at any other level.
func (m *Machine) goAway(cause error, from ...level) {
	m.telling.Lock()
	defer m.telling.Unlock()
	var news bool
	m.change(func() {
		if !m.closed && (len(from) == 0 || m.level == from[0]) {
			news = m.cause == nil
			m.level, m.cause, m.tries = away, cause, m.tries+1
		}
	})
	if news {
		m.tell(api.EventMachineUnreachable)
	}
}

// comeBack follows each new session.
func (m *Machine) comeBack() {
	m.telling.Lock()
	defer m.telling.Unlock()
	var news bool
	if m.change(func() { news, m.cause = m.cause != nil, nil }); news {
		m.tell(api.EventMachineReached)
	}
}

// regain is a job that makes a new session or learns that the machine is off, however long that takes.
func (m *Machine) regain(ctx context.Context) error {
	grace := m.fleet.Silence / 2
	defer time.AfterFunc(grace, func() {
		m.goAway(api.Errorf(api.CodeMachineUnreachable, "it has not answered for %s", grace), redialling)
	}).Stop()
	for heard, pause := time.Now(), 50*time.Millisecond; ; pause = min(2*pause, retryEvery) {
		switch err := m.link(ctx); {
		case err == nil:
			if m.behind = m.behind && m.hooks.Up(m) != nil; m.behind {
				g, _ := m.session()
				g.end()
			}
			return nil
		case ctx.Err() != nil:
			return nil
		case !api.IsCode(err, api.CodeMachineUnreachable) && dark(m.managed.Status(ctx).State):
			m.lose(ctx)
			m.tell(api.EventMachineStopped)
			return nil
		case silent(err):
			heard = time.Now()
			m.goAway(err)
		case time.Since(heard) >= m.patience || m.is(func() bool { return m.wanted }):
			return m.mend(ctx)
		}
		select {
		case <-time.After(pause):
		case <-m.nudge:
		case <-ctx.Done():
			return nil
		}
	}
}

// retry has a machine that is away tried now, and waits briefly. It fails if that is still away.
func (m *Machine) retry(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, m.fleet.Silence/beats)
	defer cancel()
	m.mu.Lock()
	defer m.mu.Unlock()
	for tries := m.tries; m.level == away && !m.closed; {
		if m.tries > tries || brief.Err() != nil {
			return m.whyAway()
		}
		select {
		case m.nudge <- struct{}{}:
		default:
		}
		changed := m.changed
		m.mu.Unlock()
		_ = awaitChange(brief, changed)
		m.mu.Lock()
	}
	return nil
}

// Leave is [Machine.Stop] for a manager that shuts down. It leaves as it is an added machine that does not answer soon.
func (m *Machine) Leave(ctx context.Context, stop func(context.Context) error) error {
	if !m.Added() {
		return stop(ctx)
	}
	brief, cancel := context.WithTimeout(ctx, m.fleet.Silence/2)
	defer cancel()
	_ = m.retry(brief)
	g, err := m.Guest(brief)
	switch {
	case err == nil:
		if before := g.link.signs.Load(); m.probe(brief) == nil || g.link.signs.Load() != before {
			return stop(ctx)
		}
	case api.IsCode(err, api.CodeMachineOff):
		if err = stop(brief); brief.Err() == nil {
			return err
		}
	}
	m.Close()
	return api.Errorf(api.CodeUnavailable, "machine %s does not answer, so what runs there goes on", m.Name).
		Hintf("Run `draftbox machine stop %s` once it can be reached.", m.Head().Name)
}
