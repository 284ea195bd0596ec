package machine

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// bootTime outlasts every timeout of the manager.
const bootTime = 20 * time.Minute

// fakeVM is a managed machine, with a run that lasts until finish is closed.
type fakeVM struct {
	*Machine
	finish chan struct{}

	mu     sync.Mutex
	state  api.MachineState
	conn   net.Conn
	fails  error
	starts int
	heard  []string
}

type fakeDriver struct{ *fakeVM }

func (v *fakeVM) set(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
}

// become also breaks the stream.
func (v *fakeVM) become(state api.MachineState) {
	v.set(func() {
		if v.state = state; v.conn != nil {
			_ = v.conn.Close()
		}
	})
}

func (fakeDriver) Resize(context.Context, api.MachineSize) error { return nil }
func (fakeDriver) CheckSize(api.MachineSize) error               { return nil }
func (fakeDriver) Log() []string                                 { return nil }
func (d fakeDriver) Stop(context.Context) error                  { d.become(api.MachineStopped); return nil }
func (d fakeDriver) Delete(context.Context) error                { d.become(api.MachineAbsent); return nil }

func (d fakeDriver) Status(context.Context) (status api.Machine) {
	d.set(func() { status.State = d.state })
	return status
}

func (d fakeDriver) Start(ctx context.Context) (err error) {
	d.set(func() { d.starts, err = d.starts+1, d.fails })
	select {
	case <-time.After(bootTime):
	case <-ctx.Done():
		return ctx.Err()
	}
	if err == nil {
		d.become(api.MachineRunning)
	}
	return err
}

func (d fakeDriver) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	if d.Status(ctx).State != api.MachineRunning {
		return nil, api.Errorf(api.CodeMachineOff, "no answer")
	}
	ours, theirs := net.Pipe()
	d.set(func() { d.conn = theirs })
	go serveRun(theirs, d.finish)
	return ours, nil
}

// serveRun is a guest with a run that lasts until finish is closed.
func serveRun(conn io.ReadWriteCloser, finish <-chan struct{}) {
	h := wire.Handlers{}
	wire.WaitSandbox.Handle(h, func(context.Context, string) (wire.Nothing, error) { return wire.Nothing{}, nil })
	wire.WaitRun.Handle(h, func(ctx context.Context, _ wire.RunRef) (wire.Ending, error) {
		select {
		case <-finish:
		case <-ctx.Done():
		}
		return wire.Ending{ExitCode: 7}, ctx.Err()
	})
	if session, err := wire.Accept(conn, wire.Hello{}); err == nil {
		session.Serve(context.Background(), h)
	}
}

// withVM runs a test on a clock of its own.
func withVM(t *testing.T, state api.MachineState, test func(*testing.T, *fakeVM)) {
	// yamux pools its timers, which belong to the last test's clock. Two collections empty a pool.
	runtime.GC()
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		v := &fakeVM{state: state, finish: make(chan struct{})}
		v.Machine = New("vm", fakeDriver{v})
		fleet, _ := NewFleet("", v.Machine)
		fleet.Open(Hooks{
			Up:   func(*Machine) error { v.hear("up"); return nil },
			Down: func(*Machine) { v.hear("down") },
			Tell: func(_ *Machine, event string) { v.hear(event) },
		})
		synctest.Wait()
		test(t, v)
		fleet.Close()
		time.Sleep(time.Hour)
	})
}

func (v *fakeVM) hear(what string) { v.set(func() { v.heard = append(v.heard, what) }) }

func (v *fakeVM) wake(ctx context.Context) error { return v.Wake(ctx, v.hear, func() {}) }

func (v *fakeVM) halting() Halt {
	return Halt{Tell: v.hear, Check: func(context.Context) error { return nil }, Quiet: func() { v.hear("quiet") }}
}

// want lets all that is due happen first.
func (v *fakeVM) want(t *testing.T, starts int, heard ...string) {
	t.Helper()
	time.Sleep(2 * bootTime)
	v.set(func() {
		if v.starts != starts || !slices.Equal(v.heard, heard) {
			t.Errorf("%d starts and %q, want %d and %q", v.starts, v.heard, starts, heard)
		}
	})
}

func (v *fakeVM) await(t *testing.T) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := Await(t.Context(), v.Machine, "sb", wire.WaitRun, wire.RunRef{})
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func TestCallersShareAStartThatNoneCanCancel(t *testing.T) {
	withVM(t, api.MachineAbsent, func(t *testing.T, v *fakeVM) {
		if _, err := Call(t.Context(), v.Machine, "sb", wire.WaitSandbox, "sb"); !api.IsCode(err, api.CodeMachineOff) || v.Lit() {
			t.Errorf("a call to a machine that is off: %v", err)
		}
		leaving, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := v.wake(leaving); err == nil || v.Status(t.Context()).State != api.MachineStarting {
			t.Errorf("a caller who left: %v", err)
		}
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				if err := v.wake(t.Context()); err != nil || !v.On() {
					t.Errorf("a caller who stayed: %v", err)
				}
			})
		}
		callers.Wait()
		v.want(t, 1, "down", api.EventMachineStarting, "up", api.EventMachineStarted)
	})
}

func TestARunOutlastsABreakAndAHang(t *testing.T) {
	withVM(t, api.MachineRunning, func(t *testing.T, v *fakeVM) {
		ended := v.await(t)
		v.become(api.MachineRunning)
		v.want(t, 0, "up")
		v.become(api.MachineBroken)
		v.want(t, 1, "up", api.EventMachineStarting, "up", api.EventMachineStarted)
		close(v.finish)
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func TestASlowStopFromOutsideIsNotUndone(t *testing.T) {
	withVM(t, api.MachineRunning, func(t *testing.T, v *fakeVM) {
		ended := v.await(t)
		v.become(api.MachineBroken)
		time.Sleep(redialFor / 2)
		v.become(api.MachineStopped)
		if err := <-ended; !api.IsCode(err, api.CodeMachineOff) {
			t.Errorf("the run's wait ended with %v", err)
		}
		if v.want(t, 0, "up", "down", api.EventMachineStopped); v.Lit() {
			t.Error("it still keeps the manager")
		}
	})
}

func TestAMendThatFailsEndsAllWaits(t *testing.T) {
	withVM(t, api.MachineRunning, func(t *testing.T, v *fakeVM) {
		ended, failure := v.await(t), api.Errorf("vm_failed", "no memory")
		v.set(func() { v.fails = failure })
		v.become(api.MachineBroken)
		if err := v.wake(t.Context()); !errors.Is(err, failure) {
			t.Errorf("woken with %v", err)
		}
		if err := <-ended; !api.IsCode(err, api.CodeMachineOff) {
			t.Errorf("the run's wait ended with %v", err)
		}
		v.want(t, 1, "up", api.EventMachineStarting, api.EventMachineFailed, "down")
		if status := v.Status(t.Context()); status.State != api.MachineBroken || status.Problem.Message != "no memory" || !v.Idle(time.Minute) {
			t.Errorf("it may still be on, and must be stopped in time: %+v", status)
		}
	})
}

func TestAStopCutsAStartShort(t *testing.T) {
	withVM(t, api.MachineStopped, func(t *testing.T, v *fakeVM) {
		woken := make(chan error)
		go func() { woken <- v.wake(t.Context()) }()
		synctest.Wait()
		began := time.Now()
		if err := v.Stop(t.Context(), v.halting()); err != nil || time.Since(began) > 0 || v.Lit() {
			t.Errorf("stopped with %v", err)
		}
		if err := <-woken; !api.IsCode(err, api.CodeMachineOff) {
			t.Errorf("woken with %v", err)
		}
	})
}

func TestOnlyAnIdleMachineStops(t *testing.T) {
	withVM(t, api.MachineRunning, func(t *testing.T, v *fakeVM) {
		stop := func() {
			if err := v.StopIfIdle(t.Context(), time.Minute, v.halting()); err != nil {
				t.Error(err)
			}
		}
		release := v.Hold()
		time.Sleep(time.Hour)
		stop()
		release()
		stop()
		v.want(t, 0, "up")
		stop()
		v.want(t, 0, "up", "quiet", "down", api.EventMachineStopped)
	})
}

func TestClosingLeavesRunsAlone(t *testing.T) {
	withVM(t, api.MachineRunning, func(t *testing.T, v *fakeVM) {
		v.become(api.MachineBroken)
		time.Sleep(2 * redialFor)
		v.Close()
		v.want(t, 1, "up", api.EventMachineStarting)
	})
}
