package machine

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// level is how far a managed machine can be relied on.
type level int

const (
	off level = iota
	// mending fails calls, though runs may have survived.
	mending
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
}

// job belongs to no caller, so it goes on when they leave.
type job struct {
	// state is what the machine is meanwhile, or "" if that is as its driver says.
	state  api.MachineState
	cancel context.CancelFunc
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
		m.change(func() { m.job, m.used = nil, time.Now() })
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
func (m *Machine) On() bool { return !m.Managed() || m.is(func() bool { return m.level == on }) }

// Off reports whether nothing runs on the machine. One that is being mended is neither on nor off.
func (m *Machine) Off() bool { return m.Managed() && m.is(func() bool { return m.level == off }) }

// Lit reports whether a managed machine would be left on if the manager exited now.
func (m *Machine) Lit() bool { return m.is(func() bool { return m.lit || m.job != nil }) }

func (m *Machine) errOff() error {
	return api.Errorf(api.CodeMachineOff, "machine %s is not running", m.Name).Hintf("Start it with `draftbox machine start %s`.", m.Name)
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

func (m *Machine) idle(spell time.Duration) bool {
	return m.lit && !m.closed && m.job == nil && m.users == 0 && time.Since(m.used) >= spell
}

// Status describes the machine, without its sandboxes or its place in the fleet. It never waits for a start.
func (m *Machine) Status(ctx context.Context) api.Machine {
	status := api.Machine{Kind: m.Name, State: api.MachineRunning, Arch: runtime.GOARCH}
	if m.Managed() {
		status = m.managed.Status(ctx)
	}
	status.Name, status.Managed = m.Name, m.Managed()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !m.Managed():
		if g := m.guest; g != nil {
			status.CPUs, status.MemoryBytes = g.CPUs, g.Memory
		}
	case m.job != nil && m.job.state != "":
		status.State = m.job.state
	case m.failure != nil && status.Problem == nil:
		status.State, status.Problem = api.MachineBroken, &api.Warning{Code: string(api.CodeUnavailable), Message: m.failure.Error()}
		if e, ok := errors.AsType[*api.Error](m.failure); ok {
			status.Problem.Code, status.Problem.Hint = string(e.Code), e.Hint
		}
	}
	return status
}

// Log returns the last lines that the machine's starts have printed.
func (m *Machine) Log() []string {
	if !m.Managed() {
		return nil
	}
	return m.managed.Log()
}
