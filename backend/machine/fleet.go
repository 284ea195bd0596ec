package machine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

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
	// Joined tells of a machine that has joined since [Fleet.Open]. See [Machine.Removed].
	Joined func(*Machine)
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
	// Silence is how long an added machine may say nothing before its link counts as broken. It is set before [Fleet.Open].
	Silence time.Duration

	// builtIn holds those that need no adding.
	builtIn []*Machine
	// preferred names the default, which need not exist.
	preferred string
	dir       string
	kinds     []Kind
	hooks     Hooks
	// adding is held from the last look at a new machine's name until it has joined.
	adding sync.Mutex

	mu     sync.RWMutex
	byName map[string]*Machine
	closed bool
}

// memberMark parts a pool's name from a member's id.
const memberMark = "."

// Canonical returns a machine's name as the fleet spells it.
func Canonical(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// HeadName is [Machine.Head] for a name.
func HeadName(name string) string {
	head, _, _ := strings.Cut(name, memberMark)
	return head
}

// NewFleet returns one whose default is named preferred, or is the first. That may be a machine which is yet to be added.
func NewFleet(preferred string, machines ...*Machine) (_ *Fleet, err error) {
	f := &Fleet{Silence: DefaultSilence, builtIn: machines, preferred: cmp.Or(Canonical(preferred), machines[0].Name), byName: map[string]*Machine{}}
	for _, m := range machines {
		m.fleet, f.byName[m.Name] = f, m
	}
	if !addable(f.preferred) {
		_, err = f.Named(f.preferred)
	}
	return f, err
}

// Open comes before any call. It looks in the background for managed machines that were left on.
func (f *Fleet) Open(hooks Hooks) {
	f.hooks = hooks
	for _, m := range f.Listed() {
		m.hooks = hooks
		m.takeOver()
	}
}

func (f *Fleet) join(m *Machine) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m.hooks, m.closed, f.byName[m.Name] = f.hooks, f.closed, m
}

// DefaultName names the machine of the sandboxes for which nothing else does.
func (f *Fleet) DefaultName() string { return f.preferred }

// Default fails where that has not been added, or has been removed: no other takes its place.
func (f *Fleet) Default() (*Machine, error) {
	m, err := f.Named(f.preferred)
	if err != nil {
		return nil, api.Errorf(api.CodeNotFound, "there is no machine %q, which %s made the default", f.preferred, api.MachineVar).
			Hintf("Add it with `draftbox machine add`, or name another with --machine. For another default, change the variable and run `draftbox shutdown`.")
	}
	return m, nil
}

// Listed returns those that need no adding and then the others by name, each pool before its members.
func (f *Fleet) Listed() []*Machine {
	added := f.where((*Machine).Added)
	slices.SortFunc(added, func(a, b *Machine) int {
		return cmp.Or(cmp.Compare(HeadName(a.Name), HeadName(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return slices.Concat(f.builtIn, added)
}

// All returns those that hold sandboxes themselves, which pools do not.
func (f *Fleet) All() []*Machine { return slices.DeleteFunc(f.Listed(), (*Machine).IsPool) }

func (f *Fleet) where(match func(*Machine) bool) (machines []*Machine) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, m := range f.byName {
		if match(m) {
			machines = append(machines, m)
		}
	}
	return machines
}

// Named returns a machine by its name, in any case.
func (f *Fleet) Named(name string) (*Machine, error) {
	canonical := Canonical(name)
	f.mu.RLock()
	m, head := f.byName[canonical], f.byName[HeadName(canonical)]
	f.mu.RUnlock()
	if m != nil {
		return m, nil
	}
	if head != nil {
		if _, refused := head.driver.(unreadable); refused {
			// Its members are not known, so it answers for them.
			return head, nil
		}
	}
	var names []string
	for _, m := range slices.DeleteFunc(f.Listed(), (*Machine).IsMember) {
		names = append(names, m.Name)
	}
	return nil, api.Errorf(api.CodeNotFound, "there is no machine %.80q", name).Hintf("This computer has: %s.", strings.Join(names, ", "))
}

// Of implements [Router].
func (f *Fleet) Of(sandbox string) (*Machine, error) {
	name := f.hooks.Home(sandbox)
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
	f.mu.Lock()
	f.closed = true
	f.mu.Unlock()
	var all sync.WaitGroup
	for _, m := range f.Listed() {
		all.Go(func() { do(m) })
	}
	all.Wait()
}
