package sandbox

import (
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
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
