package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const (
	// killAfter is the Ctrl-C that kills a run. At the next we stop waiting for it.
	killAfter = 3
	// startGrace is how long a signal waits for a start that is under way.
	startGrace = 5 * time.Second
	// backlog is how many signals may wait to be sent.
	backlog = 64
)

// owner starts a run and stands in for it: it gets our input and signals, and
// the manager ends it if we hang up.
type owner struct {
	manager        *client.Client
	console        *console
	stdout, stderr io.Writer

	signals chan os.Signal
	// controls holds what arrives before the stream is open, too.
	controls chan api.Control
	// first is the number of the first signal, and id the run's, once there are any.
	first atomic.Int32
	id    atomic.Pointer[string]
}

func newOwner(manager *client.Client, console *console) *owner {
	showStartOn(console, manager)
	return &owner{
		manager: manager, console: console, stdout: os.Stdout, stderr: os.Stderr,
		signals: make(chan os.Signal, backlog), controls: make(chan api.Control, backlog),
	}
}

// ending is what a goroutine that follows a run returns.
type ending struct {
	run api.Run
	err error
}

// listen routes to signals those that would end us, and resizes.
func listen(signals chan<- os.Signal, console *console) {
	for _, s := range forwarded() {
		// Under nohup a hang-up is not to reach the run.
		if s.signal != syscall.SIGHUP || !signal.Ignored(s.signal) {
			signal.Notify(signals, s.signal)
		}
	}
	if console.tty {
		notifyResize(signals)
	}
}

// namedSignal is a signal with the API's name for it.
type namedSignal struct {
	signal syscall.Signal
	name   string
}

// identify returns false for a resize.
func identify(received os.Signal) (namedSignal, bool) {
	for _, s := range forwarded() {
		if s.signal == received {
			return s, true
		}
	}
	return namedSignal{}, false
}

// offer never blocks, so that signals are still heard when the stream is stuck.
func offer(controls chan<- api.Control, control api.Control) {
	select {
	case controls <- control:
	default:
	}
}

func offerSize(controls chan<- api.Control) {
	if size, ok := terminalSize(); ok {
		offer(controls, size)
	}
}

// warmUp does what is slow the first time, while the manager is at work: encoding/json's
// study of some types, and seeding the random numbers that a WebSocket needs.
func warmUp(types ...any) {
	for _, value := range types {
		_ = json.Unmarshal([]byte("{}"), value)
	}
	_ = rand.Text()
}

// supervise handles signals while work starts the run and follows it. It
// returns with the terminal restored.
func (o *owner) supervise(ctx context.Context, work func(context.Context) (api.Run, error)) (api.Run, error) {
	defer o.console.close()
	done := make(chan ending, 1)
	go warmUp(new(api.RunResult), new(api.Control))
	// Before the first request, so that no signal ends us with a sandbox or a run left behind.
	listen(o.signals, o.console)
	go func() {
		run, err := work(ctx)
		done <- ending{run, err}
	}()

	var impatient <-chan time.Time
	for interrupts := 0; ; {
		select {
		case end := <-done:
			return end.run, end.err
		case <-impatient:
			if o.id.Load() == nil {
				return api.Run{}, o.interrupted()
			}
		case received := <-o.signals:
			s, ok := identify(received)
			if !ok {
				offerSize(o.controls)
				continue
			}
			if o.first.CompareAndSwap(0, int32(s.signal)) {
				impatient = time.After(startGrace)
			}
			if s.signal == syscall.SIGINT {
				interrupts++
			}
			switch id := o.id.Load(); {
			case s.signal != syscall.SIGINT || interrupts < killAfter:
				offer(o.controls, api.Control{Type: api.ControlSignal, Signal: s.name})
			case interrupts == killAfter && id != nil:
				// The stream tells how it ended.
				go func() { _, _ = o.manager.Kill(ctx, *id) }()
			default:
				return api.Run{}, exitCode(exitSignal + s.signal)
			}
		}
	}
}

// interrupted returns the exit that a signal has asked for, if one has.
func (o *owner) interrupted() error {
	if number := o.first.Load(); number != 0 {
		return exitCode(exitSignal + number)
	}
	return nil
}

// release lets signals end us again, for work that follows the run.
func (o *owner) release() { signal.Stop(o.signals) }

// run starts a command and follows it to its end.
func (o *owner) run(ctx context.Context, sandbox string, request api.CreateRun) (api.Run, error) {
	request.Attach = true
	o.console.describe(&request)
	defer watchFromTerminal(ctx, o.manager, sandbox)()
	started, err := whenUnlocked(ctx, o.manager, func() (api.RunResult, error) { return o.manager.CreateRun(ctx, sandbox, request) })
	if err == nil {
		// Only now, so that Ctrl-C still ends the wait for its turn.
		err = o.console.makeRaw()
	}
	if err != nil {
		return api.Run{}, err
	}
	return o.follow(ctx, started.ID, request.Stdin)
}

// follow owns a run that has started, to its end.
func (o *owner) follow(ctx context.Context, id string, stdin bool) (api.Run, error) {
	o.id.Store(&id)
	options := client.AttachOptions{Stdout: o.stdout, Stderr: o.stderr, Owner: true, Follow: true, Controls: o.controls, OnGap: reportGap, OnUnreachable: awaitMachine(o.console)}
	if stdin {
		options.Stdin = o.console.stdin()
	}
	return o.manager.Attach(ctx, id, options)
}

func reportGap(bytes int64) {
	say(os.Stderr, "the log no longer holds %s of output at this point", count(bytes, "byte"))
}
