package sandbox

import (
	"context"
	"errors"
	"sync"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// writeProject carries out a plan in a folder of the user's, all of it or none,
// and with it saves the update that done returns. It fills in the plan's Staging,
// Begin and Commit, and needs the box's lock and then the folder's turn.
func (s *Service) writeProject(ctx context.Context, b *box, dir string, plan project.Plan, done func(written map[string]project.Written) update) error {
	return s.writeJournalled(ctx, b.row().ID, dir, plan, func(written map[string]project.Written, forget func(store.Tx) error) error {
		u := done(written)
		u.durable, u.also = true, together(u.also, forget)
		return s.save(b, u)
	})
}

// writeJournalled needs only the folder's turn. Its commit must write forget durably.
func (s *Service) writeJournalled(ctx context.Context, sandbox, dir string, plan project.Plan, commit func(written map[string]project.Written, forget func(store.Tx) error) error) error {
	door := s.doorOf(dir)
	door.Lock()
	defer door.Unlock()
	plan.Staging = store.NewID(draft.StagingPrefix)
	// A row without a journal stands for a staging folder, and nothing to roll back.
	row := func(journal []byte) func(store.Tx) error {
		return func(tx store.Tx) error {
			return tx.PutJournal(tx.Ctx, db.PutJournalParams{Staging: plan.Staging, SandboxID: sandbox, Project: dir, Journal: journal})
		}
	}
	if err := s.Store.Write(row([]byte{})); err != nil {
		return err
	}
	plan.Begin = func(journal []byte) error { return s.Store.WriteDurably(row(journal)) }
	plan.Commit = func(written map[string]project.Written) error { return commit(written, row([]byte{})) }
	restored, err := project.Apply(ctx, dir, plan)
	if !errors.Is(err, project.ErrUnfinished) {
		s.warn("forget an apply's journal", s.forgetJournal(s.boxByID(sandbox), dir, plan.Staging, restored))
	}
	return err
}

// doorOf keeps a project from being frozen with half an apply in it.
func (s *Service) doorOf(project string) *sync.RWMutex {
	door, _ := s.doors.LoadOrStore(project, new(sync.RWMutex))
	return door.(*sync.RWMutex)
}

func together(writes ...func(store.Tx) error) func(store.Tx) error {
	return func(tx store.Tx) (err error) {
		for _, write := range writes {
			if write != nil && err == nil {
				err = write(tx)
			}
		}
		return err
	}
}

// forgetJournal also keeps a live base from taking a rollback for a change by the host.
func (s *Service) forgetJournal(b *box, dir, staging string, restored map[string]tree.Entry) error {
	forget := func(tx store.Tx) error { return tx.DeleteJournal(tx.Ctx, staging) }
	if b == nil || len(restored) == 0 || b.row().Frozen != nil || b.row().Project != dir {
		return s.Store.Write(forget)
	}
	base, err := s.base(b.row())
	if err != nil {
		return err
	}
	base.Rewritten(restored)
	return s.Store.Write(together(putBase(b.row().ID, base), forget))
}

// recoverJournals rolls back what a crash cut short in the chosen folders. It fails if that is not yet possible.
func (s *Service) recoverJournals(chosen func(dir string) bool) error {
	rows, err := s.Store.ListJournals(context.Background())
	for _, row := range rows {
		if !chosen(row.Project) {
			continue
		}
		restored, problem := project.Recover(row.Project, row.Staging, row.Journal)
		s.warn("roll back an apply", problem)
		b := s.boxByID(row.SandboxID)
		if errors.Is(problem, project.ErrUnfinished) {
			if len(row.Journal) > 0 {
				err = problem
			}
			continue
		}
		if problem != nil && b != nil {
			s.tell(b.row().target(), b.row().eventAbout(api.EventRolledBack, problem.Error()))
		}
		// A journal that stayed would undo a later apply of the same paths.
		if failed := s.forgetJournal(b, row.Project, row.Staging, restored); failed != nil && len(row.Journal) > 0 {
			err = failed
		}
	}
	return err
}
