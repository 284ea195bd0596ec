package machine

import (
	"context"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/tracing"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const maxSteps = 16

var knownSteps = []string{wire.StepQueue, wire.StepPlan, wire.StepClaim, wire.StepBuild, wire.StepFollow, wire.StepSpawn, wire.StepServe}

// traced is a call to a guest, as its trace has it.
type traced struct {
	span  *tracing.Span
	sent  *wire.Trace
	began time.Time
}

// spanOf returns what a call is part of. Much of a request's work must outlast it, and so lacks its context.
func (m *Machine) spanOf(ctx context.Context, sandbox string) *tracing.Span {
	span := tracing.From(ctx)
	if span == nil && m.hooks.Span != nil {
		return m.hooks.Span(sandbox)
	}
	return span
}

// trace returns the context for a call. With timed, the guest is to report its steps.
func (m *Machine) trace(ctx context.Context, parent *tracing.Span, op string, timed bool) (context.Context, traced) {
	if parent == nil && !m.hooks.Verbose {
		return ctx, traced{}
	}
	t := traced{sent: &wire.Trace{ID: parent.ID(), Verbose: m.hooks.Verbose}}
	if parent.Recording() {
		t.span, t.sent.Timed = parent.Child("call "+op), timed
		t.span.Set("draftbox.machine", m.Name)
		t.began = time.Now()
	}
	return wire.WithTrace(ctx, t.sent), t
}

func (t traced) end(err error) {
	if t.span == nil {
		return
	}
	steps, outside := boundedSteps(t.sent.Steps, time.Since(t.began))
	// The guest's clock is not ours, so the way there and the way back count as equal.
	at := t.began.Add(outside / 2)
	for _, step := range steps {
		t.span.Record("guest "+step.Name, at, step.Took)
		at = at.Add(step.Took)
	}
	t.span.End(err)
}

// boundedSteps fits what a guest said into the time that its call took, and returns what is left of that.
func boundedSteps(told []wire.Step, took time.Duration) (steps []wire.Step, left time.Duration) {
	for _, step := range told[:min(len(told), maxSteps)] {
		if !slices.Contains(knownSteps, step.Name) {
			step.Name = "other"
		}
		step.Took = min(max(step.Took, 0), took)
		steps, took = append(steps, step), took-step.Took
	}
	return steps, took
}
