//go:build linux

package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// maxUnjudged bounds the notes of one run about commands that nobody could judge.
const maxUnjudged = 4

// gating is what the gate keeps about a run.
type gating struct {
	// held is set until the run's command has started.
	held atomic.Bool

	mu       sync.Mutex
	unjudged []wire.Error
}

func (g *gating) note(note *wire.Error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.unjudged) < maxUnjudged && !slices.Contains(g.unjudged, *note) {
		g.unjudged = append(g.unjudged, *note)
	}
}

func (g *gating) notes() []wire.Error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.unjudged)
}

func noteUnjudged(argv []string, err error) *wire.Error {
	if said, ok := errors.AsType[*wire.Error](err); ok {
		return wire.Errorf("command_unjudged", "%.100q was refused, since the manager could not judge it: %s", strings.Join(argv, " "), said.Message).
			Hintf("Run it again. If that fails too, see manager.log in Draftbox's state folder.")
	}
	return wire.Errorf("command_unjudged", "%.100q was refused: it needs a decision, and no manager was running", strings.Join(argv, " ")).
		Hintf("Run it again. Any `draftbox` command starts the manager.")
}

// verdictOf is [ask] for a question that needs nothing but its answer.
func verdictOf[Request any](ctx context.Context, g *guest, op wire.Op[Request, wire.Verdict], request Request, about wire.RunRef) (wire.Verdict, error) {
	verdict, stream, err := ask(ctx, g, op, request, about)
	if err == nil {
		_ = stream.Close()
	}
	return verdict, err
}

// judgeExecs passes on to the manager what the PID 1 of in asks.
func (g *guest) judgeExecs(s *sandbox, in *instance) {
	in.JudgeExecs(func(ctx context.Context, q pid1.Question) wire.Verdict {
		q.RunRef = wire.RunRef{Sandbox: s.id, Run: s.nameOf(in, q.Number)}
		// The manager records what it is asked about.
		q.Argv = in.secrets.values().Args(q.Argv)
		var verdict wire.Verdict
		var note *wire.Error
		var err error
		if q.Unread {
			// Where only watches apply, refusing would refuse every program that such a process starts.
			verdict.Allowed = q.Vetted
			note = wire.Errorf("command_unread", "command rules could not read what a process started").
				Hintf("That process is not dumpable, or kernel.yama.ptrace_scope is above 1.")
		} else if verdict, err = verdictOf(ctx, g, wire.JudgeExec, q.Exec, q.RunRef); err != nil && ctx.Err() == nil {
			note = noteUnjudged(q.Argv, err)
		}
		if note != nil {
			verdict.Message = note.Message
			if r := in.run(q.Run); r != nil {
				r.gating.note(note)
			}
		}
		return verdict
	})
}

// nameOf returns the id of a run by its number, or "".
func (s *sandbox) nameOf(in *instance, number int) string {
	in.mu.Lock()
	id := in.runIDs[number]
	in.mu.Unlock()
	if id == "" {
		// Its start, which holds this lock, may not have named it yet.
		s.mu.Lock()
		defer s.mu.Unlock()
		id = in.runIDs[number]
	}
	return id
}

// release starts a held run's command once the manager allows it, or ends the run.
func (g *guest) release(s *sandbox, r *run, argv []string) {
	ctx, withdraw := context.WithCancel(context.Background())
	go func() {
		<-r.exited
		withdraw()
	}()
	ref := wire.RunRef{Sandbox: s.id, Run: r.id}
	refusal := cause{reason: wire.Denied, exitCode: exitNotExecutable}
	switch verdict, err := verdictOf(ctx, g, wire.JudgeRun, ref, ref); {
	case err != nil:
		refusal.note = noteUnjudged(argv, err)
	case verdict.Allowed:
		// As for any start, so that none falls into a snapshot's pause.
		s.mu.Lock()
		err = r.in.Release(r.number, verdict.Vetted)
		r.gating.held.Store(err != nil)
		s.mu.Unlock()
		if err == nil || errors.Is(err, pid1.ErrGone) {
			return
		}
		refusal = cause{reason: wire.Denied, exitCode: exitFailed, note: wire.AsError(err)}
		if ending, ok := failedStart(err); ok {
			refusal.reason, refusal.exitCode = ending.Reason, ending.ExitCode
		}
	}
	refusal.unstarted = true
	r.kill(refusal)
}

// typed stands in for the terminal of a held run, which has no process to interrupt.
func (r *run) typed(keys []byte) {
	const ctrlC = 3
	if r.tty && r.gating.held.Load() && slices.Contains(keys, ctrlC) {
		_ = r.in.Signal(r.number, unix.SIGINT)
	}
}

// holding reports whether a command may yet start without a new run.
func (in *instance) holding() bool {
	return slices.ContainsFunc(in.liveRuns(), func(r *run) bool { return r.gating.held.Load() })
}
