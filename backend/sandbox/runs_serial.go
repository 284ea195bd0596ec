package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/metrics"
)

const maxQueued = 100

// errLifted ends the waiting in a sandbox that is no longer serial.
var errLifted = errors.New("the queue was lifted")

// runQueue holds the commands that wait for their turn in a serial sandbox.
// Whether one runs is asked of the live runs, which outlast a manager.
type runQueue struct {
	mu     sync.Mutex
	places []*queuePlace
}

type queuePlace struct {
	// first is closed once nobody is ahead.
	first chan struct{}
	end   context.CancelCauseFunc
}

// join returns nil if the queue is full.
func (q *runQueue) join(end context.CancelCauseFunc) *queuePlace {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.places) >= maxQueued {
		return nil
	}
	p := &queuePlace{make(chan struct{}), end}
	if q.places = append(q.places, p); len(q.places) == 1 {
		close(p.first)
	}
	return p
}

func (q *runQueue) leave(p *queuePlace) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.places, p)
	if q.places = slices.Delete(q.places, i, i+1); i == 0 && len(q.places) > 0 {
		close(q.places[0].first)
	}
}

func (q *runQueue) length() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.places)
}

// end ends the waiting of all who are there now.
func (q *runQueue) end(why error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, p := range q.places {
		p.end(why)
	}
}

// dropQueue tells those who wait what became of the sandbox.
func (b *box) dropQueue(became string) {
	b.queue.end(api.Errorf(api.CodeWrongState, "sandbox %s was %s while the command waited for its turn", b.row().Name, became).
		Hintf("The command has not run. Send it again if it is still wanted."))
}

// ownersShell neither waits nor holds others up, so that a person can always look in.
func ownersShell(as *api.Holder, shell, tty bool) bool {
	return shell && tty && (as == nil || as.Role == api.Owner)
}

// turnHolder returns a run that the next command must wait for, or nil.
func (s *Service) turnHolder(sandbox string) *liveRun {
	for _, run := range s.runsOf(sandbox) {
		if !ownersShell(run.started.StartedAs, len(run.started.Command) == 0, run.started.TTY) {
			return run
		}
	}
	return nil
}

// lockForRun is [Service.lock], once it is the command's turn. It holds no lock while it waits.
func (s *Service) lockForRun(ctx context.Context, caller auth.Caller, name string, request api.CreateRun) (*box, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return nil, err
	}
	r := b.row()
	// By its id, since the name may pass to another sandbox meanwhile.
	lock := func() (*box, error) { return s.lockAdmitted(caller, auth.Work, Ref{Name: r.ID}, request.TTY) }
	if r.AfterRun != "" && r.FirstRun == "" {
		// It was admitted with the sandbox that was made for it.
		lock = func() (*box, error) { return s.lock(caller, auth.Work, Ref{Name: r.ID}) }
	}
	if !r.Serial || ownersShell(caller.Holder, request.Shell, request.TTY) {
		return lock()
	}
	if _, err := r.runSpec(caller, request); err != nil && r.AfterRun == "" {
		return nil, err
	}
	waiting, end := context.WithCancelCause(ctx)
	defer end(nil)
	if caller.Request != nil && caller.Request.Connection != nil {
		// A refusal, so that its idempotency key is free for the retry.
		left := api.Errorf(api.CodeWrongState, "the caller left before the command's turn").Hintf("Send it again.")
		defer context.AfterFunc(caller.Request.Connection, func() { end(left) })()
	}
	place := b.queue.join(end)
	if place == nil {
		s.metrics.Refused(metrics.SerialQueue)
		return nil, api.Errorf(api.CodeQueueFull, "sandbox %s runs one command at a time, and %d are waiting already", r.Name, maxQueued).
			Hintf("Wait for them, or end the one that runs: `draftbox runs %s` shows it.", r.Name)
	}
	// The next in line needs the box's lock, and by then this run is live.
	defer b.queue.leave(place)
	defer s.observeWait(ctx, metrics.SerialQueue, time.Now())
	if !b.row().Serial {
		end(errLifted)
	}
	for turn := place.first; ; {
		select {
		case <-turn:
		case <-waiting.Done():
		}
		if why := context.Cause(waiting); errors.Is(why, errLifted) {
			return lock()
		} else if why != nil {
			return nil, why
		}
		holder := s.turnHolder(r.ID)
		if holder == nil {
			if _, err := lock(); err != nil && waiting.Err() == nil {
				return nil, err
			} else if err != nil {
				continue
			}
			if holder = s.turnHolder(r.ID); holder == nil && waiting.Err() == nil {
				return b, nil
			}
			b.mu.Unlock()
		}
		if holder != nil {
			turn = holder.done
		}
	}
}
