package sandbox

import (
	"context"
	"fmt"
	"os"

	"github.com/draftbox-dev/draftbox/backend/api"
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

// clearOrphans deletes the applied content and the snapshots that a crash left
// without a row. The drafts that only the machine knows must be listed first.
func (s *Service) clearOrphans(known []*box) {
	entries, _ := os.ReadDir(s.Home.Blobs(""))
	for _, entry := range entries {
		if s.boxByID(entry.Name()) == nil {
			s.warn("delete a sandbox's applied content", os.RemoveAll(s.Home.Blobs(entry.Name())))
		}
	}
	for _, b := range known {
		if r := b.row(); r.Frozen != nil && r.usable("") == nil && s.ctx.Err() == nil {
			s.warn("delete old snapshots", s.tidy(b))
		}
	}
}
