//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// expectedCodes are all that a fault may make a client see, besides [client.ErrNotRunning].
var expectedCodes = []api.Code{
	api.CodeUnavailable, // the manager, the guest or the link is gone
	api.CodeConflict,    // an answer was lost, or a download cut short
	api.CodeWrongState,  // the sandbox stopped meanwhile
	api.CodeDiskFull,
	api.CodeTooLarge, // an apply has no room
	"apply_failed",
	wire.CodeUntouched, // a restore has no room
	wire.CodeFailed,    // the guest cannot start
	"draft_changed",    // a write in doubt landed during a read
}

var errRunFailed = errors.New("a fault ended the run")

// worker is one client, with a project and sandboxes of its own.
type worker struct {
	*soak
	model
	number  int
	project string
	random  *rand.Rand
	client  *client.Client
	names   int
}

func (s *soak) newWorker(number int) *worker {
	return &worker{soak: s, model: newModel(), number: number, project: s.makeProject(fmt.Sprint("p", number)), random: s.source(number)}
}

// connect gives every other worker the client that retries, with idempotency keys.
func (w *worker) connect() {
	w.client = client.IfRunning(w.world.Paths())
	if w.number%2 == 1 {
		var err error
		// The soak itself starts each manager, as the world's user.
		if w.client, err = client.Connect(w.t.Context(), client.Options{Home: w.world.Paths().State, Program: "true"}); err != nil {
			w.t.Fatal(err)
		}
	}
	w.t.Cleanup(w.client.Close)
}

func (w *worker) newName(stem string) string {
	w.names++
	return fmt.Sprintf("%s%d-%d", stem, w.number, w.names)
}

func (w *worker) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *worker, from []T) T { return from[w.random.IntN(len(from))] }

// rehearse does each action once, while nothing goes wrong.
func (w *worker) rehearse() {
	for _, a := range actions {
		var b *box
		if len(w.boxes) > 0 {
			b = w.boxes[0]
		}
		if err := w.perform(a, b, false); err != nil {
			w.t.Fatalf("%s failed without a fault: %v", a.name, err)
		}
	}
	for len(w.boxes) > 0 {
		if err := w.perform(actionNamed("rm"), w.boxes[0], false); err != nil {
			w.t.Fatalf("rm failed without a fault: %v", err)
		}
	}
}

func (w *worker) loop() {
	for w.working.Err() == nil && !w.over() {
		if w.Time == 0 && w.actions.Load() >= w.goal.Load() {
			// Or the short form would cost more, the longer a busy computer takes over a fault.
			sleep(w.working, 10*time.Millisecond)
			continue
		}
		a, b := w.draw()
		err := w.perform(a, b, a.mayVanish && w.oneIn(8))
		if !errors.Is(err, client.ErrNotRunning) {
			w.actions.Add(1)
		}
		if err != nil {
			sleep(w.working, time.Duration(20+w.random.IntN(200))*time.Millisecond)
		}
	}
}

func (w *worker) draw() (action, *box) {
	switch {
	case len(w.leaving) > 0 && (len(w.leaving) > 2 || w.oneIn(2)):
		return action{name: "rm again", do: (*worker).removeAgain}, nil
	case len(w.boxes) == 0:
		return actionNamed("create"), nil
	}
	b := pick(w, w.boxes)
	if b.restored != nil {
		return actionNamed("check"), b
	}
	for {
		if a := pick(w, actions); w.random.IntN(maxWeight) < a.weight && (a.fits == nil || a.fits(w, b)) {
			return a, b
		}
	}
}

// perform judges an action's error, and returns it.
func (w *worker) perform(a action, b *box, vanish bool) error {
	patient, cancel := context.WithTimeout(w.t.Context(), harness.Patience)
	defer cancel()
	ctx := patient
	if vanish {
		var hangUp context.CancelFunc
		ctx, hangUp = context.WithTimeout(patient, 100*time.Microsecond<<w.random.IntN(13))
		defer hangUp()
	}
	err := a.do(w, ctx, b)
	typed, _ := errors.AsType[*api.Error](err)
	switch {
	case err == nil:
		w.count(a.name, "ok")
	case patient.Err() != nil:
		w.failf("client %d: %s hung: %v", w.number, a.name, err)
	case ctx.Err() != nil:
		w.count(a.name, "vanished")
	case errors.Is(err, client.ErrNotRunning):
		w.count(a.name, "no_manager")
	case errors.Is(err, errRunFailed):
		w.count(a.name, "run_failed")
	case typed != nil && typed.Hint != "" && slices.Contains(expectedCodes, typed.Code):
		w.count(a.name, string(typed.Code))
	default:
		w.failf("client %d: %s got an error that is not on the list: %v (%#v)", w.number, a.name, err, err)
	}
	return err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// exec takes a command that fails for an error.
func (w *worker) exec(ctx context.Context, sandboxID string, command client.Command) (api.Run, error) {
	fills := w.fills.Load()
	run, err := w.client.Exec(ctx, sandboxID, command)
	if run.ID != "" {
		w.expectEntry(api.EventRunStarted, sandboxID, run.ID)
	}
	if err != nil {
		return run, err
	}
	return run, w.judgeRun(run, fills)
}

// judgeRun wants a note on each failure, unless the command itself can have met the full disk.
func (w *worker) judgeRun(run api.Run, fillsBefore int64) error {
	if *run.ExitCode == 0 {
		return nil
	}
	if len(run.Notes) == 0 && fillsBefore%2 == 0 && fillsBefore == w.fills.Load() {
		w.failf("client %d: %q ended with %d (%s), and nothing says why", w.number, run.Command, *run.ExitCode, run.Reason)
	}
	return fmt.Errorf("%w: %d %v", errRunFailed, *run.ExitCode, run.Notes)
}

func script(text string, args ...string) []string {
	return append([]string{"sh", "-c", text, "sh"}, args...)
}
