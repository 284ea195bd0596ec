package sandbox

import (
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

const (
	tendEvery = time.Second
	// abandonedAfter outlasts the time for which a client tries to reconnect.
	abandonedAfter = 35 * time.Second
	collectEvery   = time.Minute
	pruneEvery     = 10 * time.Minute
)

func (s *Service) startTending(m *machine.Machine, reconciled bool) {
	if m.IsPool() {
		s.spawn(func() { s.tendPool(m) })
	} else {
		s.spawn(func() { s.tendMachine(m, reconciled) })
	}
}

// tendMachine does what falls due on one machine, so that none holds up another.
func (s *Service) tendMachine(m *machine.Machine, reconciled bool) {
	var collected, tried, failed time.Time
	for ticks := time.Tick(tendEvery); s.tickedFor(m, ticks); {
		if !m.Empty() {
			s.stopIfIdle(m)
		} else if time.Since(failed) > retryMemberAfter {
			if err := s.tendEmpty(m); err != nil {
				failed = time.Now()
				s.warn("let an empty member go", err)
			}
		}
		if !m.On() {
			continue
		}
		if !reconciled && time.Since(tried) > 10*time.Second {
			reconciled, tried = s.reconcile(m) == nil, time.Now()
		}
		s.tendBoxes(m)
		if reconciled && time.Since(collected) > collectEvery {
			collected = time.Now()
			s.spawn(func() { s.warn("delete unused layers", s.collectLayers(s.ctx, m, frozen.NewestLife)) })
		}
	}
}

// tend does what falls due with time.
func (s *Service) tend() {
	var pruned time.Time
	for ticks := time.Tick(tendEvery); s.ticked(ticks); {
		s.endAbandoned()
		s.tendSecrets()
		if time.Since(pruned) > pruneEvery {
			pruned = time.Now()
			for _, b := range s.boxes() {
				b.meter.ring.Expire(pruned)
			}
			s.warn("collect images", s.images.Collect())
			s.pruneSoon()
			s.warn("prune idempotency keys", s.Store.PruneReplies(s.ctx, pruned.UnixNano()))
		}
	}
}

// endAbandoned ends the runs whose owner never attached, or left while no manager could see it.
func (s *Service) endAbandoned() {
	s.mu.Lock()
	var abandoned []*liveRun
	for _, run := range s.runs {
		if run.owned && run.presence.abandoned() {
			abandoned = append(abandoned, run)
		}
	}
	s.mu.Unlock()
	for _, run := range slices.DeleteFunc(abandoned, s.outlivesOwner) {
		if run.presence.seen(); s.isAway(run.ref.Sandbox) {
			continue
		}
		s.spawn(func() {
			_, err := s.kill(s.ctx, run)
			s.warn("end a run whose owner is gone", err)
		})
	}
}

func (s *Service) tendBoxes(m *machine.Machine) {
	for _, b := range s.boxesOn(m) {
		if mayFallDue(b.current.Load()) {
			s.warn("tend a sandbox", s.tendBox(b))
		}
	}
}

// mayFallDue is false for a sandbox with which [Service.tendBox] has nothing to do.
func mayFallDue(r *record) bool {
	return r.AfterRun != "" || !r.ExpiresAt.IsZero() || r.Pending != "" || r.State == api.Removing || r.State == api.Creating || r.dueToPause()
}

func (s *Service) tendBox(b *box) error {
	r := b.row()
	abandoned := r.AfterRun != "" && b.owners.abandoned()
	if abandoned && r.FirstRun != "" {
		if run, err := s.findRun(auth.Owner, auth.Look, r.FirstRun); err == nil && run.now().State == api.RunEnded {
			if _, err := s.finish(b, run.now(), nil); err != nil {
				return err
			}
		}
	}
	if !b.mu.TryLock() {
		return nil
	}
	defer b.mu.Unlock()
	r = b.row()
	if s.boxByID(r.ID) == b && r.dueToPause() {
		return s.pauseLease(b)
	}
	expired := !r.ExpiresAt.IsZero() && time.Now().After(r.ExpiresAt)
	halfDone := r.State == api.Removing || r.State == api.Creating
	if s.boxByID(r.ID) == b && expired && !halfDone {
		if kept, err := s.outlivesTTL(b); kept {
			return err
		}
	}
	if s.boxByID(r.ID) == b && (expired || halfDone || abandoned && r.FirstRun == "") {
		return s.remove(b, nil)
	}
	return s.settleIfDue(b)
}
