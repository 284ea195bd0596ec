package machine

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

var (
	aHost = api.MachineAddress{SSH: &api.SSHAddress{Host: "host"}}
	aPool = api.MachineAddress{Kube: &api.KubeAddress{PerPod: 8}}
)

// afar is all that lies beyond the network, and outlasts each fleet.
type afar struct {
	*testing.T
	*Fleet
	dir    string
	finish chan struct{}

	mu sync.Mutex
	// net is "", "down", or "silent", where nothing fails and nothing arrives.
	net     string
	states  map[string]api.MachineState
	conns   map[string]net.Conn
	orphans map[string]Room
	heard   []string
}

func (a *afar) set(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *afar) network(state string) {
	a.set(func() {
		a.net = state
		for _, conn := range a.conns {
			if state == "down" {
				_ = conn.Close()
			}
		}
	})
}

func (a *afar) become(name string, state api.MachineState) {
	a.set(func() {
		if a.states[name] = state; a.conns[name] != nil {
			_ = a.conns[name].Close()
		}
	})
}

func (a *afar) cross(ctx context.Context) error {
	var state string
	switch a.set(func() { state = a.net }); state {
	case "":
		return nil
	case "silent":
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return api.Errorf(api.CodeMachineUnreachable, "no route").Hintf("Plug it in.")
}

// lossy drops what a guest says while the network is silent.
type lossy struct {
	net.Conn
	*afar
}

func (l lossy) Write(p []byte) (int, error) {
	var state string
	if l.set(func() { state = l.net }); state == "silent" {
		return len(p), nil
	}
	return l.Conn.Write(p)
}

type farDriver struct {
	*afar
	name string
}

func (farDriver) Resize(context.Context, api.MachineSize) error { return nil }
func (farDriver) CheckSize(api.MachineSize) error               { return nil }
func (farDriver) Log() []string                                 { return nil }
func (d farDriver) Start(ctx context.Context) error             { return d.turn(ctx, api.MachineRunning) }
func (d farDriver) Stop(ctx context.Context) error              { return d.turn(ctx, api.MachineStopped) }
func (d farDriver) Delete(ctx context.Context) error            { return d.turn(ctx, api.MachineAbsent) }

func (d farDriver) turn(ctx context.Context, state api.MachineState) error {
	time.Sleep(time.Second)
	err := d.cross(ctx)
	if err == nil {
		d.become(d.name, state)
	}
	return err
}

func (d farDriver) Status(context.Context) (status api.Machine) {
	if d.set(func() { status.State = d.states[d.name] }); status.State == "" {
		return api.Machine{State: api.MachineAbsent}
	}
	status.Warnings = []api.Warning{{Code: api.WarningWentOff, Message: "evicted"}}
	return status
}

func (d farDriver) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if err := d.cross(ctx); err != nil {
		return nil, err
	} else if d.Status(ctx).State != api.MachineRunning {
		return nil, api.Errorf(api.CodeMachineOff, "off")
	}
	ours, theirs := net.Pipe()
	d.set(func() { d.conns[d.name] = theirs })
	go serveRun(lossy{theirs, d.afar}, d.finish)
	return ours, nil
}

type hostKind struct{ *afar }

func (hostKind) Reaches(address api.MachineAddress) bool              { return address.SSH != nil }
func (k hostKind) Check(ctx context.Context, spec Spec) (Spec, error) { return spec, k.cross(ctx) }
func (k hostKind) Open(spec Spec, _ string) Managed                   { return farDriver{k.afar, spec.Name} }

type poolKind struct{ *afar }

func (poolKind) Reaches(address api.MachineAddress) bool              { return address.Kube != nil }
func (k poolKind) Check(ctx context.Context, spec Spec) (Spec, error) { return spec, k.cross(ctx) }

func (k poolKind) OpenPool(spec Spec, _ string) Pool {
	return farPool{farDriver{k.afar, spec.Name}, spec.Address.Kube.PerPod}
}

type farPool struct {
	farDriver
	each int
}

func (p farPool) Member(_, name string, _ Room) Managed { return farDriver{p.afar, name} }

func (p farPool) Plan(need Need) (Room, error) {
	if p.each == 1 {
		return Room{1, need}, nil
	}
	return Room{p.each, Need{CPUs: 4}}, nil
}

func (p farPool) Collect(ctx context.Context, known func(string) bool) (map[string]Room, error) {
	found := map[string]Room{}
	for id, room := range p.orphans {
		if !known(id) {
			found[id] = room
		}
	}
	return found, p.cross(ctx)
}

// withFleet runs a test on a clock of its own, which also fails it if a goroutine is left.
func withFleet(t *testing.T, test func(*afar)) {
	runtime.GC()
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		a := &afar{T: t, dir: t.TempDir(), finish: make(chan struct{}), states: map[string]api.MachineState{}, conns: map[string]net.Conn{}}
		a.restart()
		defer time.Sleep(time.Hour)
		defer func() { a.Close() }()
		test(a)
	})
}

// restart is a new manager, whose default is named far.
func (a *afar) restart() {
	if a.Fleet != nil {
		a.Close()
	}
	fleet, err := NewFleet(" Far ", New(api.MachineLocal, nil))
	a.must(err)
	a.must(fleet.Load(a.dir, hostKind{a}, poolKind{a}))
	a.Fleet, a.heard = fleet, nil
	fleet.Open(Hooks{
		Joined: func(*Machine) {},
		Up:     func(*Machine) error { a.hear("up"); return nil },
		Down:   func(*Machine) { a.hear("down") },
		Tell:   func(_ *Machine, event string) { a.hear(event) },
	})
	synctest.Wait()
}

func (a *afar) hear(what string) { a.set(func() { a.heard = append(a.heard, what) }) }

// hears lets all that is due happen first.
func (a *afar) hears(want ...string) {
	a.Helper()
	time.Sleep(5 * time.Minute)
	a.set(func() {
		if !slices.Equal(a.heard, want) {
			a.Errorf("heard %q, want %q", a.heard, want)
		}
		a.heard = nil
	})
}

func (a *afar) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *afar) fails(err error, code api.Code, part string) {
	a.Helper()
	if !api.IsCode(err, code) || !strings.Contains(err.Error(), part) {
		a.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func (a *afar) add(name string, address api.MachineAddress) *Machine {
	a.Helper()
	m, err := a.Add(a.Context(), name, api.MachineSize{}, address)
	a.must(err)
	return m
}

func (a *afar) named(name string) *Machine {
	a.Helper()
	m, err := a.Named(name)
	a.must(err)
	return m
}

func (a *afar) wake(m *Machine) error { return m.Wake(a.Context(), func(string) {}, func() {}) }

func (*afar) halt() Halt {
	return Halt{Tell: func(string) {}, Check: func(context.Context) error { return nil }, Quiet: func() {}}
}

func (a *afar) await(m *Machine) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := Await(a.Context(), m, "sb", wire.WaitRun, wire.RunRef{})
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func forgetNothing() error { return nil }

func TestMachinesAreAddedKeptAndRemoved(t *testing.T) {
	withFleet(t, func(a *afar) {
		add := func(name string, address api.MachineAddress) error {
			_, err := a.Add(a.Context(), name, api.MachineSize{}, address)
			return err
		}
		for _, name := range []string{"", "LIMA", "local", "-a", "a.b", "../a", "a b", strings.Repeat("a", 31)} {
			a.fails(add(name, aHost), api.CodeInvalidRequest, "cannot be the name")
		}
		bare := add("far", api.MachineAddress{})
		if a.fails(bare, api.CodeInvalidRequest, "one address"); !strings.Contains(ProblemOf(bare).Hint, "--ssh HOST or --kube CONTEXT") {
			a.Errorf("the hint is %q", ProblemOf(bare).Hint)
		}
		a.fails(add("far", api.MachineAddress{SSH: aHost.SSH, Kube: aPool.Kube}), api.CodeInvalidRequest, "one address")
		a.network("down")
		a.fails(add("far", aHost), api.CodeMachineUnreachable, "no route")
		_, err := a.Default()
		a.fails(err, api.CodeNotFound, api.MachineVar)

		a.network("")
		a.add(" FAR ", aHost)
		a.fails(add("Far", aPool), api.CodeNameTaken, "far")
		a.restart()
		m, err := a.Default()
		if a.must(err); m.Status(a.Context()).SSH.Host != "host" {
			a.Error("it lost its address")
		}
		a.must(a.wake(m))
		a.must(m.Delete(a.Context(), a.halt(), forgetNothing))
		<-m.Removed()
		a.fails(a.wake(m), api.CodeMachineOff, "removed")
		a.restart()
		if _, err := a.Default(); err == nil || len(a.Listed()) != 1 {
			a.Errorf("another took the place of the default, among %d", len(a.Listed()))
		}
	})
}

func TestARefusedRecordIsLeftAndHarmsNoOther(t *testing.T) {
	withFleet(t, func(a *afar) {
		a.add("far", aHost)
		records := map[string]string{
			"newer": `{"version": 2, "name": 7}`, "cut": `{"version": 1, "na`, "empty": "",
			"moved": `{"version": 1, "name": "far", "id": "0123456789ab", "address": {"ssh": {}}}`,
			"alien": `{"version": 1, "name": "alien", "id": "0123456789ab", "address": {"cloud": {}}}`,
		}
		for name, content := range records {
			a.must(os.WriteFile(filepath.Join(a.dir, name+".json"), []byte(content), 0o600))
		}
		a.restart()
		a.must(a.wake(a.named("far")))
		a.fails(a.wake(a.named("newer")), api.CodeMachineUnreachable, "newer Draftbox")
		for name, content := range records {
			m := a.named(name + ".member")
			a.fails(m.Delete(a.Context(), a.halt(), forgetNothing), api.CodeMachineUnreachable, name+".json")
			if now, _ := os.ReadFile(filepath.Join(a.dir, name+".json")); string(now) != content || m.Off() || m.Lit() {
				a.Errorf("%s holds %q, is off %t and lit %t", name, now, m.Off(), m.Lit())
			}
		}
	})
}

func TestSilenceLosesNoRun(t *testing.T) {
	for _, fault := range []string{"down", "silent"} {
		withFleet(t, func(a *afar) {
			m := a.add("far", aHost)
			a.must(a.wake(m))
			ended := a.await(m)
			a.hears("up")
			a.network(fault)
			time.Sleep(2 * DefaultSilence)
			if status := m.Status(a.Context()); status.State != api.MachineUnreachable || m.Lit() || strings.Contains(status.Problem.Message, "cannot be reached") {
				a.Errorf("%s: it is %+v", fault, status)
			}
			a.hears(api.EventMachineUnreachable)

			began := time.Now()
			_, err := Call(a.Context(), m, "sb", wire.WaitSandbox, "sb")
			a.fails(err, api.CodeMachineUnreachable, "far")
			if a.fails(a.wake(m), api.CodeMachineUnreachable, "no route"); time.Since(began) > DefaultSilence/beats {
				a.Errorf("%s: a command waited %s", fault, time.Since(began))
			}
			a.fails(m.Stop(a.Context(), a.halt()), api.CodeMachineUnreachable, "no route")
			a.hears()

			a.network("")
			a.hears(api.EventMachineReached)
			close(a.finish)
			a.must(<-ended)
		})
	}
}

func TestAMachineThatIsAwayHoldsNothingUp(t *testing.T) {
	withFleet(t, func(a *afar) {
		m := a.add("far", aHost)
		a.must(a.wake(m))
		a.hears("up")
		// Nobody has noticed yet.
		a.network("silent")
		began := time.Now()
		if err := m.Leave(a.Context(), func(ctx context.Context) error { return m.Stop(ctx, a.halt()) }); err == nil || time.Since(began) > DefaultSilence/2 {
			a.Errorf("left after %s with %v", time.Since(began), err)
		}
		a.hears()

		a.restart()
		a.hears(api.EventMachineUnreachable)
		a.network("")
		a.hears(api.EventMachineReached, "up")

		m, h := a.named("far"), a.halt()
		h.Quiet = func() { a.network("down"); synctest.Wait() }
		a.fails(m.Stop(a.Context(), h), api.CodeMachineUnreachable, "no route")
		a.hears(api.EventMachineUnreachable)

		var cause error
		ended := a.await(m)
		h.Abandon = func(err error) { cause = err }
		a.must(m.Delete(a.Context(), h, forgetNothing))
		a.fails(cause, api.CodeMachineUnreachable, "no route")
		a.fails(<-ended, api.CodeMachineOff, "far")
	})
}

func TestARunIsLostOnlyByItsDriversWord(t *testing.T) {
	withFleet(t, func(a *afar) {
		m := a.add("far", aHost)
		a.must(a.wake(m))
		ended := a.await(m)
		a.network("down")
		a.become("far", api.MachineStopped)
		a.hears("up", api.EventMachineUnreachable)
		a.network("")
		a.fails(<-ended, api.CodeMachineOff, "not running: evicted")
		a.hears("down", api.EventMachineStopped)
	})
}
