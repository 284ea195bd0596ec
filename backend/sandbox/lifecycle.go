package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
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

// Remove deletes a sandbox. Without force it refuses a draft with unapplied work.
func (s *Service) Remove(ctx context.Context, caller auth.Caller, ref Ref, force bool) error {
	b, err := s.find(caller, auth.Work, ref.Name)
	if err != nil {
		return err
	}
	if !force || !s.isGone(b.row()) {
		if err := s.wake(caller, b.row()); err != nil && (!force || !s.isGone(b.row())) {
			return err
		}
	}
	givenUp := b.row().giveUpSetup(caller, ref)
	if b, err = s.lockAsIs(caller, auth.Work, ref); givenUp && api.IsCode(err, api.CodeNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	defer b.mu.Unlock()
	if err = cmp.Or(b.row().refuseShared(caller), s.guardOwnersSnapshots(caller, b.row()), s.guardOwnersWork(caller, b)); err == nil && !force {
		err = s.settle(b)
	}
	if err != nil {
		return err
	}
	if r := b.row(); !force && r.State != api.Removing {
		err = s.refuseUnapplied(ctx, b)
		if err == nil && r.State == api.Running {
			// Again once nothing can write, or the last write could be lost.
			if err = s.stop(b); err == nil {
				err = s.refuseUnapplied(ctx, b)
			}
		}
		if err != nil {
			return err
		}
	}
	return s.remove(b, nil)
}

// guardOwnersWork keeps an agent from deleting with its sandbox the owner's mirror, or way back from an apply.
func (s *Service) guardOwnersWork(caller auth.Caller, b *box) error {
	if caller.Role == api.Owner {
		return nil
	}
	r := b.row()
	applies, err := s.Store.CountApplies(s.ctx, r.ID)
	if err != nil || applies == 0 && b.mirror.Load() == nil {
		return err
	}
	return api.Errorf(api.CodeForbidden, "sandbox %s holds the owner's mirror or what undoes an apply, so an agent cannot remove it", r.Name).
		Hintf("Stop it, and leave `draftbox rm %s` to the owner.", r.Name)
}

func (s *Service) refuseUnapplied(ctx context.Context, b *box) error {
	r := b.row()
	if err := r.usable("remove"); err != nil {
		return err
	}
	if err := cmp.Or(s.refuseUnsent(ctx, b), s.refuseNotBack(b)); err != nil {
		return err
	}
	summary, err := s.summarise(ctx, b)
	if err == nil {
		summary, err = s.lessBranches(ctx, b, summary)
	}
	switch {
	case err != nil && ctx.Err() == nil:
		return api.Errorf(api.CodeUnapplied, "cannot tell whether sandbox %s has unapplied changes: %v", r.Name, err).
			Hintf("Remove it regardless with `draftbox rm -f %s`.", r.Name)
	case summary.Changes > 0:
		return api.Errorf(api.CodeUnapplied, "sandbox %s has %s", r.Name, count(summary.Changes, "unapplied change")).
			Hintf("See `draftbox diff %[1]s`. Keep them with `draftbox apply %[1]s`, or drop them with `draftbox rm -f %[1]s`.", r.Name)
	case summary.Commits:
		return api.Errorf(api.CodeUnapplied, "sandbox %s has unapplied commits", r.Name).
			Hintf("Keep those at its HEAD with `draftbox apply %[1]s --branch BRANCH`, or drop them with `draftbox rm -f %[1]s`.", r.Name)
	case err == nil:
		return s.refuseOverwritten(r)
	}
	return err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// remove can be repeated: the row says Removing until the machine has let go.
func (s *Service) remove(b *box, also func(store.Tx) error) error {
	r := b.row()
	// Or a removal that was refused would happen later, unasked.
	_, unreachable := s.Machine.Guest(s.ctx, r.ID)
	if unreachable != nil && r.State != api.Creating && !s.isGone(r) {
		return unreachable
	}
	b.dropQueue("removed")
	b.listing.cancel()
	if r.State == api.Running || r.State == api.Stopped {
		if err := s.save(b, update{also: also, edit: func(r *record) { r.State = api.Removing }}); err != nil {
			return err
		}
	}
	if s.hasRuns(r.ID) && !s.isGone(r) {
		// Their endings must be read before the folder that holds them goes.
		if _, err := machine.Call(s.ctx, s.Machine, r.ID, wire.QuietSandbox, r.ID); err != nil {
			return err
		}
		s.awaitRuns(r.ID)
	}
	if unreachable == nil && r.State != api.Creating {
		// Whoever wanted the sandbox gone has been told of what cannot go back.
		_ = s.lastWriteBack(b)
	}
	// A sandbox that never started gives up its name regardless. Should its
	// folder outlast this manager, that is listed as unknown.
	if unreachable != nil {
		s.removeWhenReached(r)
	} else {
		// A write-back would take writes that are being cleared for deletions.
		b.sending.mu.Lock()
		_, err := machine.Call(s.ctx, s.Machine, r.ID, wire.RemoveSandbox, r.ID)
		if b.sending.mu.Unlock(); err != nil {
			return err
		}
	}
	return s.forget(b, r)
}

// forget deletes all that the manager has of a sandbox, which was as r says before its removal began.
func (s *Service) forget(b *box, r record) error {
	err := s.Store.Write(func(tx store.Tx) error {
		if err := tx.DeleteSandbox(tx.Ctx, r.ID); err != nil || r.State == api.Creating {
			return err
		}
		return s.events.Add(tx, r.target(), b.signed(r.event(api.EventSandboxRemoved)))
	})
	if err != nil {
		return err
	}
	if len(r.SharedWith) > 0 {
		s.lastShares.Store(r.ID, r.SharedWith)
	}
	r.seat.Leave()
	b.network.connections.CutAll(errStopped)
	s.desk.Forget(r.ID)
	s.forwards.Drop(r.ID)
	s.warn("delete a sandbox's mirror", s.removeMirror(b))
	s.warn("delete a sandbox's applied content", os.RemoveAll(s.Home.Blobs(r.ID)))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delist(b)
	return nil
}
