//go:build linux

package supervisor

import (
	"context"
	"log/slog"
	"time"

	"github.com/draftbox-dev/draftbox/guest/logfile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// newLog takes every level, since the manager says with each call whether it wants a line.
func newLog(path string) *slog.Logger {
	return slog.New(slog.NewJSONHandler(&logfile.Writer{Path: path}, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// logged gives each call that fails a line in the log.
func (g *guest) logged(h wire.Handlers) wire.Handlers {
	for op, serve := range h {
		h[op] = func(ctx context.Context, request []byte, s *wire.Stream) error {
			began := time.Now()
			err := serve(ctx, request, s)
			g.logCall(ctx, op, time.Since(began), err)
			return err
		}
	}
	return h
}

func (g *guest) logCall(ctx context.Context, op string, took time.Duration, err error) {
	trace, failed := wire.TraceOf(ctx), err != nil && !wire.HungUp(err)
	if !failed && (trace == nil || !trace.Verbose) {
		return
	}
	attrs := []any{"call", op, "seconds", took.Seconds()}
	if trace != nil && trace.ID != "" {
		attrs = append(attrs, "trace_id", trace.ID)
	}
	if !failed {
		g.log.Debug("answered a call", attrs...)
	} else if code := wire.AsError(err).Code; code == wire.CodeFailed {
		g.log.Warn("a call failed", append(attrs, "code", code, "error", err)...)
	} else {
		// Its message may repeat what was asked, and nothing here can mask that.
		g.log.Info("refused a call", append(attrs, "code", code)...)
	}
}
