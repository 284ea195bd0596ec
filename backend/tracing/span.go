// Package tracing gives each request a trace id, and where OpenTelemetry is
// configured sends its spans to a collector. Its nil values do nothing.
package tracing

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

// Span is a part of the work that a request causes.
type Span struct {
	id string
	// shared says that the caller or a collector knows the id.
	shared bool
	tracer *Tracer
	// sent is nil unless the span goes to a collector.
	sent trace.Span
}

// Begin starts the span of a request. A traceparent that is not valid is ignored, as its standard says.
func (t *Tracer) Begin(name, traceparent string) *Span {
	ctx := parentOf(traceparent)
	if t != nil {
		_, span := t.tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
		s := &Span{id: span.SpanContext().TraceID().String(), shared: true, tracer: t}
		if span.IsRecording() {
			s.sent = span
		}
		return s
	}
	id := trace.SpanContextFromContext(ctx).TraceID()
	shared := id.IsValid()
	if !shared {
		binary.BigEndian.PutUint64(id[:8], rand.Uint64())
		binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	}
	return &Span{id: id.String(), shared: shared}
}

func parentOf(traceparent string) context.Context {
	if traceparent == "" {
		return context.Background()
	}
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": strings.ToLower(strings.TrimSpace(traceparent))})
}

// ID is that of the span's trace, in 32 hexadecimal digits.
func (s *Span) ID() string {
	if s == nil {
		return ""
	}
	return s.id
}

// SharedID is [Span.ID] if the caller named it or traces are on, and otherwise "".
func (s *Span) SharedID() string {
	if s == nil || !s.shared {
		return ""
	}
	return s.id
}

// Recording reports whether what is said of the span goes anywhere.
func (s *Span) Recording() bool { return s != nil && s.sent != nil }

// Child starts a part of s. Where nothing is recorded, that is s itself.
func (s *Span) Child(name string) *Span { return s.child(name, time.Time{}) }

func (s *Span) child(name string, began time.Time) *Span {
	if !s.Recording() {
		return s
	}
	child := *s
	_, child.sent = s.tracer.tracer.Start(trace.ContextWithSpan(context.Background(), s.sent), name, trace.WithTimestamp(began))
	return &child
}

// Message starts the span of a message that s carries, which may name a parent of its own.
func (s *Span) Message(name, traceparent string) *Span {
	if s != nil && trace.SpanContextFromContext(parentOf(traceparent)).IsValid() {
		return s.tracer.Begin(name, traceparent)
	}
	return s.Child(name)
}

// Record adds a part of s that is over.
func (s *Span) Record(name string, began time.Time, took time.Duration) {
	if s.Recording() {
		s.child(name, began).sent.End(trace.WithTimestamp(began.Add(took)))
	}
}

// Rename is for a span whose name is known late.
func (s *Span) Rename(name string) {
	if s.Recording() {
		s.sent.SetName(name)
	}
}

// Set adds an attribute, as [Clean] leaves it.
func (s *Span) Set(key, value string) {
	if s.Recording() && value != "" {
		s.sent.SetAttributes(attribute.String(key, Clean(value)))
	}
}

// SetNumber adds an attribute.
func (s *Span) SetNumber(key string, value int) {
	if s.Recording() {
		s.sent.SetAttributes(attribute.Int(key, value))
	}
}

// End ends the span. Of an error it keeps only the code, since a message may repeat what was asked.
func (s *Span) End(err error) {
	if !s.Recording() {
		return
	}
	if err != nil {
		code := api.CodeInternal
		if known, ok := errors.AsType[*api.Error](err); ok {
			code = known.Code
		} else if errors.Is(err, context.Canceled) {
			code = api.CodeUnavailable
		}
		s.Set("error.type", string(code))
		s.sent.SetStatus(codes.Error, "")
	}
	s.sent.End()
}

// Clean makes text from a caller or a guest fit for a span or a log: masked, short, and UTF-8.
func Clean(text string) string {
	// A key that the first cut splits lies far past the second.
	text = mask.Text(text[:min(len(text), 16<<10)])
	return strings.ToValidUTF8(text[:min(len(text), 256)], "\uFFFD")
}

type spanKey struct{}

// With returns a context whose work is part of s.
func With(ctx context.Context, s *Span) context.Context {
	if s == nil {
		return ctx
	}
	return context.WithValue(ctx, spanKey{}, s)
}

// From returns nil for work that no request caused.
func From(ctx context.Context) *Span {
	s, _ := ctx.Value(spanKey{}).(*Span)
	return s
}
