package sandbox

import (
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

// boxLock is a box's lock. It knows for whom it is held, so that events can tell who acted.
type boxLock struct {
	sync.Mutex
	by string
	as *api.Holder
	// slot is that of the work which holds the lock, if it has one.
	slot atomic.Pointer[admission.Slot]
	// span is that of the same work, and the calls to its machine are part of it.
	span atomic.Pointer[tracing.Span]
}

// lockWith keeps the slot with the lock, unless it has to wait for that.
func (l *boxLock) lockWith(slot *admission.Slot) {
	if l.TryLock() {
		l.slot.Store(slot)
		return
	}
	slot.Release()
	l.Lock()
}

// releaseSlot comes before a wait that costs no work.
func (l *boxLock) releaseSlot() { l.slot.Swap(nil).Release() }

// heldFor lasts until the lock is released. With "" the manager acts by itself.
func (l *boxLock) heldFor(by string, as *api.Holder) { l.by, l.as = by, as }

// Unlock releases the lock, and its slot.
func (l *boxLock) Unlock() {
	l.heldFor("", nil)
	l.releaseSlot()
	l.span.Store(nil)
	l.Mutex.Unlock()
}

// signed says who caused an event, unless it does. It needs the box's lock.
func (b *box) signed(e api.Event) api.Event {
	switch r := b.row(); {
	case e.By != "":
	case e.Type == api.EventSandboxCreated:
		e.By, e.As = r.CreatedBy, r.CreatedAs
	default:
		e.By, e.As = b.mu.by, b.mu.as
	}
	return e
}

// lock is find with the box's lock, which the caller releases. It first starts the
// machine, finishes a restore that was cut short, and brings in a mirror's edits.
func (s *Service) lock(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	if err := s.wakeFor(caller, action, ref.Name); err != nil {
		return nil, err
	}
	return s.lockAsleep(caller, action, ref)
}

// lockAsleep is lock for what is worth no machine's start.
func (s *Service) lockAsleep(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	b, err := s.lockAsIs(caller, action, ref)
	if err != nil {
		return nil, err
	}
	return s.settleLocked(b, caller)
}

// settleLocked releases the box's lock if it fails.
func (s *Service) settleLocked(b *box, caller auth.Caller) (*box, error) {
	// What was left unfinished is not the caller's doing.
	b.mu.heldFor("", nil)
	if err := s.settle(b); err != nil {
		b.mu.Unlock()
		return nil, err
	}
	s.takeEdits(b)
	b.mu.heldFor(caller.ID, caller.Holder)
	return b, nil
}

func (s *Service) lockAsIs(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	b, err := s.find(caller, action, ref.Name)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	if err := s.checkLocked(b, caller, ref); err != nil {
		return nil, err
	}
	return b, nil
}

// checkLocked releases the box's lock unless that is still the sandbox which ref means.
func (s *Service) checkLocked(b *box, caller auth.Caller, ref Ref) (err error) {
	switch r := b.row(); {
	case s.boxByID(r.ID) != b:
		err = errNoSandbox(ref.Name)
	case ref.Version != 0 && ref.Version != r.Version:
		err = api.Errorf(api.CodeVersionMismatch, "sandbox %s is at version %d, which is not the one asked for", r.Name, r.Version).
			Hintf("Fetch it again, and send its ETag as If-Match.")
	default:
		b.mu.heldFor(caller.ID, caller.Holder)
		b.mu.span.Store(spanOf(caller))
		return nil
	}
	b.mu.Unlock()
	return err
}

func (b *box) locked() bool {
	free := b.mu.TryLock()
	if free {
		b.mu.Unlock()
	}
	return !free
}
