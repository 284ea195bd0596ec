package machine

import (
	"context"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// level is how far a managed machine can be relied on.
type level int

const (
	off level = iota
	// mending fails calls, though runs may have survived.
	mending
	// away is as mending, for as long as an added machine cannot be reached.
	away
	// redialling makes calls wait.
	redialling
	on
)

// power is the state of a managed machine. The machine's lock guards it.
type power struct {
	level level
	// lit says that it may be using the computer, also after a start that failed.
	lit bool
	// failure is that of the last start.
	failure error
	// job is the one thing that is being done to it, or nil.
	job *job
	// users counts the holds on it, and used is when the last one ended.
	users int
	used  time.Time
	// changed is closed and replaced at each change of level or job.
	changed chan struct{}
	// patience is how long it is redialled before it counts as hung.
	patience time.Duration
	// wanted cuts that short, since somebody waits who would have it started anyway.
	wanted bool
	// cause says why it is away, and tries counts the failures to reach it.
	cause error
	tries int
	// nudge has the next try made now.
	nudge chan struct{}
	// halting counts the callers for whom the tries must pause.
	halting int
	// behind says that an earlier manager left it on, and that [Hooks.Up] is still due. Only a job touches it.
	behind bool
	// telling keeps the news of going away and coming back in order. It is taken before the lock.
	telling sync.Mutex
}

// job belongs to no caller, so it goes on when they leave.
type job struct {
	// state is what the machine is meanwhile, or "" if that is as its driver says.
	state  api.MachineState
	cancel context.CancelFunc
	// halts marks a stop, a resizing or a deletion. The machine's lock guards it.
	halts bool
	// err is set before done is closed.
	err  error
	done chan struct{}
}

// begin needs the lock, and that there is no job.
func (m *Machine) begin(state api.MachineState, work func(context.Context) error) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{state: state, cancel: cancel, done: make(chan struct{})}
	m.job = j
	m.signal()
	go func() {
		defer close(j.done)
		defer cancel()
		j.err = work(ctx)
		m.change(func() {
			if m.job, m.used = nil, time.Now(); m.level == away {
				m.notice()
			}
		})
	}()
	return j
}

func (j *job) wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return Translate(ctx.Err())
	}
}

// signal needs the lock.
func (m *Machine) signal() {
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *Machine) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	m.signal()
}

// changes is closed at the next change.
func (m *Machine) changes() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

func awaitChange(ctx context.Context, changed <-chan struct{}) error {
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return Translate(ctx.Err())
	}
}

func (m *Machine) is(test func() bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return test()
}

// On reports whether a call can be made now.
func (m *Machine) On() bool {
	return !m.IsPool() && (!m.Managed() || m.is(func() bool { return m.level == on }))
}

// Off reports whether nothing runs on the machine. One that is away or being mended is neither on nor off.
func (m *Machine) Off() bool { return m.Managed() && m.is(func() bool { return m.level == off }) }

// Lit reports whether a managed machine would be left on if the manager exited now, and could be stopped.
func (m *Machine) Lit() bool {
	return m.is(func() bool { return m.level != away && (m.lit || m.job != nil) })
}

func (m *Machine) errOff() error {
	return api.Errorf(api.CodeMachineOff, "machine %s is not running%s", m.Name, m.WhyOff()).Hintf("Start it with `draftbox machine start %s`.", m.Name)
}

// WhyOff is "", or a colon and what an added machine's driver knows of its going off.
func (m *Machine) WhyOff() string {
	if m.Added() && m.Managed() {
		for _, warning := range m.managed.Status(context.Background()).Warnings {
			if warning.Code == api.WarningWentOff {
				return ": " + warning.Message
			}
		}
	}
	return ""
}

// Hold keeps the machine from counting as idle until release is called.
func (m *Machine) Hold() (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.users++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.users, m.used = m.users-1, time.Now()
	}
}

// Idle reports whether the machine is lit, and has not been held for a while.
func (m *Machine) Idle(spell time.Duration) bool { return m.is(func() bool { return m.idle(spell) }) }

func (m *Machine) idle(spell time.Duration) bool { return m.lit && m.unused(spell) }

func (m *Machine) unused(spell time.Duration) bool {
	return !m.closed && m.job == nil && m.users == 0 && time.Since(m.used) >= spell
}
