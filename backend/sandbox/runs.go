package sandbox

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const maxRunsListed = 1000

// startingRun is a run that the machine has not answered for yet.
type startingRun struct {
	sandbox string
	settled chan struct{}
}

// findRun is the one check of rights on a run.
func (s *Service) findRun(caller auth.Caller, action auth.Action, id string) (*liveRun, error) {
	if err := caller.May(action); err != nil {
		return nil, err
	}
	// Its event and its row tell of a run before the machine has it.
	if start, ok := s.starting.Load(id); ok {
		<-start.(startingRun).settled
	}
	s.mu.Lock()
	run := s.runs[id]
	s.mu.Unlock()
	if run == nil {
		row, err := s.Store.GetRun(context.Background(), id)
		if err == nil && row.EndedAt != 0 {
			run, err = liveRunOf(row)
		}
		if err != nil && !store.IsMissing(err) {
			return nil, err
		}
	}
	if run == nil || !s.sees(caller, run.target, run.ref.Sandbox) {
		return nil, api.Errorf(api.CodeNotFound, "there is no run %.80q", id).Hintf("See `draftbox runs NAME`.")
	}
	return run, nil
}

// Run returns a run, with wait once it has ended.
func (s *Service) Run(ctx context.Context, caller auth.Caller, id string, wait bool) (api.Run, error) {
	run, err := s.findRun(caller, auth.Look, id)
	switch {
	case err != nil:
		return api.Run{}, err
	case wait:
		ended, err := run.wait(ctx)
		return shownRun(caller, ended), err
	}
	return shownRun(caller, s.withDenials(ctx, run.ref.Sandbox, run.now())), nil
}

// withDenials adds to a live run the system calls that it has been refused so far.
func (s *Service) withDenials(ctx context.Context, sandboxID string, run api.Run) api.Run {
	if run.State != api.RunRunning {
		return run
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	// An older guest cannot tell, and the run is worth showing without them.
	if told, err := machine.Call(ctx, s.Machine, sandboxID, wire.RunDenials, wire.RunRef{Sandbox: sandboxID, Run: run.ID}); err == nil {
		run.Denied = boundedDenials(told)
	}
	return run
}

// LiveRuns lists the runs of a sandbox that have not ended, newest first.
func (s *Service) LiveRuns(caller auth.Caller, name string) ([]api.Run, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	id := b.row().ID
	// Whoever asks because of a run's event must find that run.
	s.starting.Range(func(_, start any) bool {
		if start := start.(startingRun); start.sandbox == id {
			<-start.settled
		}
		return true
	})
	runs := []api.Run{}
	for _, run := range s.runsOf(id) {
		runs = append(runs, shownRun(caller, run.started))
	}
	slices.SortFunc(runs, func(a, b api.Run) int { return b.StartedAt.Compare(a.StartedAt) })
	return runs, nil
}

// Runs lists a sandbox's last runs, newest first.
func (s *Service) Runs(ctx context.Context, caller auth.Caller, name string) ([]api.Run, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	records, err := s.Store.ListRuns(ctx, db.ListRunsParams{SandboxID: b.row().ID, Limit: maxRunsListed})
	runs := make([]api.Run, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record, &runs[i]); err != nil {
			return nil, err
		}
		runs[i] = shownRun(caller, runs[i])
	}
	return runs, err
}

// Kill ends all that a run started, unless it has ended, and returns it.
func (s *Service) Kill(ctx context.Context, caller auth.Caller, id string) (api.Run, error) {
	run, err := s.findRun(caller, auth.Work, id)
	if err != nil {
		return api.Run{}, err
	}
	ended, err := s.kill(ctx, run)
	return shownRun(caller, ended), err
}

func (s *Service) kill(ctx context.Context, run *liveRun) (api.Run, error) {
	if run.now().State == api.RunRunning {
		if _, err := machine.Call(ctx, s.Machine, run.ref.Sandbox, wire.KillRun, run.ref); err != nil {
			return api.Run{}, err
		}
	}
	return run.wait(ctx)
}

// Signal sends a signal to a run's process group.
func (s *Service) Signal(ctx context.Context, caller auth.Caller, id, signal string) error {
	run, err := s.findRun(caller, auth.Work, id)
	if err != nil {
		return err
	}
	_, err = machine.Call(ctx, s.Machine, run.ref.Sandbox, wire.SignalRun, wire.Signal{RunRef: run.ref, Name: signalName(signal)})
	return run.unlessGone(err)
}

// unlessGone passes over the failure to reach a run that has ended, as its guest would.
func (l *liveRun) unlessGone(err error) error {
	if l.now().State == api.RunEnded && (api.IsCode(err, api.CodeNotFound) || api.IsCode(err, api.CodeMachineOff)) {
		return nil
	}
	return err
}

func signalName(asked string) string {
	return strings.TrimPrefix(strings.ToUpper(asked[:min(len(asked), 16)]), "SIG")
}
