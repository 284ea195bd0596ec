package sandbox

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// mockPool is a kind of machine whose members hold two sandboxes, each on a mock guest.
type mockPool struct {
	pods    sync.Map
	orphans map[string]machine.Room
}

func (*mockPool) Reaches(address api.MachineAddress) bool { return address.Kube != nil }

func (*mockPool) Log() []string { return nil }

func (*mockPool) Delete(context.Context) error { return nil }

func (*mockPool) Check(_ context.Context, spec machine.Spec) (machine.Spec, error) { return spec, nil }

func (p *mockPool) OpenPool(machine.Spec, string) machine.Pool { return p }

func (*mockPool) Plan(machine.Need) (machine.Room, error) { return machine.Room{Sandboxes: 2}, nil }

func (p *mockPool) Member(_, name string, _ machine.Room) machine.Managed { return p.pod(name) }

func (*mockPool) Status(context.Context) api.Machine {
	return api.Machine{Where: "a secret place", MachineSize: api.MachineSize{CPUs: 2, MemoryBytes: 4 << 30}, Warnings: []api.Warning{{Code: api.WarningNoVolume}}}
}

func (p *mockPool) Collect(context.Context, func(string) bool) (map[string]machine.Room, error) {
	return p.orphans, nil
}

func (p *mockPool) pod(name string) *mockPod {
	pod := &mockPod{state: api.MachineAbsent}
	pod.say(nil)
	kept, _ := p.pods.LoadOrStore(name, pod)
	return kept.(*mockPod)
}

type mockPod struct {
	mockGuest
	state api.MachineState
	conn  io.Closer
}

func (p *mockPod) become(state api.MachineState) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state = state; p.conn != nil {
		return p.conn.Close()
	}
	return nil
}

func (p *mockPod) Start(context.Context) error { return p.become(api.MachineRunning) }

func (p *mockPod) Stop(context.Context) error { return p.become(api.MachineStopped) }

func (p *mockPod) Delete(context.Context) error { return p.become(api.MachineAbsent) }

func (*mockPod) CheckSize(api.MachineSize) error { return nil }

func (*mockPod) Resize(context.Context, api.MachineSize) error { return nil }

func (*mockPod) Log() []string { return nil }

func (p *mockPod) Status(context.Context) api.Machine {
	p.mu.Lock()
	defer p.mu.Unlock()
	return api.Machine{State: p.state, Warnings: []api.Warning{{Code: api.WarningWentOff, Message: "evicted"}}}
}

func (p *mockPod) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if p.Status(ctx).State != api.MachineRunning {
		return nil, api.Errorf(api.CodeMachineOff, "off")
	}
	conn, err := p.mockGuest.Dial(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conn = conn
	return conn, err
}

// reopen replaces the manager by one that can have a pool.
func (m *mocked) reopen(pool *mockPool, preferred string, memberIdle time.Duration) {
	m.Close()
	fleet, err := machine.NewFleet(preferred, machine.New(api.MachineLocal, m.mockGuest))
	m.must(err)
	m.must(fleet.Load(m.Home.Machine(""), pool))
	m.Service, err = Open(m.Context(), Parts{Home: m.Home, Store: m.Store, Tokens: m.Tokens, Machine: fleet, MemberIdle: memberIdle, Log: slog.New(slog.DiscardHandler)})
	m.must(err)
	m.Cleanup(m.Close)
}

func (m *mocked) addPool() {
	_, err := m.AddMachine(m.Context(), auth.Owner, api.AddMachine{Name: "Far", MachineAddress: api.MachineAddress{Kube: &api.KubeAddress{}}}, true)
	m.must(err)
}

func (m *mocked) members() []string {
	pool, err := m.GetMachine(m.Context(), auth.Owner, "far")
	m.must(err)
	return pool.Members
}

func warned(sandbox api.Sandbox, code string) (times int) {
	for _, warning := range sandbox.Warnings {
		if warning.Code == code {
			times++
		}
	}
	return times
}

func TestAPoolHoldsSandboxes(t *testing.T) {
	m, pool, ctx := newMocked(t, api.BaseLive), new(mockPool), t.Context()
	m.reopen(pool, "far", time.Hour)
	create := func(name string) (api.Sandbox, error) {
		return m.Create(ctx, auth.Owner, api.CreateSandbox{Name: name, Project: api.Text(m.around + "/p")})
	}
	_, err := create("a")
	m.refuses(err, api.CodeUnsupported, api.MachineVar)
	m.addPool()
	warm := m.members()[0]

	pool.pod(warm).say(replies{string(wire.StartSandbox): func(*wire.Stream) error { return wire.Errorf("broken", "no") }})
	_, err = create("a")
	m.refuses(err, "broken", "no")
	pool.pod(warm).say(nil)
	for _, name := range []string{"a", "b"} {
		made, err := create(name)
		if m.must(err); made.Machine != "far" || made.Member != warm || warned(made, api.WarningNoVolume) != 1 || warned(made, api.WarningWentOff) != 0 {
			t.Errorf("made %+v", made)
		}
	}
	m.reopen(pool, "far", time.Hour)
	_, err = m.Fork(ctx, auth.Owner, Ref{Name: "a"}, api.Fork{})
	m.refuses(err, api.CodeWrongState, "no room")
	_, err = create("a")
	m.refuses(err, api.CodeNameTaken, "already")
	preview, err := m.Preview(ctx, auth.Owner, api.CreateSandbox{})
	if m.must(err); len(m.members()) != 1 || warned(preview.Sandbox, api.WarningNoVolume) != 1 {
		t.Errorf("the members are %q after the preview %+v", m.members(), preview)
	}

	c, err := create("c")
	m.must(err)
	for name, want := range map[string]int{"far": 3, warm: 2, c.Member: 1, api.MachineLocal: 1} {
		if got, err := m.GetMachine(ctx, auth.Owner, name); err != nil || got.Sandboxes != want {
			t.Errorf("machine %s has %d sandboxes, want %d: %v", name, got.Sandboxes, want, err)
		}
	}
	_, err = m.RemoveMachine(ctx, auth.Owner, "far", false)
	m.refuses(err, api.CodeUnapplied, "unapplied")
	m.must(pool.pod(c.Member).Delete(ctx))
	_, err = m.Start(auth.Owner, Ref{Name: "c"})
	m.refuses(err, api.CodeWrongState, "the draft of sandbox c: evicted")
	if c, _ = m.Get(auth.Owner, "c"); warned(c, api.WarningGone) != 1 {
		t.Errorf("it does not say that it is gone: %+v", c)
	}
	m.must(m.Remove(ctx, auth.Owner, Ref{Name: "c"}, true))

	pool.orphans = map[string]machine.Room{"full": {Sandboxes: 2}, "bare": {Sandboxes: 2}}
	pool.pod("far.full").say(replies{string(wire.ListSandboxes): message([]wire.Held{{ID: "sb_lost"}})})
	m.must(pool.pod("far.full").Stop(ctx))
	m.must(pool.pod("far.bare").Stop(ctx))
	m.reopen(pool, "far", 0)
	m.until("only the members with drafts are left", func() bool {
		lost, _ := m.Get(auth.Owner, "sb_lost")
		return lost.State == api.Unknown && lost.Member == "far.full" && strings.Join(m.members(), " ") == warm+" far.full"
	})

	_, err = m.RemoveMachine(ctx, auth.Owner, "far", true)
	if m.must(err); len(m.boxes()) != 1 || len(m.byMachine) != 1 || len(m.Machine.Listed()) != 1 || pool.pod(warm).Status(ctx).State != api.MachineAbsent {
		t.Errorf("%d sandboxes and %d machines are left", len(m.boxes()), len(m.Machine.Listed()))
	}
	_, err = create("a")
	m.refuses(err, api.CodeUnsupported, api.MachineVar)
}

func TestAPoolWithoutItsRecordLeavesNoLayers(t *testing.T) {
	m, pool, ctx := newMocked(t, api.BaseLive), new(mockPool), t.Context()
	record := m.Home.Machine("far.json")
	fill := func() api.Sandbox {
		m.addPool()
		made, err := m.Create(ctx, auth.Owner, api.CreateSandbox{Name: "a", Project: api.Text(m.around + "/p")})
		m.must(err)
		return made
	}
	hasLayers := func(want bool) {
		t.Helper()
		if rows, err := m.Store.ListLayers(ctx); err != nil || len(rows) > 0 != want {
			t.Fatalf("there are %d layers, %v", len(rows), err)
		}
	}
	m.reopen(pool, "far", time.Hour)
	member := fill().Member
	m.must(os.WriteFile(record, nil, 0o600))
	m.reopen(pool, "far", time.Hour)
	_, err := m.RemoveMachine(ctx, auth.Owner, member, true)
	m.refuses(err, api.CodeNotFound, "members of machine far")
	hasLayers(true)
	_, err = m.RemoveMachine(ctx, auth.Owner, "far", true)
	m.must(err)
	hasLayers(false)

	fill()
	m.must(os.Remove(record))
	m.reopen(pool, "far", time.Hour)
	m.must(m.Remove(ctx, auth.Owner, Ref{Name: "a"}, true))
	m.addPool()
	hasLayers(false)
}

func TestWhoChoosesTheMachine(t *testing.T) {
	m, pool := newMocked(t, api.BaseLive), new(mockPool)
	m.must(os.MkdirAll(m.Home.Profiles(), 0o700))
	for name, on := range map[string]string{"there": "FAR", "here": "local", "nowhere": "missing"} {
		m.must(os.WriteFile(filepath.Join(m.Home.Profiles(), name+".yaml"), []byte("{extends: standard, machine: "+on+"}"), 0o600))
	}
	m.reopen(pool, "", time.Hour)
	m.addPool()
	agent := func(ceiling string) auth.Caller { return auth.Caller{ID: "agent", Role: api.Agent, Ceiling: ceiling} }
	type request = api.CreateSandbox
	check := func(caller auth.Caller, asked request, want string) {
		t.Helper()
		p, err := m.plan(t.Context(), caller, asked)
		if err != nil && !api.IsCode(err, api.Code(want)) || err == nil && p.api().Machine != want {
			t.Errorf("%s under %q, asking for %+v: got %q, %v, want %s", caller.Role, caller.Ceiling, asked, p.Machine, err, want)
		}
	}
	check(auth.Owner, request{}, "local")
	check(auth.Owner, request{DefaultMachine: "far"}, "far")
	check(auth.Owner, request{DefaultMachine: "local", Profile: "there"}, "far")
	check(auth.Owner, request{Machine: "local", Profile: "there"}, "local")
	check(auth.Owner, request{Profile: "nowhere"}, "unsupported")
	for _, asked := range []request{{Machine: "far"}, {Machine: m.members()[0]}, {DefaultMachine: "far"}, {Profile: "there"}, {Machine: "local", Profile: "there"}} {
		check(agent("standard"), asked, "forbidden")
	}
	check(agent("there"), request{}, "far")
	check(agent("there"), request{Profile: "standard", DefaultMachine: "local"}, "far")
	check(agent("there"), request{Profile: "here"}, "forbidden")
	m.reopen(pool, "far", time.Hour)
	check(agent("standard"), request{}, "far")
	check(agent("standard"), request{Profile: "here"}, "forbidden")
	check(agent("here"), request{}, "local")

	_, err := m.AddMachine(t.Context(), agent("dev"), api.AddMachine{Name: "mine", MachineAddress: api.MachineAddress{Kube: &api.KubeAddress{}}}, true)
	m.refuses(err, api.CodeForbidden, "")
	for caller, sees := range map[*auth.Caller]bool{&auth.Owner: true, new(agent("there")): false, {Role: api.Viewer}: false} {
		if seen, err := m.GetMachine(t.Context(), *caller, "far"); err != nil || seen.Kube != nil != sees || seen.Where != "" != sees {
			t.Errorf("%s sees %+v, %v", caller.Role, seen, err)
		}
	}
}
