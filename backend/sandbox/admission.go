package sandbox

import (
	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// A request waits for its slot after its machine is on, before it takes a
// sandbox's lock, and before it changes anything. So a stop never waits behind
// the queue, and a refusal has nothing to undo. Work gives its slot up before it
// waits for a lock, a setup or a command, and does the rest without one.

func priorityOf(caller auth.Caller, terminal bool) admission.Priority {
	switch {
	case caller.Role != api.Owner:
		return admission.Agent
	case terminal, caller.Request.Interactive, caller.Holder != nil && (caller.Holder.Name == "browser" || caller.Holder.Name == "app"):
		return admission.Interactive
	}
	return admission.Script
}

// admit waits for a slot. That is nil where the manager acts by itself, as a step of what was admitted before.
func (s *Service) admit(caller auth.Caller, terminal bool) (*admission.Slot, error) {
	request := caller.Request
	if request == nil {
		return nil, nil
	}
	waiting := request.Ctx
	if request.Connection != nil {
		waiting = request.Connection
	}
	span := spanOf(caller).Child("queue admission")
	slot, err := s.admission.Take(waiting, priorityOf(caller, terminal), caller.ID)
	span.End(err)
	switch {
	case request.Ctx.Err() != nil:
		// Its token may have ended meanwhile.
		slot.Release()
		return nil, request.Ctx.Err()
	case err != nil && waiting.Err() != nil:
		// A refusal, so that its idempotency key is free for the retry.
		return nil, api.Errorf(api.CodeWrongState, "the caller left before the request's turn").Hintf("Send it again.")
	}
	return slot, err
}

// admitBackground fails only once the service has closed.
func (s *Service) admitBackground(b *box) (*admission.Slot, error) {
	return s.admission.Take(s.ctx, admission.Background, b.current.Load().CreatedBy)
}

// lockToWork is [Service.lock] for costly work. Its slot is released with the lock.
func (s *Service) lockToWork(caller auth.Caller, action auth.Action, ref Ref) (*box, error) {
	return s.lockAdmitted(caller, action, ref, false)
}

func (s *Service) lockAdmitted(caller auth.Caller, action auth.Action, ref Ref, terminal bool) (*box, error) {
	if err := s.wakeFor(caller, action, ref.Name); err != nil {
		return nil, err
	}
	slot, err := s.admit(caller, terminal)
	if err != nil {
		return nil, err
	}
	// Only now, since a share may have ended meanwhile.
	b, err := s.find(caller, action, ref.Name)
	if err != nil {
		slot.Release()
		return nil, err
	}
	b.mu.lockWith(slot)
	if err := s.checkLocked(b, caller, ref); err != nil {
		return nil, err
	}
	return s.settleLocked(b, caller)
}

// readAdmitted is [Service.steadily] with a slot.
func (s *Service) readAdmitted(caller auth.Caller, b *box, read func() error) error {
	slot, err := s.admit(caller, false)
	if err != nil {
		return err
	}
	defer slot.Release()
	if r := b.row(); !r.seenBy(caller) {
		return errNoSandbox(r.Name)
	} else if r.Pending != "" || b.mirror.Load() != nil {
		// It will wait for the box's lock.
		slot.Release()
	}
	return s.steadily(b, read)
}
