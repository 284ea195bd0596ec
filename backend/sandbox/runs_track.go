package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// What is kept of an ending, since a guest is not trusted.
const (
	maxNotes   = 16
	maxDenials = 64
)

const exitFailed = 125

// liveRun is a run in memory. It may have ended.
type liveRun struct {
	ref     wire.RunRef
	target  auth.Target
	started api.Run
	// failed says that the command could not start.
	failed bool
	// owned runs last only as long as their owner, whose presence is counted.
	owned    bool
	presence presence
	// speaker is the attachment whose replies the run hears.
	speaker atomic.Pointer[Attachment]
	// typed is set by each input, and cleared by whoever follows a coding agent.
	typed atomic.Bool
	// held is the command of a run that waits for leave to start.
	held     *judged
	approved approvedCommands
	// metrics and span are nil for a run that an earlier manager started.
	metrics *metrics.Profile
	span    *tracing.Span
	// mu guards blocked.
	mu      sync.Mutex
	blocked []api.Blocked
	// ended is set before done is closed.
	ended    api.Run
	done     chan struct{}
	announce sync.Once
	// storing guards stored, which says that the database has the end.
	storing sync.Mutex
	stored  bool
}

func newLiveRun(sandbox string, target auth.Target, run api.Run) *liveRun {
	l := &liveRun{ref: wire.RunRef{Sandbox: sandbox, Run: run.ID}, target: target, started: run, blocked: run.Blocked, done: make(chan struct{})}
	l.presence.seen()
	if run.State == api.RunEnded {
		l.ended = run
		close(l.done)
	}
	return l
}

// runRecord is a run as the database holds it.
type runRecord struct {
	api.Run
	Owned bool `json:"owned,omitempty"`
}

func liveRunOf(row db.Run) (*liveRun, error) {
	var record runRecord
	err := json.Unmarshal(row.Record, &record)
	record.Attached = record.Attached || record.Owned
	run := newLiveRun(row.SandboxID, auth.Target{Project: row.Project, CreatedBy: row.SandboxBy}, record.Run)
	run.owned = record.Owned
	return run, err
}

func (l *liveRun) event(kind string) api.Event {
	return api.Event{Type: kind, SandboxID: l.ref.Sandbox, Sandbox: l.started.Sandbox, Run: l.ref.Run, By: l.started.StartedBy, As: l.started.StartedAs}
}

func (l *liveRun) now() api.Run {
	select {
	case <-l.done:
		return l.ended
	default:
		l.mu.Lock()
		defer l.mu.Unlock()
		run := l.started
		run.Blocked = slices.Clone(l.blocked)
		return run
	}
}

func (l *liveRun) isLive() bool {
	select {
	case <-l.done:
		return false
	default:
		return true
	}
}

func (l *liveRun) wait(ctx context.Context) (api.Run, error) {
	select {
	case <-l.done:
		return l.ended, nil
	case <-ctx.Done():
		return api.Run{}, ctx.Err()
	}
}

// track records a run's end, whenever the machine can tell it.
func (s *Service) track(run *liveRun) {
	s.mu.Lock()
	s.runs[run.ref.Run], s.runsIn[run.ref.Sandbox] = run, append(s.runsIn[run.ref.Sandbox], run)
	s.mu.Unlock()
	s.spawn(func() {
		ending, err := machine.Await(tracing.With(s.ctx, run.span), s.Machine, run.ref.Sandbox, wire.WaitRun, run.ref)
		if s.ctx.Err() != nil {
			return
		}
		if api.IsCode(err, api.CodeMachineOff) {
			ending = lostEnding(err, s.lostDraft(run.ref.Sandbox))
		} else if err != nil {
			ending = failedEnding(err)
		}
		// Before the end is recorded, so that the next manager makes up for this one's death.
		if ending.Notes = append(s.backNotes(run.ref.Sandbox), ending.Notes...); s.ctx.Err() != nil {
			return
		}
		s.recordEnd(run, ending)
		s.snapshotAfter(run)
	})
}

func failedEnding(err error) wire.Ending {
	note := wire.Error{Code: string(api.CodeInternal), Message: err.Error()}
	if e, ok := errors.AsType[*api.Error](err); ok {
		note.Code, note.Hint = string(e.Code), e.Hint
	}
	return wire.Ending{ExitCode: exitFailed, Reason: wire.Denied, EndedAt: time.Now().UnixNano(), Notes: []wire.Error{note}}
}

func (s *Service) recordEnd(run *liveRun, e wire.Ending) {
	ended := run.now()
	ended.State, ended.EndedAt, ended.ExitCode = api.RunEnded, new(time.Unix(0, max(e.EndedAt, 1)).UTC()), new(e.ExitCode&0xff)
	ended.Reason, ended.Signal, ended.OutputBytes = wire.Exited, e.Signal[:min(len(e.Signal), 16)], max(e.OutputBytes, 0)
	if slices.Contains([]string{wire.Signaled, wire.Timeout, wire.OOM, wire.Disk, wire.Denied}, e.Reason) {
		ended.Reason = e.Reason
	}
	ended.Denied = boundedDenials(e.Denials)
	for _, note := range e.Notes[:min(len(e.Notes), maxNotes)] {
		ended.Notes = append(ended.Notes, machine.Warning(note))
	}
	s.observeEnd(run, ended)
	run.ended = ended
	if s.storeEnd(run) != nil {
		s.insist("record a run's end", func() error { return s.storeEnd(run) })
	}
}

// storeEnd can be repeated. Until it has succeeded, the run is answered for from memory.
func (s *Service) storeEnd(run *liveRun) error {
	run.storing.Lock()
	defer run.storing.Unlock()
	if run.stored {
		return nil
	}
	announce := func() { run.announce.Do(func() { close(run.done) }) }
	err := s.Store.Write(func(tx store.Tx) error {
		// Nobody need wait for the commit: every later query does.
		announce()
		if err := putRun(tx, run.ended); err != nil {
			return err
		}
		return s.events.AddOfRun(tx, run.target, run.event(api.EventRunEnded), &run.ended)
	})
	if announce(); err != nil {
		return err
	}
	run.stored = true
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.runs, run.ref.Run)
	id := run.ref.Sandbox
	if s.runsIn[id] = slices.DeleteFunc(s.runsIn[id], func(other *liveRun) bool { return other == run }); len(s.runsIn[id]) == 0 {
		delete(s.runsIn, id)
	}
	return nil
}

// awaitStored comes before an ended run's row is rewritten, after which no manager would give its end an event.
func (s *Service) awaitStored(id string) error {
	s.mu.Lock()
	run := s.runs[id]
	s.mu.Unlock()
	if run == nil {
		return nil
	}
	return s.storeEnd(run)
}

func boundedDenials(told []wire.Denial) (denials []api.Denial) {
	for _, d := range told[:min(len(told), maxDenials)] {
		denials = append(denials, api.Denial{Name: d.Name[:min(len(d.Name), 64)], Count: d.Count, Probe: d.Probe})
	}
	return denials
}

func putRun(tx store.Tx, ended api.Run) error {
	encoded, err := json.Marshal(ended)
	if err != nil {
		return err
	}
	return tx.UpdateRun(tx.Ctx, db.UpdateRunParams{ID: ended.ID, EndedAt: ended.EndedAt.UnixNano(), Record: encoded})
}

func (s *Service) runsOf(sandbox string) (runs []*liveRun) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range s.runsIn[sandbox] {
		if run.isLive() {
			runs = append(runs, run)
		}
	}
	return runs
}

func (s *Service) hasRuns(sandbox string) bool { return len(s.runsOf(sandbox)) > 0 }

// awaitRuns waits for the endings of a sandbox whose processes have been ended.
func (s *Service) awaitRuns(sandbox string) {
	ctx, cancel := context.WithTimeout(s.ctx, 10*time.Second)
	defer cancel()
	for _, run := range s.runsOf(sandbox) {
		_, _ = run.wait(ctx)
	}
}

func (s *Service) countLiveRuns() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[string]int{}
	for _, run := range s.runs {
		if run.isLive() {
			counts[run.ref.Sandbox]++
		}
	}
	return counts
}

// runIn returns the live run that a guest names, if it is of that sandbox.
func (s *Service) runIn(sandbox, id string) *liveRun {
	if starting, ok := s.starting.Load(id); ok {
		<-starting.(startingRun).settled
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if run := s.runs[id]; run != nil && run.ref.Sandbox == sandbox {
		return run
	}
	return nil
}
