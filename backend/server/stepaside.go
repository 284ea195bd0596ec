package server

import (
	"context"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const (
	stepAsidePath = "/v1/step-aside"
	// lullWithin is how long a manager that is asked to step aside waits for its work to end.
	lullWithin = 250 * time.Millisecond
	// lastCalls is how long it then refuses the requests that were on their way, which would otherwise get no answer.
	lastCalls = 50 * time.Millisecond
)

// countWork keeps the manager from stepping aside in the middle of a request, and from beginning one afterwards.
func (s *Server) countWork(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if r := c.Request(); r.URL.Path == stepAsidePath || isResumable(r) {
			return next(c)
		}
		s.work.RLock()
		defer s.work.RUnlock()
		if !s.leaving.Load() {
			return next(c)
		}
		c.Response().Header().Set(api.LeavingHeader, "1")
		c.Response().Header().Set(echo.HeaderConnection, "close")
		// The one refusal that every released SDK tries again.
		return api.Errorf(api.CodeOverloaded, "the manager is being replaced").Hintf("Try again. Nothing was done.")
	}
}

// isResumable holds for the streams that go on from an offset.
func isResumable(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodGet && (path == "/v1/events" || strings.HasPrefix(path, "/v1/runs/") && strings.HasSuffix(path, "/stream"))
}

// stepAside ends the manager, and leaves its sandboxes running.
func (s *Server) stepAside(ctx context.Context, caller auth.Caller, force bool) error {
	for deadline := time.Now().Add(lullWithin); ; time.Sleep(10 * time.Millisecond) {
		last := time.Now().After(deadline)
		if err := s.tryStepAside(ctx, caller, force && last); last || !api.IsCode(err, api.CodeWrongState) {
			return err
		}
	}
}

func (s *Server) tryStepAside(ctx context.Context, caller auth.Caller, force bool) error {
	loses := "a request is under way"
	if s.work.TryLock() {
		defer s.work.Unlock()
		loses = ""
	}
	if s.options.Foreground {
		loses = "`draftbox serve` started it"
	}
	if err := s.service.StepAside(ctx, caller, force, loses); err != nil {
		return err
	}
	s.log.InfoContext(ctx, "stepping aside", "version", api.Version, "forced", force)
	s.leaving.Store(true)
	_ = os.Remove(s.service.Home.Socket())
	time.AfterFunc(lastCalls, s.stop)
	return nil
}
