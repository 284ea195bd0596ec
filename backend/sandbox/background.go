package sandbox

import (
	"context"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// spawn runs work in the background, unless the service has closed.
func (s *Service) spawn(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.background.Go(work)
	}
}

// untilClosed returns a context that also ends with the service.
func (s *Service) untilClosed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// warn passes over a machine that is off or away, since the background catches up later.
func (s *Service) warn(doing string, err error) {
	if err != nil && s.ctx.Err() == nil && !api.IsCode(err, api.CodeMachineOff) && !api.IsCode(err, api.CodeMachineUnreachable) {
		s.Log.Warn("failed to "+doing, "error", err)
	}
}

// enterBackground makes [Service.Close] wait for the caller, unless it has begun.
func (s *Service) enterBackground() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return false
	}
	s.background.Add(1)
	return true
}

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
