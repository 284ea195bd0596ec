package sandbox

import (
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// lockLeased is lock, or one of its kind, for one of the caller's leased sandboxes.
func (s *Service) lockLeased(caller auth.Caller, name string, lock func(auth.Caller, auth.Action, Ref) (*box, error)) (*box, error) {
	found, err := s.Lease(caller, name)
	if err != nil {
		return nil, err
	}
	return lock(caller, auth.Work, Ref{Name: found.ID})
}

// saveLease is durable, since a lost change could have the sandbox removed.
func (s *Service) saveLease(b *box, l lease, detail string) error {
	return s.save(b, update{durable: true, event: b.row().eventAbout(api.EventSandboxUpdated, detail), edit: func(r *record) { r.setLease(l) }})
}

func (s *Service) endLeaseIn(b *box, timeout time.Duration) error {
	l := *b.row().Lease
	l.EndsAt, l.Paused = time.Now().UTC().Add(timeout), false
	return s.saveLease(b, l, "set it to end in "+timeout.String())
}

// RenewLease has a running sandbox end after timeout, be that sooner or later than it would have.
func (s *Service) RenewLease(caller auth.Caller, name string, timeout time.Duration) error {
	b, err := s.lockLeased(caller, name, s.lockAsIs)
	if err != nil {
		return err
	}
	defer b.mu.Unlock()
	if r := b.row(); r.State != api.Running {
		return api.Errorf(api.CodeWrongState, "sandbox %s is paused", r.Name).Hintf("Connect to it, which resumes it and takes a timeout.")
	}
	return s.endLeaseIn(b, timeout)
}

// ResumeLease starts a sandbox unless it is running, and has it last for at least timeout.
func (s *Service) ResumeLease(caller auth.Caller, name string, timeout time.Duration) (Leased, error) {
	b, err := s.lockLeased(caller, name, s.lock)
	if err != nil {
		return Leased{}, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if err = r.usable("start"); err == nil && r.State != api.Running {
		err = s.start(b)
	}
	if err == nil && (r.Lease.Paused || time.Until(r.Lease.EndsAt) < timeout) {
		err = s.endLeaseIn(b, timeout)
	}
	return b.row().leased(), err
}

// PauseLease stops a sandbox and keeps it, however long. It reports whether it was running.
func (s *Service) PauseLease(caller auth.Caller, name string) (bool, error) {
	b, err := s.lockLeased(caller, name, s.lockAsIs)
	if err != nil {
		return false, err
	}
	defer b.mu.Unlock()
	running := b.row().State == api.Running
	return running, s.pauseLease(b)
}

func (s *Service) pauseLease(b *box) (err error) {
	r := b.row()
	if l := *r.Lease; !l.Paused {
		l.Paused = true
		err = s.saveLease(b, l, "paused it")
	}
	if err == nil && r.State == api.Running {
		err = s.stop(b)
	}
	return err
}

func (r *record) dueToPause() bool {
	return r.Lease != nil && r.Lease.PauseAtEnd && !r.Lease.Paused && r.leasedTo(r.CreatedBy) && time.Now().After(r.Lease.EndsAt)
}
