package tracing

import (
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// flushWithin keeps a collector that hangs from holding up a shutdown.
const flushWithin = 3 * time.Second

// Tracer sends spans to a collector. It is nil where traces are off.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// Open reads OpenTelemetry's variables. They may be meant for other programs,
// so a fault in them is logged, and leaves traces off.
func Open(ctx context.Context, log *slog.Logger) *Tracer {
	to, problem := findCollector()
	if problem != nil {
		log.Warn("traces are off", "error", problem.Detail, "hint", problem.Hint)
	}
	if to == nil {
		return nil
	}
	// The SDK has no other way to tell of a failure.
	seldom := &rate.Sometimes{First: 3, Interval: time.Minute}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		seldom.Do(func() { log.Warn("failed to send traces", "error", err) })
	}))
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", "draftbox"), attribute.String("service.version", api.Version)),
		resource.WithFromEnv())
	if err != nil {
		otel.Handle(err)
	}
	provider := sdk.NewTracerProvider(sdk.WithResource(service), sdk.WithBatcher(otlptrace.NewUnstarted(to)))
	return &Tracer{provider, provider.Tracer("github.com/draftbox-dev/draftbox")}
}

// Close sends the spans that wait.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushWithin)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
