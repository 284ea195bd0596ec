package sandbox

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// noteLost is also the guest's code for a run that it finds gone.
const noteLost = "run_lost"

// machineHooks do nothing before loaded is closed.
func (s *Service) machineHooks(loaded <-chan struct{}) machine.Hooks {
	ready := func() bool {
		select {
		case <-loaded:
		case <-s.ctx.Done():
		}
		return s.ctx.Err() == nil
	}
	return machine.Hooks{
		Handlers: s.whenReady(s.guestHandlers(), ready), Span: s.lockedFor, Verbose: s.Log.Enabled(s.ctx, slog.LevelDebug),
		Home: func(id string) string {
			if b := s.boxByID(id); b != nil {
				return b.row().machineName()
			}
			return ""
		},
		Up: func(m *machine.Machine) error {
			if !ready() {
				return errClosing()
			}
			return s.catchUp(m)
		},
		Down: func(m *machine.Machine) {
			if ready() {
				s.forRunning(m, auth.Caller{}, s.stopped)
				s.noteGone(m)
			}
		},
		Joined: func(m *machine.Machine) { s.startTending(m, true) },
		Tell:   func(m *machine.Machine, event string) { s.teller(auth.Caller{}, m)(event) },
	}
}

// teller records events in the name of caller, who is the zero one for the manager itself.
func (s *Service) teller(caller auth.Caller, m *machine.Machine) machine.Teller {
	return func(kind string) {
		s.tell(auth.Target{}, api.Event{Type: kind, Detail: m.Name, By: caller.ID, As: caller.Holder})
	}
}

// forRunning does the same to all running sandboxes of a machine at once, each under its lock.
func (s *Service) forRunning(m *machine.Machine, caller auth.Caller, do func(*box) error) {
	var all sync.WaitGroup
	for _, b := range s.boxesOn(m) {
		all.Go(func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			if b.mu.heldFor(caller.ID, caller.Holder); b.row().State == api.Running {
				s.warn("stop a sandbox", do(b))
			}
		})
	}
	all.Wait()
}

// halt stops a machine's sandboxes before the machine. Without force it refuses while runs are live.
func (s *Service) halt(caller auth.Caller, m *machine.Machine, action string, force bool) machine.Halt {
	return machine.Halt{
		Tell: s.teller(caller, m),
		Check: func(context.Context) error {
			if live := s.withLiveRuns(m); len(live) > 0 && !force {
				return api.Errorf(api.CodeWrongState, "cannot %s machine %s: runs are live in %s", action, m.Name, phrase.SomeOf(live)).Hintf("Wait for them, or end them by adding -f.")
			}
			return nil
		},
		Quiet: func() {
			s.forRunning(m, caller, s.stop)
			for _, b := range s.boxesOn(m) {
				b.awaitOwners()
			}
		},
	}
}

// withLiveRuns names the sandboxes of a machine that have any.
func (s *Service) withLiveRuns(m *machine.Machine) (names []string) {
	for _, b := range s.boxesOn(m) {
		if r := b.current.Load(); s.hasRuns(r.ID) {
			names = append(names, r.Name)
		}
	}
	slices.Sort(names)
	return names
}

// stopIfIdle runs at each tick. Requests, and so transfers, hold the machine themselves.
func (s *Service) stopIfIdle(m *machine.Machine) {
	if s.MachineIdle == 0 || !m.Lit() {
		return
	}
	if len(s.withLiveRuns(m)) > 0 || s.awaitsApproval(m) || m.Idle(s.MachineIdle) && s.hasProcesses(m) {
		m.Hold()()
		return
	}
	if m.Idle(s.MachineIdle) && !slices.ContainsFunc(s.boxesOn(m), (*box).locked) {
		s.warn("stop an idle machine", m.StopIfIdle(s.ctx, s.MachineIdle, s.halt(auth.Caller{}, m, "stop", false)))
	}
}

func (s *Service) awaitsApproval(m *machine.Machine) bool {
	return slices.ContainsFunc(s.desk.List(api.ApprovalWaiting), func(q approval.Question) bool {
		b := s.boxByID(q.SandboxID)
		return b != nil && b.row().machineName() == m.Name
	})
}

// hasProcesses is true also where it cannot tell.
func (s *Service) hasProcesses(m *machine.Machine) bool {
	return slices.ContainsFunc(s.boxesOn(m), func(b *box) bool {
		r := b.row()
		if r.State != api.Running {
			return false
		}
		processes, err := machine.Call(s.ctx, m, r.ID, wire.ListProcesses, r.ID)
		return err != nil || len(processes) > 0
	})
}

// lostEnding ends a run whose machine is off.
func lostEnding(cause error, draftToo bool) wire.Ending {
	const exitKilled = 137
	note := wire.Errorf(noteLost, "the run was lost: %v", cause).Hintf("The draft is kept. Run the command again, which starts the machine.")
	if draftToo {
		note = note.Hintf("The draft is gone with the machine. What you had applied is in your project.")
	}
	return wire.Ending{ExitCode: exitKilled, Reason: wire.Signaled, Signal: "KILL", EndedAt: time.Now().UnixNano(), Notes: []wire.Error{*note}}
}

// uncounted reports whether a run may have left output that its ending does not tell of.
func uncounted(run api.Run) bool {
	return run.OutputBytes == 0 && slices.ContainsFunc(run.Notes, func(note api.Warning) bool { return note.Code == noteLost })
}
