//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/output"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// run is one command, from its start until its ending is on disk.
type run struct {
	id string
	// number is what PID 1 knows it by.
	number  int
	in      *instance
	tty     bool
	masked  bool
	process *pid1.Process
	log     *output.Log
	input   *input
	before  counters
	notes   []wire.Error
	clock   clock
	gating  gating

	// cause is why Draftbox ended it, if it did. The first one stands.
	cause atomic.Pointer[cause]
	// overDisk is set when the disk limit ended the sandbox's processes, or output could not be stored.
	overDisk atomic.Pointer[wire.Error]
	// refused is why the guest itself first refused a connection.
	refused atomic.Pointer[wire.Error]
	// killing is held while its processes are being ended.
	killing sync.Mutex
	// resizing keeps the log's last size and the terminal's the same.
	resizing sync.Mutex
	// exited, ended and saved are closed in this order.
	exited, ended, saved chan struct{}
	ending               wire.Ending
}

func logDir(dir layer.Dir, run string) string     { return filepath.Join(dir.Runs(), run) }
func endingFile(dir layer.Dir, run string) string { return logDir(dir, run) + ".end" }

func pace(tty bool) output.Pace {
	p := output.Pace{Lead: 4 << 20, Viewer: 2 * time.Second, Owner: 30 * time.Second}
	if tty {
		// All that is under way must still be drawn after Ctrl-C.
		p.Lead = 128 << 10
	}
	return p
}

func (g *guest) startRun(ctx context.Context, spec wire.RunSpec) (started wire.Started, _ error) {
	s, err := g.sandbox(spec.Sandbox, false)
	if err = cmp.Or(err, checkID(spec.Run)); err != nil {
		return started, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	trace := wire.TraceOf(ctx)
	trace.Mark(wire.StepQueue)
	in := s.running.Load()
	if in != nil {
		if err = s.markUnsynced(in); err == nil {
			started, err = in.start(spec, trace)
			g.flushAfter(in.run(spec.Run))
		}
	}
	if spec.Held && in != nil && err == nil {
		if r := in.run(spec.Run); r != nil {
			go g.release(s, r, spec.Argv)
		}
	}
	if in == nil || errors.Is(err, pid1.ErrGone) {
		err = errStopped()
	}
	return started, err
}

func (in *instance) start(spec wire.RunSpec, trace *wire.Trace) (wire.Started, error) {
	if err := in.FollowHost(spec.Masks); err != nil {
		return wire.Started{}, err
	}
	trace.Mark(wire.StepFollow)
	defer trace.Mark(wire.StepSpawn)
	in.mu.Lock()
	in.lastRun++
	in.mu.Unlock()
	r := &run{
		id: spec.Run, number: in.lastRun, in: in, tty: spec.TTY, before: in.counters(),
		log:    output.New(logDir(in.config.Dir, spec.Run), pace(spec.TTY), spec.Owned),
		exited: make(chan struct{}), ended: make(chan struct{}), saved: make(chan struct{}),
	}
	r.notes = in.clearLeftovers(r.before)
	secretEnv, err := r.takeSecrets(spec.Secrets)
	if err != nil {
		return wire.Started{}, err
	}
	spec.Env = append(secretEnv, spec.Env...)
	dir := in.config.Resolve(spec.Dir)
	command := pid1.Command{
		Run: r.number, Argv: spec.Argv, Env: in.environment(dir, spec.Env), Dir: dir,
		TTY: spec.TTY, Rows: cmp.Or(spec.Rows, 24), Cols: cmp.Or(spec.Cols, 80), Stdin: spec.Stdin,
		Held: spec.Held, Vetted: spec.Vetted, Ungated: spec.Ungated, MaxTasks: in.maxTasks(),
	}
	if len(command.Argv) == 0 {
		command.Argv = []string{in.shell()}
	}
	if r.process, err = in.Spawn(command); err != nil {
		ending, ok := failedStart(err)
		if !ok {
			return wire.Started{}, err
		}
		return wire.Started{Failed: true}, saveEnding(in.config.Dir, r.id, ending)
	}
	if r.tty {
		r.log.Resize(command.Rows, command.Cols)
	}
	r.input = newInput(r.process.Stdin, r.tty, r.exited)
	r.input.typed = r.typed
	r.gating.held.Store(spec.Held)
	in.mu.Lock()
	in.runs[r.id], in.runIDs[r.number] = r, r.id
	delete(in.runIDs, r.number-namedRuns)
	in.mu.Unlock()
	go r.supervise(spec.Timeout)
	return wire.Started{}, nil
}

func (r *run) supervise(timeout time.Duration) {
	r.in.lookout.rouse()
	defer r.in.lookout.rouse()
	var drained sync.WaitGroup
	r.pump(r.process.Stdout, wire.Stdout, &drained)
	r.pump(r.process.Stderr, wire.Stderr, &drained)
	if timeout > 0 {
		defer r.clock.start(timeout, func() { r.kill(causeTimeout(timeout)) })()
	}
	var exit pid1.Exit
	select {
	case exit = <-r.process.Exit:
	case <-r.in.Gone():
		r.blame(causeDied)
		exit.Status = unix.WaitStatus(unix.SIGKILL)
	}
	// From here on nothing can be blamed, and no kill is under way.
	r.killing.Lock()
	r.blame(cause{})
	r.killing.Unlock()

	r.stopPumps()
	drained.Wait()
	if err := r.log.Close(); err != nil {
		r.overDisk.Store(causeLogFailed(err).note)
	}
	r.ending = r.judge(exit)
	close(r.ended)

	// If this fails the run counts as lost, for a manager that has not heard yet.
	_ = saveEnding(r.in.config.Dir, r.id, r.ending)
	r.in.mu.Lock()
	delete(r.in.runs, r.id)
	r.in.mu.Unlock()
	close(r.saved)
}

func saveEnding(dir layer.Dir, run string, ending wire.Ending) error {
	if err := os.Mkdir(dir.Runs(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return writeRecord(endingFile(dir, run), ending)
}

func (r *run) blame(c cause) bool { return r.cause.CompareAndSwap(nil, &c) }

// kill ends all that the run started, unless it has ended already.
func (r *run) kill(c cause) {
	r.killing.Lock()
	defer r.killing.Unlock()
	if r.blame(c) {
		_ = r.in.End(r.number, c.grace)
	}
}

func (g *guest) liveRun(ref wire.RunRef) *run {
	if in := g.instance(ref.Sandbox); in != nil {
		return in.run(ref.Run)
	}
	return nil
}

// storedRun returns the folder of the sandbox that had a run.
func (g *guest) storedRun(ref wire.RunRef) (layer.Dir, error) {
	s, err := g.sandbox(ref.Sandbox, false)
	if err = cmp.Or(err, checkID(ref.Run)); err != nil {
		return "", err
	}
	return s.dir, nil
}

func (g *guest) waitRun(ctx context.Context, ref wire.RunRef) (wire.Ending, error) {
	r := g.liveRun(ref)
	if s, err := g.sandbox(ref.Sandbox, false); r == nil && err == nil {
		// A manager that has restarted may ask while the run is still being started.
		s.mu.Lock()
		r = g.liveRun(ref)
		s.mu.Unlock()
	}
	if r != nil {
		select {
		case <-r.ended:
			return r.ending, nil
		case <-ctx.Done():
			return wire.Ending{}, ctx.Err()
		}
	}
	var ending wire.Ending
	dir, err := g.storedRun(ref)
	if err != nil || readRecord(endingFile(dir, ref.Run), &ending) == nil {
		return ending, err
	}
	ending = lostEnding()
	if log, err := output.Open(logDir(dir, ref.Run)); err == nil {
		ending.OutputBytes = log.Size()
	}
	return ending, nil
}

func (g *guest) killRun(_ context.Context, ref wire.RunRef) (wire.Nothing, error) {
	if r := g.liveRun(ref); r != nil {
		r.kill(causeKilled)
	}
	return wire.Nothing{}, nil
}

func (g *guest) runDenials(_ context.Context, ref wire.RunRef) ([]wire.Denial, error) {
	if r := g.liveRun(ref); r != nil {
		return r.in.Denials(r.number)
	}
	return nil, nil
}

func signalNamed(name string) (unix.Signal, error) {
	if signal := unix.SignalNum("SIG" + name); signal != 0 {
		return signal, nil
	}
	return 0, wire.Errorf("invalid_request", "%q is not a signal", name).Hintf("Use a name such as INT, TERM, HUP or KILL.")
}

func (g *guest) signalRun(_ context.Context, s wire.Signal) (wire.Nothing, error) {
	signal, err := signalNamed(s.Name)
	if err != nil {
		return wire.Nothing{}, err
	}
	if r := g.liveRun(s.RunRef); r != nil {
		_ = r.in.Signal(r.number, signal)
	}
	return wire.Nothing{}, nil
}

func (g *guest) resizeRun(_ context.Context, size wire.Resize) (wire.Nothing, error) {
	if r := g.liveRun(size.RunRef); r != nil && r.tty {
		r.resizing.Lock()
		defer r.resizing.Unlock()
		// The mark comes first, so that the redraw lies after it.
		r.log.Resize(size.Rows, size.Cols)
		control(r.process.Stdout, func(fd int) {
			_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols})
		})
	}
	return wire.Nothing{}, nil
}
