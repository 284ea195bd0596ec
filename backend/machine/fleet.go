package machine

import (
	"context"
	"strings"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Hooks join a [Fleet] to the keeper of its sandboxes. No caller of
// [Machine.Wake] goes on before Up or Down has returned.
type Hooks struct {
	// Handlers answers what guests ask.
	Handlers wire.Handlers
	// Home names the machine of a sandbox, or is "" if there is no such sandbox.
	Home func(sandbox string) string
	// Up follows each start of a managed machine, and the finding of one that runs.
	Up func(*Machine) error
	// Down says that nothing runs on a managed machine any more.
	Down func(*Machine)
	// Tell hears of the events that no caller caused.
	Tell func(m *Machine, event string)
	// Span, unless it is nil, returns what a call about a sandbox is part of, where its context does not say.
	Span func(sandbox string) *tracing.Span
	// Verbose has guests log each call.
	Verbose bool
}

// Fleet is all the machines of one manager.
type Fleet struct {
	// Default holds the sandboxes whose requests name no machine.
	Default *Machine
	// All never changes.
	All  []*Machine
	home func(sandbox string) string
}

// NewFleet returns one whose default is named preferred, or is the first.
func NewFleet(preferred string, machines ...*Machine) (_ *Fleet, err error) {
	f := &Fleet{Default: machines[0], All: machines}
	if strings.TrimSpace(preferred) != "" {
		f.Default, err = f.Named(preferred)
	}
	return f, err
}

// Open comes before any call. It looks in the background for managed machines that were left on.
func (f *Fleet) Open(hooks Hooks) {
	f.home = hooks.Home
	for _, m := range f.All {
		if m.hooks = hooks; m.Managed() {
			m.mu.Lock()
			m.level = redialling
			m.begin("", m.adopt)
			m.mu.Unlock()
		}
	}
}

// Named returns a machine by its name, in any case.
func (f *Fleet) Named(name string) (*Machine, error) {
	for _, m := range f.All {
		if strings.EqualFold(m.Name, strings.TrimSpace(name)) {
			return m, nil
		}
	}
	var names []string
	for _, m := range f.All {
		names = append(names, m.Name)
	}
	return nil, api.Errorf(api.CodeNotFound, "there is no machine %.80q", name).Hintf("This computer has: %s.", strings.Join(names, ", "))
}

// Of implements [Router].
func (f *Fleet) Of(sandbox string) (*Machine, error) {
	name := f.home(sandbox)
	if name == "" {
		return nil, api.Errorf(api.CodeNotFound, "there is no sandbox %.80q", sandbox).Hintf("See `draftbox ls`.")
	}
	return f.Named(name)
}

// Guest returns the one that holds a sandbox.
func (f *Fleet) Guest(ctx context.Context, sandbox string) (*Guest, error) {
	_, g, err := guestOf(ctx, f, sandbox)
	return g, err
}

// Holds reports whether the guest whose call has ctx is the one that holds a sandbox.
func (f *Fleet) Holds(ctx context.Context, sandbox string) bool {
	m, err := f.Of(sandbox)
	return err == nil && ctx.Value(speakerKey{}) == m
}

// Close ends the sessions, and leaves the machines and their guests running.
func (f *Fleet) Close() { f.each((*Machine).Close) }

// Shutdown returns when each connected guest has stopped its sandboxes and
// exited. Managed machines must have been stopped.
func (f *Fleet) Shutdown(ctx context.Context) {
	f.each(func(m *Machine) { m.retire().dismiss(ctx) })
}

func (f *Fleet) each(do func(*Machine)) {
	var all sync.WaitGroup
	for _, m := range f.All {
		all.Go(func() { do(m) })
	}
	all.Wait()
}
