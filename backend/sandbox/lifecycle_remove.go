package sandbox

import (
	"cmp"
	"context"
	"os"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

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
		return api.Errorf(api.CodeUnapplied, "sandbox %s has %s", r.Name, phrase.Count(summary.Changes, "unapplied change")).
			Hintf("See `draftbox diff %[1]s`. Keep them with `draftbox apply %[1]s`, or drop them with `draftbox rm -f %[1]s`.", r.Name)
	case summary.Commits:
		return api.Errorf(api.CodeUnapplied, "sandbox %s has unapplied commits", r.Name).
			Hintf("Keep those at its HEAD with `draftbox apply %[1]s --branch BRANCH`, or drop them with `draftbox rm -f %[1]s`.", r.Name)
	case err == nil:
		return s.refuseOverwritten(r)
	}
	return err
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

// removeWhenReached deletes what a machine that is out of reach may hold of a sandbox that never started.
func (s *Service) removeWhenReached(r record) {
	if m, err := s.machineOf(r); err == nil {
		s.spawn(func() {
			_, err := machine.Await(s.ctx, m, r.ID, wire.RemoveSandbox, r.ID)
			s.warn("clear a sandbox that did not start", err)
		})
	}
}
