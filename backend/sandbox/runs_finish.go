package sandbox

import (
	"errors"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// finish does what follows the run that a sandbox was made for, once, and
// returns the run with its outcome. It leaves any other run as it is.
func (s *Service) finish(b *box, run api.Run, span *tracing.Span) (api.Run, error) {
	if b == nil || b.row().FirstRun != run.ID {
		return run, nil
	}
	if err := s.awaitStored(run.ID); err != nil {
		return run, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.mu.heldFor(run.StartedBy, run.StartedAs)
	b.mu.span.Store(span)
	r := b.row()
	if r.AfterRun == "" || r.State == api.Removing {
		stored, err := s.findRun(auth.Owner, auth.Look, run.ID)
		if err != nil {
			return run, err
		}
		return stored.now(), nil
	}
	run.Outcome = new(api.Outcome)
	if r.AfterRun != api.AfterRemove {
		// What cannot be judged is kept.
		err := s.judge(b, run)
		if run.Outcome.Kept = run.Outcome.Kept || err != nil; err != nil {
			var known bool
			if run.Outcome.Error, known = errors.AsType[*api.Error](err); !known {
				code := api.CodeInternal
				if store.IsFull(err) {
					code = api.CodeDiskFull
				}
				run.Outcome.Error = api.Errorf(code, "%v", err).Hintf("The draft is kept.")
			}
		}
	}
	s.keepIfNotBack(b, run.Outcome)
	also := func(tx store.Tx) error { return putRun(tx, run) }
	if !run.Outcome.Kept {
		if s.isOff(r) {
			// Its removal is left for the machine's next start.
			return run, nil
		}
		return run, s.remove(b, also)
	}
	if b.row().State == api.Running {
		if err := s.stop(b); err != nil {
			return run, err
		}
	}
	b.listing.awaitBriefly(s.ctx)
	return run, s.save(b, update{also: also, edit: func(r *record) { r.AfterRun = "" }})
}

// judge fills in a run's outcome, after applying the draft if that was asked for.
func (s *Service) judge(b *box, run api.Run) (err error) {
	if err := s.settle(b); err != nil {
		return err
	}
	if err := s.refuseUnsent(s.ctx, b); err != nil {
		return err
	}
	r, outcome := b.row(), run.Outcome
	unwritten, err := machine.Call(s.ctx, s.Machine, r.ID, wire.QuietSandbox, r.ID)
	if err == nil && !unwritten {
		outcome.Summary, err = s.summarise(s.ctx, b)
	}
	if err != nil {
		return err
	}
	if r.AfterRun == api.AfterApply && succeeded(run) && outcome.Summary.Changes+outcome.Summary.Held > 0 {
		applied, err := s.apply(s.ctx, b, api.Selection{}, false)
		if err != nil {
			return err
		}
		outcome.Applied, outcome.Summary = &applied, applied.Summary
		outcome.Summary.Changes = 0
	}
	named, err := s.namedSnapshots(r)
	outcome.Kept = r.AfterRun == api.AfterKeep || outcome.Summary.Changes > 0 || outcome.Summary.Commits || named > 0 ||
		outcome.Applied != nil && outcome.Applied.MayHoldDeleted
	return err
}

// succeeded is false for a command that exits 0 on being told to end.
func succeeded(run api.Run) bool {
	return *run.ExitCode == 0 && !slices.ContainsFunc(run.Notes, func(note api.Warning) bool {
		return note.Code == wire.NoteKilled || note.Code == wire.NoteStopped
	})
}
