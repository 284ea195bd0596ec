package sandbox

import (
	"context"
	"path"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

// spanOf returns nil where the manager acts by itself.
func spanOf(caller auth.Caller) *tracing.Span {
	if caller.Request == nil || caller.Request.Ctx == nil {
		return nil
	}
	return tracing.From(caller.Request.Ctx)
}

// lockedFor returns the span for which a sandbox's lock is held, or nil.
func (s *Service) lockedFor(sandbox string) *tracing.Span {
	if b := s.boxByID(sandbox); b != nil {
		return b.mu.span.Load()
	}
	return nil
}

func describeSandbox(span *tracing.Span, id, name, profile string) {
	span.Set("draftbox.sandbox.id", id)
	span.Set("draftbox.sandbox.name", name)
	span.Set("draftbox.profile", profile)
}

// observeCreate returns the context for the making of a sandbox, and what must follow it.
func (s *Service) observeCreate(ctx context.Context) (_ context.Context, done func(api.Sandbox, error)) {
	began, span := time.Now(), tracing.From(ctx).Child("create")
	return tracing.With(ctx, span), func(made api.Sandbox, err error) {
		if err == nil {
			s.metrics.Of(made.Profile).Created(time.Since(began))
		}
		describeSandbox(span, made.ID, made.Name, made.Profile)
		span.End(err)
	}
}

// observeStart needs the box's lock until done is called.
func (s *Service) observeStart(b *box) (done func(error)) {
	began, parent := time.Now(), b.mu.span.Load()
	span := parent.Child("start")
	b.mu.span.Store(span)
	return func(err error) {
		r := b.current.Load()
		if b.mu.span.Store(parent); err == nil {
			s.metrics.Of(r.Profile).Started(time.Since(began))
		}
		describeSandbox(span, r.ID, r.Name, r.Profile)
		span.End(err)
	}
}

// observeRun comes before a run is tracked, and needs the box's lock until started is called.
func (s *Service) observeRun(b *box, run *liveRun) (started func()) {
	r, parent := b.current.Load(), b.mu.span.Load()
	run.metrics, run.span = s.metrics.Of(r.Profile), parent.Child("run")
	if span := run.span; span.Recording() {
		describeSandbox(span, r.ID, r.Name, r.Profile)
		span.Set("draftbox.run.id", run.ref.Run)
		// No argument, since a secret of no known shape would pass the mask.
		if command := run.started.Command; len(command) > 0 {
			span.Set("process.executable.name", path.Base(tracing.Clean(string(command[0]))))
			span.SetNumber("process.args_count", len(command))
		}
	}
	b.mu.span.Store(run.span)
	return func() { b.mu.span.Store(parent) }
}

// observeEnd comes once for each run, before anybody is told of its end.
func (s *Service) observeEnd(run *liveRun, ended api.Run) {
	took, counted := time.Since(ended.StartedAt), run.metrics
	if counted == nil {
		// An earlier manager started it, so only the guest knows when it ended.
		profile := ""
		if b := s.boxByID(run.ref.Sandbox); b != nil {
			profile = b.row().Profile
		}
		took, counted = min(took, ended.EndedAt.Sub(ended.StartedAt)), s.metrics.Of(profile)
	}
	counted.Ended(ended, took)
	run.span.SetNumber("process.exit.code", *ended.ExitCode)
	run.span.Set("draftbox.run.reason", ended.Reason)
	run.span.End(nil)
}

// observeWait records a wait in a queue that has just ended.
func (s *Service) observeWait(ctx context.Context, queue string, began time.Time) {
	took := time.Since(began)
	s.metrics.Waited(queue, took)
	if span := tracing.From(ctx); span.Recording() {
		span.Record("queue "+queue, began, took)
	}
}
