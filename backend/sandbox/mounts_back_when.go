package sandbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// backNotes writes back after a run, and returns what its result must say of that.
func (s *Service) backNotes(id string) (notes []wire.Error) {
	b := s.boxByID(id)
	if b == nil {
		return nil
	}
	for _, back := range s.writeBack(b) {
		if !back.whole() {
			message, hint := back.problem(b.row())
			notes = append(notes, wire.Error{Code: api.NoteNotBack, Message: message, Hint: hint})
		}
		if back.done != nil && len(back.done.Undeleted) > 0 {
			notes = append(notes, *wire.Errorf(noteUndeleted, "the host keeps %s of the mount %s, which it changed meanwhile", phrase.SomeOf(back.done.Undeleted), back.base.Guest).
				Hintf("The next run sees the host's version."))
		}
	}
	return notes[:min(len(notes), maxNotes/2)]
}

// refuseNotBack writes back, and fails if the sandbox still has the only copy of a write.
func (s *Service) refuseNotBack(b *box) error {
	for _, back := range s.writeBack(b) {
		if !back.whole() {
			return back.refusal(b.row())
		}
	}
	return nil
}

// lastWriteBack ends the processes of a sandbox that is to go, so that no write comes after it.
func (s *Service) lastWriteBack(b *box) error {
	r := b.row()
	if !r.writesBack() {
		return nil
	}
	_, err := machine.Call(s.ctx, s.Machine, r.ID, wire.QuietSandbox, r.ID)
	return cmp.Or(err, s.refuseNotBack(b))
}

// keepIfNotBack keeps a sandbox that was made for one run, even with --rm, while the host lacks some of its writes.
func (s *Service) keepIfNotBack(b *box, outcome *api.Outcome) {
	if !outcome.Kept && s.lastWriteBack(b) != nil {
		name := b.row().Name
		outcome.Kept, outcome.Error = true, api.Errorf(api.CodeUnapplied, "sandbox %s holds writes to a mount that the host lacks", name).
			Hintf("`draftbox rm %[1]s` tries again and names them, and `draftbox rm -f %[1]s` drops them.", name)
	}
}

// writeBackSoon follows a write from outside, or a time in which the machine could not be reached.
func (s *Service) writeBackSoon(b *box) {
	if !b.row().writesBack() || b.sending.due.Swap(true) {
		return
	}
	s.spawn(func() {
		select {
		case <-time.After(backDelay):
			b.sending.due.Store(false)
			s.writeBack(b)
		case <-s.ctx.Done():
		}
	})
}

func isNotBack(w api.Warning) bool { return w.Code == api.NoteNotBack }

// writeBackStopped writes back a sandbox that has no processes, and warns of what stays. It needs the box's lock.
func (s *Service) writeBackStopped(b *box) error {
	r := b.row()
	warnings := slices.DeleteFunc(slices.Clone(r.Warnings), isNotBack)
	for _, back := range s.writeBack(b) {
		if !back.whole() {
			message, hint := back.problem(r)
			warnings = append(warnings, api.Warning{Code: api.NoteNotBack, Message: message, Hint: hint})
		}
	}
	if slices.Equal(warnings, r.Warnings) {
		return nil
	}
	return s.save(b, update{edit: func(r *record) { r.Warnings = warnings }})
}

// outlivesTTL stops an expired sandbox, and reports whether it has the only copy of a write
// that on the local machine would be the host's already. It needs the box's lock.
func (s *Service) outlivesTTL(b *box) (bool, error) {
	var err error
	switch r := b.row(); {
	case !r.writesBack():
		return false, nil
	case r.State == api.Running:
		err = s.stop(b)
	case !slices.ContainsFunc(r.Warnings, isNotBack):
		err = s.writeBackStopped(b)
	}
	return err != nil || slices.ContainsFunc(b.row().Warnings, isNotBack), err
}
