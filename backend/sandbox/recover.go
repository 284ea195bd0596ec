package sandbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// load reads the database, and picks up what needs no machine.
func (s *Service) load(ctx context.Context) error {
	rows, err := s.Store.ListSandboxes(ctx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		r, err := recordOf(row)
		if err != nil {
			return fmt.Errorf("read sandbox %s from the database: %w", row.Name, err)
		}
		if r.RunsSetup {
			// Nobody waits for it any more.
			r.State = api.Removing
		}
		if m, err := s.machineOf(r); err == nil {
			r.seat = m.Keep(r.Need)
		}
		s.mu.Lock()
		b := s.enlist(r)
		s.mu.Unlock()
		if r.Staging != "" && project.ClearStaging(r.Project, r.Staging) == nil {
			s.warn("record a cleared apply", s.save(b, update{edit: func(r *record) { r.Staging = "" }}))
		}
	}
	if err := s.openDesk(ctx); err != nil {
		return err
	}
	s.warn("roll back what a crash cut short", s.recoverJournals(func(string) bool { return true }))
	for _, b := range s.boxes() {
		s.resumeMirror(b)
		if listed, err := s.Store.HasBase(ctx, b.row().ID); err == nil && listed == 0 {
			s.listBase(b)
		}
	}
	runs, err := s.Store.ListLiveRuns(ctx)
	for _, row := range runs {
		run, err := liveRunOf(row)
		if err != nil {
			return fmt.Errorf("read %s from the database: %w", row.ID, err)
		}
		s.track(run)
	}
	s.recoverAgents()
	return err
}

// catchUp does what fell due while a machine was out of reach. What expired must not be listed or used.
func (s *Service) catchUp(m *machine.Machine) error {
	if err := s.reconcile(m); err != nil {
		return err
	}
	s.tendBoxes(m)
	if m.Managed() {
		s.warn("record whether a machine has unknown drafts", s.noteAllKnown(m))
	}
	return nil
}

// maxUnknown keeps a remote guest from using up the room for sandboxes.
const maxUnknown = maxSandboxes / 10

// reconcile brings the rows of a machine in line with it. What it says of other sandboxes is ignored.
func (s *Service) reconcile(m *machine.Machine) error {
	known, starts, room := s.boxesOn(m), map[*box]int64{}, maxUnknown
	for _, b := range known {
		if m.Managed() {
			starts[b] = b.starts.Load()
		}
		if b.row().State == api.Unknown {
			room--
		}
	}
	held, err := m.Held(s.ctx)
	if err != nil {
		return err
	}
	s.noteCutOff(m, held)
	running := map[string]bool{}
	for _, h := range held {
		running[h.ID] = h.Running
		if (room > 0 || !m.Remote()) && s.listUnknown(m, h) {
			room--
		}
	}
	for _, b := range known {
		if b.row().awaitsSetup() {
			// Its maker starts it or clears it.
			continue
		}
		b.mu.Lock()
		switch r := b.row(); {
		case b.starts.Load() > starts[b] || s.boxByID(r.ID) != b:
			// This manager has dealt with it since.
		case r.State == api.Creating || r.State == api.Removing:
			err = s.remove(b, nil)
		case r.State == api.Running && running[r.ID]:
			s.watch(b)
		case r.State == api.Running:
			if err = s.stopped(b); err != nil {
				// The watch tries again.
				s.watch(b)
			}
		case r.State == api.Stopped && running[r.ID]:
			err = s.started(b, nil)
		}
		b.mu.Unlock()
		s.warn("recover a sandbox", err)
		s.writeBackSoon(b)
	}
	s.spawn(func() { s.clearOrphans(known) })
	return nil
}

// listUnknown lists a draft that the database does not know. It is never deleted unasked.
func (s *Service) listUnknown(m *machine.Machine, h wire.Held) (listed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Neither its id nor its name may lead away from another sandbox.
	if s.byID[h.ID] != nil || s.byName[h.ID] != nil || !validName.MatchString(h.ID) {
		return false
	}
	r := record{ID: h.ID, Name: h.Name, Project: h.Project, State: api.Unknown, Version: 1, CreatedBy: auth.Owner.ID}
	r.Machine, r.seat = placed(m), m.Keep(machine.Need{})
	if r.Name == "" || checkName(r.Name) != nil || s.byName[r.Name] != nil || s.byID[r.Name] != nil {
		r.Name = r.ID
	}
	s.enlist(r)
	return true
}

const (
	tendEvery = time.Second
	// abandonedAfter outlasts the time for which a client tries to reconnect.
	abandonedAfter = 35 * time.Second
	collectEvery   = time.Minute
	pruneEvery     = 10 * time.Minute
)

// ticked returns false once the service has closed.
func (s *Service) ticked(ticks <-chan time.Time) bool {
	select {
	case <-s.ctx.Done():
		return false
	case <-ticks:
		return true
	}
}

// tickedFor also returns false once a machine has been removed.
func (s *Service) tickedFor(m *machine.Machine, ticks <-chan time.Time) bool {
	select {
	case <-s.ctx.Done():
	case <-m.Removed():
	case <-ticks:
		return true
	}
	return false
}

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
