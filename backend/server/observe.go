package server

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/tracing"
)

// Refusals need no token, so they must not push all else out of the log.
const (
	refusalLinesPerSecond = 10
	refusalLinesAtOnce    = 200
)

var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions}

// problemKey holds an *atomic.Pointer[api.Error] for what the caller was told.
type problemKey struct{}

// fail is [Server.public] for the failure of the request itself.
func (s *Server) fail(ctx context.Context, err error) *api.Error {
	problem := s.public(ctx, err)
	if told, ok := ctx.Value(problemKey{}).(*atomic.Pointer[api.Error]); ok {
		told.Store(problem)
	}
	return problem
}

// observe gives each request its trace id, its span, its count and its line in the log.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r, began, tracer := c.Request(), time.Now(), s.options.Tracer
		if tracer != nil && (isUI(r) || r.URL.Path == "/healthz" || r.URL.Path == metricsPath) {
			tracer = nil
		}
		method := r.Method
		if !slices.Contains(methods, method) {
			method = "_OTHER"
		}
		span, told := tracer.Begin(method, r.Header.Get(api.TraceParentHeader)), new(atomic.Pointer[api.Error])
		c.Response().Header().Set(api.TraceHeader, span.ID())
		c.SetRequest(r.WithContext(tracing.With(context.WithValue(r.Context(), problemKey{}, told), span)))
		// Deferred, since a download that is cut short ends in a panic.
		defer func() {
			status, problem := c.Response().Status, told.Load()
			if problem == nil && status >= http.StatusBadRequest {
				// Huma and the MCP library answer a malformed request by themselves.
				problem = withStatus(status, &api.Error{Code: api.CodeInvalidRequest})
			}
			s.service.NoteAnswer(status)
			s.logRequest(c, method, time.Since(began), problem)
			endSpan(span, c, method, problem)
		}()
		if err := next(c); err != nil {
			c.Error(err)
		}
		return nil
	}
}

// routeOf is as the OpenAPI document spells it, and "" for a request that was refused before it had one.
func routeOf(c echo.Context) string {
	parts := strings.Split(c.Path(), "/")
	for i, part := range parts {
		if name, ok := strings.CutPrefix(part, ":"); ok {
			parts[i] = "{" + name + "}"
		}
	}
	return strings.Join(parts, "/")
}

func endSpan(span *tracing.Span, c echo.Context, method string, problem *api.Error) {
	if !span.Recording() {
		return
	}
	route, caller := routeOf(c), callerOf(c.Request().Context())
	span.Rename(strings.TrimSpace(method + " " + route))
	span.Set("http.request.method", method)
	span.Set("http.route", route)
	span.SetNumber("http.response.status_code", c.Response().Status)
	span.Set("draftbox.caller", caller.ID)
	if problem != nil {
		span.End(problem)
	} else {
		span.End(nil)
	}
}

// logRequest leaves out the query, the body and a refusal's message, any of which may hold a secret.
func (s *Server) logRequest(c echo.Context, method string, took time.Duration, problem *api.Error) {
	ctx, level, message := c.Request().Context(), slog.LevelDebug, "answered a request"
	if problem != nil && problem.Status >= http.StatusInternalServerError {
		level, message = slog.LevelWarn, "failed a request"
	} else if problem != nil {
		level, message = slog.LevelInfo, "refused a request"
	}
	if !s.log.Enabled(ctx, level) || level == slog.LevelInfo && !s.log.Enabled(ctx, slog.LevelDebug) && !s.refusalLines.Allow() {
		return
	}
	attrs := []any{"method", method, "path", tracing.Clean(c.Request().URL.Path), "status", c.Response().Status, "seconds", took.Seconds()}
	if caller := callerOf(ctx); caller.ID != "" {
		attrs = append(attrs, "caller", caller.ID)
	}
	if problem != nil {
		attrs = append(attrs, "code", problem.Code)
	}
	if level == slog.LevelWarn {
		attrs = append(attrs, "error", problem.Detail)
	}
	s.log.Log(ctx, level, message, attrs...)
}
