package wire

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// The steps of a call that a guest times.
const (
	// StepQueue is the wait for the sandbox's lock, and for a start's turn.
	StepQueue = "queue"
	// StepPlan finds the image and the layers.
	StepPlan = "plan"
	// StepClaim looks for a spare, and waits for one that is still starting.
	StepClaim = "claim"
	// StepBuild mounts the root, and starts bwrap and PID 1.
	StepBuild = "build"
	// StepFollow shows a live base the host's edits.
	StepFollow = "follow"
	// StepSpawn has PID 1 start the command.
	StepSpawn = "spawn"
	// StepServe is the rest, and all of most calls.
	StepServe = "serve"
)

// maxStepsSize is far more than any call's steps take.
const maxStepsSize = 4 << 10

// Step is a part of a call, which began when the one before it ended.
type Step struct {
	Name string
	Took time.Duration
}

// Trace goes with one call of the manager's. An older guest ignores it.
type Trace struct {
	// ID is for the guest's log.
	ID string `cbor:",omitempty"`
	// Verbose asks for a line in that log even if all goes well.
	Verbose bool `cbor:",omitempty"`
	// Timed asks for a Timing frame before the reply to [Op.Call], which fills Steps.
	Timed bool   `cbor:",omitempty"`
	Steps []Step `cbor:"-"`

	marked time.Time
}

// Two keys keep a guest from passing a trace on in its own calls.
type (
	sentKey     struct{}
	receivedKey struct{}
)

// WithTrace returns the context for one call.
func WithTrace(ctx context.Context, t *Trace) context.Context {
	return context.WithValue(ctx, sentKey{}, t)
}

func traceToSend(ctx context.Context) *Trace {
	t, _ := ctx.Value(sentKey{}).(*Trace)
	return t
}

// TraceOf returns the trace of the call that is being answered, or nil.
func TraceOf(ctx context.Context) *Trace {
	t, _ := ctx.Value(receivedKey{}).(*Trace)
	return t
}

// received returns the context in which t's call is answered.
func (t *Trace) received(ctx context.Context) context.Context {
	t.marked = time.Now()
	return context.WithValue(ctx, receivedKey{}, t)
}

func (t *Trace) timed() bool { return t != nil && t.Timed }

// Mark ends a step. Only the goroutine that answers the call may use it, and t may be nil.
func (t *Trace) Mark(step string) {
	if t.timed() {
		now := time.Now()
		t.Steps, t.marked = append(t.Steps, Step{step, now.Sub(t.marked)}), now
	}
}

func (t *Trace) sendSteps(s *Stream) {
	if t.timed() {
		t.Mark(StepServe)
		// The reply meets the same failure.
		_ = s.sendValue(Timing, t.Steps)
	}
}

// receiveReply is [Stream.ReceiveMessage] after the steps, if any come. No fault in those fails the call.
func (t *Trace) receiveReply(s *Stream, reply any) error {
	f, err := s.Receive()
	if err == nil && f.Kind == Timing && t.timed() {
		if len(f.Payload) > maxStepsSize || Unmarshal(f.Payload, &t.Steps) != nil {
			t.Steps = nil
		}
		f, err = s.Receive()
	}
	if err != nil {
		return err
	}
	return f.message(reply)
}

// HungUp reports whether a call failed only because its caller left.
func HungUp(err error) bool {
	for _, cause := range []error{context.Canceled, io.EOF, yamux.ErrStreamClosed, yamux.ErrConnectionReset, yamux.ErrSessionShutdown} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}
