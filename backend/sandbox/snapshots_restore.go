package sandbox

import (
	"cmp"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// settleEvery is how often an unfinished restore is tried again unasked.
const settleEvery = 10 * time.Second

// Restore ends a sandbox's processes, and puts its base, draft and home back
// as they were at a snapshot. One that ran is started again.
func (s *Service) Restore(caller auth.Caller, ref Ref, name string) (result api.RestoreResult, err error) {
	b, err := s.lockToWork(caller, auth.Work, ref)
	if err != nil {
		return result, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err := r.needFrozen("restore"); err != nil {
		return result, err
	}
	target, err := s.findSnapshot(r, name)
	if err != nil {
		return result, err
	}
	result.StoppedRuns = len(s.runsOf(r.ID))
	if err := s.ensureStopped(b); err != nil {
		return result, err
	}
	b.snapshots.restoring = target.ID
	result.Before, err = s.autoSnapshot(b, api.SnapshotRestore)
	if b.snapshots.restoring = ""; err == nil {
		err = s.restore(b, target)
	}
	if r.State == api.Running && b.row().Pending == "" {
		if startErr := s.start(b); err == nil && startErr != nil {
			err = explain(startErr, "sandbox "+r.Name+" was restored, but did not start again")
		}
	}
	return result, err
}

// restore needs a stopped sandbox.
func (s *Service) restore(b *box, target snapshot) error {
	if err := fault.At("restore.begin"); err != nil {
		return err
	}
	if err := s.save(b, update{durable: true, edit: func(r *record) { r.Pending = target.ID }}); err != nil {
		return err
	}
	err := s.restorePending(b)
	// Only a first try can tell that the old state is whole.
	if api.IsCode(err, wire.CodeUntouched) && s.save(b, update{durable: true, edit: func(r *record) { r.Pending = "" }}) == nil {
		return err
	}
	return b.leftUnsettled(err)
}

func (s *Service) restorePending(b *box) error {
	r := b.row()
	target, err := s.findSnapshot(r, r.Pending)
	if err != nil {
		return err
	}
	base, err := s.baseAt(r, target.ID)
	if err = cmp.Or(err, fault.At("restore.pending")); err != nil {
		return err
	}
	if _, err := machine.Call(s.ctx, s.Machine, r.ID, wire.RestoreSnapshot, wire.SnapshotRef{Sandbox: r.ID, Snapshot: target.ID}); err != nil {
		return err
	}
	if err := fault.At("restore.record"); err != nil {
		return err
	}
	b.snapshots.restored = target.ID
	return s.save(b, update{durable: true, event: r.eventAbout(api.EventSnapshotRestored, target.Name), also: putBase(r.ID, base), edit: func(r *record) {
		target.putIn(r)
		r.Pending = ""
	}})
}

// settle finishes the restore that Pending asks for, if any, and leaves the
// sandbox stopped. It needs the box's lock.
func (s *Service) settle(b *box) error {
	r := b.row()
	if r.Pending == "" || r.State != api.Running && r.State != api.Stopped {
		return nil
	}
	err := s.ensureStopped(b)
	if err == nil {
		err = s.restorePending(b)
	}
	return b.leftUnsettled(err)
}

// settleIfDue is [Service.settle] for the background.
func (s *Service) settleIfDue(b *box) error {
	if time.Since(b.snapshots.unsettled) < settleEvery {
		return nil
	}
	return s.settle(b)
}

const unsettledHint = "Each use tries again, and its snapshots are safe. If the disk is full, free some space."

func (b *box) leftUnsettled(err error) error {
	if err == nil {
		return nil
	}
	b.snapshots.unsettled = time.Now()
	return api.Errorf(api.CodeUnavailable, "sandbox %s cannot be used until its restore has finished, which failed: %v", b.row().Name, err).Hintf(unsettledHint)
}

// settled waits out a restore or a sync, and returns the record. It takes the box's lock if need be.
func (s *Service) settled(b *box) (record, error) {
	if r := b.row(); r.Pending == "" {
		return r, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	err := s.settle(b)
	return b.row(), err
}

// steadily is for one who reads a draft without the box's lock. It calls read
// again if a restore or a sync overlapped it, so read must free its last result.
func (s *Service) steadily(b *box, read func() error) error {
	const tries = 3
	s.lockAndTakeEdits(b)
	for range tries {
		r, err := s.settled(b)
		if err != nil {
			return err
		}
		if err = read(); b.row().rewinds == r.rewinds {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := s.settle(b); err != nil {
		return err
	}
	return read()
}
