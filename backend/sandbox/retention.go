package sandbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// Between two batches the database and the processors are left to requests.
	pruneBatch = 500
	prunePause = 5 * time.Millisecond
	dropWithin = time.Minute
	// readersGrace is how long after its end a run stays in any case, for whoever waited for it.
	readersGrace = time.Minute
	// runsOutlive is how long a removed sandbox's runs are remembered at most.
	runsOutlive = 24 * time.Hour
)

// pruning is the deletion of what is past its retention.
type pruning struct {
	// mu is held for each pass, and due is set while another waits.
	mu  sync.Mutex
	due atomic.Bool
	// sampleAge is the retention's, as a time.Duration.
	sampleAge atomic.Int64
}

func (s *Service) pruneSoon() {
	if !s.pruning.due.Swap(true) {
		s.spawn(func() { s.warn("delete what is past its retention", s.prune(time.Now())) })
	}
}

func (s *Service) prune(now time.Time) error {
	s.pruning.mu.Lock()
	defer s.pruning.mu.Unlock()
	s.pruning.due.Store(false)
	stored, err := s.Store.GetSetting(s.ctx, retentionSetting)
	chosen := err == nil
	keep, err := decodeRetention(stored, err)
	if err != nil {
		return err
	}
	began, err := s.retentionBegan()
	if err != nil {
		return err
	}
	s.pruning.sampleAge.Store(int64(time.Duration(keep.SampleAgeSeconds) * time.Second))
	age, after := time.Duration(keep.RunAgeSeconds)*time.Second, ""
	err = errors.Join(
		s.inBatches(func() (bool, error) { return s.events.Prune(s.ctx, keep.Events, pruneBatch) }),
		s.inBatches(func() (_ bool, err error) {
			after, err = s.Store.PruneRemovedRuns(s.ctx, after, now.Add(-min(age, runsOutlive)), pruneBatch)
			return after != "", err
		}))
	for _, m := range s.Machine.All() {
		for _, b := range s.boxesOn(m) {
			// An earlier release kept every run, so an upgrade alone deletes none until a whole age has passed.
			if !chosen && b.row().CreatedAt.Before(began) && now.Sub(began) < age {
				continue
			}
			failure := s.pruneRunsOf(b, now, age, keep.Runs)
			// The others would meet the same. An older guest cannot delete output, so its rows wait too.
			if api.IsCode(failure, api.CodeUnsupported) {
				break
			}
			if err = cmp.Or(err, failure); api.IsCode(failure, api.CodeUnavailable) || s.ctx.Err() != nil {
				break
			}
		}
	}
	return err
}

func (s *Service) inBatches(batch func() (more bool, _ error)) error {
	for {
		if more, err := batch(); err != nil || !more {
			return err
		}
		if !s.ticked(time.After(prunePause)) {
			return s.ctx.Err()
		}
	}
}

// pruneRunsOf spares a sandbox's newest run, which tells when it was last used, and those that its row names.
func (s *Service) pruneRunsOf(b *box, now time.Time, age time.Duration, most int) error {
	r := b.row()
	if r.State != api.Running && r.State != api.Stopped || !s.isOn(r) {
		return nil
	}
	old := store.OldRuns{Sandbox: r.ID, Spared: [2]string{r.FirstRun}}
	if r.Agent != nil {
		old.Spared[1] = r.Agent.Run
	}
	for _, rule := range []struct {
		kept int
		age  time.Duration
	}{{1, age}, {most, readersGrace}} {
		oldestKept, err := s.Store.RunStart(s.ctx, r.ID, rule.kept-1)
		if store.IsMissing(err) {
			return nil
		} else if err != nil {
			return err
		}
		// By its start too, since the end is by a guest's clock.
		if old.StartedBefore, old.EndedBefore = now.Add(-rule.age), now.Add(-rule.age); oldestKept.Before(old.StartedBefore) {
			old.StartedBefore = oldestKept
		}
		if err := s.inBatches(func() (bool, error) { return s.dropRuns(old) }); err != nil {
			return err
		}
	}
	return nil
}

// dropRuns deletes the output before the rows, so that no crash leaves output that nothing names.
func (s *Service) dropRuns(old store.OldRuns) (more bool, _ error) {
	ids, err := s.Store.ListOldRuns(s.ctx, old, pruneBatch)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, dropWithin)
	defer cancel()
	_, err = machine.Call(ctx, s.Machine, old.Sandbox, wire.DropRuns, wire.OldRuns{Sandbox: old.Sandbox, Runs: ids})
	if err != nil && !api.IsCode(err, api.CodeNotFound) {
		return false, err
	}
	return len(ids) == pruneBatch, s.Store.DeleteRuns(s.ctx, ids)
}
