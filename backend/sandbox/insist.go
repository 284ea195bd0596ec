package sandbox

import (
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// insist tries in the background until it succeeds. It is for what must not be
// lost to a full disk or a broken link, and that no caller waits for.
func (s *Service) insist(doing string, try func() error) {
	const firstPause, lastPause = 50 * time.Millisecond, 2 * time.Second
	s.spawn(func() {
		err := try()
		s.warn(doing, err)
		for pause := firstPause; err != nil && s.ticked(time.After(pause)); pause = min(2*pause, lastPause) {
			err = try()
		}
	})
}

// ensureStopped is [Service.stop] for a sandbox in either state.
func (s *Service) ensureStopped(b *box) error {
	r := b.row()
	if r.State == api.Running {
		return s.stop(b)
	}
	// A fault may have come between a start and its record.
	_, err := machine.Call(s.ctx, s.Machine, r.ID, wire.StopSandbox, r.ID)
	return err
}

// undoStart follows a start that may have worked on the machine, and was not recorded.
func (s *Service) undoStart(b *box) {
	s.insist("stop a sandbox whose start was not recorded", func() error {
		b.mu.Lock()
		defer b.mu.Unlock()
		if r := b.row(); r.State != api.Stopped || s.boxByID(r.ID) != b || s.isOff(r) {
			return nil
		}
		return s.ensureStopped(b)
	})
}

// removeWhenReached deletes what a machine that is out of reach may hold of a sandbox that never started.
func (s *Service) removeWhenReached(r record) {
	if m, err := s.machineOf(r); err == nil {
		s.spawn(func() {
			_, err := machine.Await(s.ctx, m, r.ID, wire.RemoveSandbox, r.ID)
			s.warn("clear a sandbox that did not start", err)
		})
	}
}
