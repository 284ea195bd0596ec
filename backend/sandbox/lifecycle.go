package sandbox

import (
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Start starts a sandbox, unless it is running.
func (s *Service) Start(caller auth.Caller, ref Ref) (api.Sandbox, error) {
	return s.reach(caller, ref, api.Running, "start", s.start)
}

// Stop ends a sandbox's processes, unless it is stopped, and keeps its draft.
func (s *Service) Stop(caller auth.Caller, ref Ref) (api.Sandbox, error) {
	return s.reach(caller, ref, api.Stopped, "stop", s.stop)
}

func (s *Service) reach(caller auth.Caller, ref Ref, state api.State, action string, change func(*box) error) (api.Sandbox, error) {
	lock := s.lock
	switch b, err := s.find(caller, auth.Work, ref.Name); {
	case err != nil:
	case state == api.Stopped && b.row().State == state:
		lock = s.lockAsleep
	case state == api.Running && b.row().State != state:
		lock = s.lockToWork
	}
	b, err := lock(caller, auth.Work, ref)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer b.mu.Unlock()
	if err = b.row().usable(action); err == nil && b.row().State != state {
		err = change(b)
	}
	return b.row().api(), err
}

func (s *Service) start(b *box) error {
	r := b.row()
	view, err := s.view(r)
	if err != nil {
		return err
	}
	return s.startWith(b, view)
}

func (s *Service) startWith(b *box, view draft.View) error {
	if err := s.refuseIfClosing(); err != nil {
		return err
	}
	r := b.row()
	spec, err := s.spec(r, view)
	if err != nil {
		return err
	}
	spec.Next, b.next = b.next, nil
	done := s.observeStart(b)
	notes, err := s.startOnMachine(b, r, spec)
	done(err)
	if api.IsCode(err, api.CodeUnavailable) {
		s.undoStart(b)
	}
	if err != nil {
		return err
	}
	defer s.networkStarted(b, spec.Network)
	return s.started(b, notes)
}

// started records that a sandbox runs, and watches for its end.
func (s *Service) started(b *box, notes []wire.Error) error {
	r := b.row()
	kind := api.EventSandboxStarted
	if r.State == api.Creating {
		kind = api.EventSandboxCreated
	}
	err := s.save(b, update{event: r.event(kind), edit: func(r *record) {
		r.beginLease()
		r.State = api.Running
		// From here on each run's result tells of it.
		r.Warnings = slices.DeleteFunc(slices.Clone(r.Warnings), isNotBack)
		for _, note := range notes[:min(len(notes), maxNotes)] {
			if warning := machine.Warning(note); !slices.Contains(r.Warnings, warning) {
				r.Warnings = append(slices.Clip(r.Warnings), warning)
			}
		}
	}})
	if err == nil {
		s.watch(b)
	} else {
		s.undoStart(b)
	}
	return err
}

// watch notices a sandbox that stops by itself. It needs the box's lock.
func (s *Service) watch(b *box) {
	start, id := b.starts.Add(1), b.row().ID
	s.insist("record a stop", func() error {
		if _, err := machine.Await(s.ctx, s.Machine, id, wire.WaitSandbox, id); err != nil {
			return nil //nolint:nilerr // The machine is off, or the sandbox is gone.
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.starts.Load() != start || b.row().State != api.Running {
			return nil
		}
		s.warn("record what was not written back", s.writeBackStopped(b))
		return s.stopped(b)
	})
}

func (s *Service) stop(b *box) error {
	// First, or the end of the run would give the next its turn.
	b.dropQueue("stopped")
	id := b.row().ID
	if _, err := machine.Call(s.ctx, s.Machine, id, wire.StopSandbox, id); err != nil && !s.isOff(b.row()) {
		return err
	}
	s.awaitRuns(id)
	s.warn("record what was not written back", s.writeBackStopped(b))
	return s.stopped(b)
}

func (s *Service) stopped(b *box) error {
	b.dropQueue("stopped")
	b.network.connections.CutAll(errStopped)
	return s.save(b, update{event: b.row().event(api.EventSandboxStopped), edit: func(r *record) { r.State = api.Stopped }})
}

// ensureStopped is [Service.stop] for a sandbox in either state.
func (s *Service) ensureStopped(b *box) error {
	r := b.row()
	if r.State == api.Running {
		return s.stop(b)
	}
	// A fault may have come between a start and its record.
	_, err := machine.Call(s.ctx, s.Machine, r.ID, wire.StopSandbox, r.ID)
	return err
}

// undoStart follows a start that may have worked on the machine, and was not recorded.
func (s *Service) undoStart(b *box) {
	s.insist("stop a sandbox whose start was not recorded", func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		if r := b.row(); r.State != api.Stopped || s.boxByID(r.ID) != b || s.isOff(r) {
			return nil
		}
		return s.ensureStopped(b)
	})
}

// whileRunning starts a stopped sandbox for the length of some work. It needs the box's lock.
func (s *Service) whileRunning(b *box, work func() error) error {
	if b.row().State != api.Running {
		if err := s.start(b); err != nil {
			return err
		}
		defer func() { s.warn("stop a sandbox", s.stop(b)) }()
	}
	return work()
}
