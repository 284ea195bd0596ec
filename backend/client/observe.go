package client

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Metrics writes the manager's metrics to w, in Prometheus's text format.
func (c *Client) Metrics(ctx context.Context, w io.Writer) error {
	return c.download(ctx, "/metrics", w, api.Errorf(api.CodeUnavailable, "the metrics were cut short").Hintf("Try again."))
}

// Retention tells how long runs, events and samples are kept.
func (c *Client) Retention(ctx context.Context) (api.Retention, error) {
	return call[api.Retention](ctx, c, http.MethodGet, "/v1/retention", nil)
}

// SetRetention changes that. The manager then deletes what is past it.
func (c *Client) SetRetention(ctx context.Context, request api.SetRetention) (api.Retention, error) {
	return call[api.Retention](ctx, c, http.MethodPatch, "/v1/retention", request)
}

// JoinTrace makes the client's requests part of the trace that a W3C traceparent
// names. With what cannot be one, such as "", they are part of none. No request may be under way.
func (c *Client) JoinTrace(traceparent string) {
	c.header.Del(api.TraceParentHeader)
	traceparent = strings.TrimSpace(traceparent)
	if traceparent != "" && len(traceparent) <= 256 && strings.Trim(traceparent, "0123456789abcdefABCDEF-") == "" {
		c.header.Set(api.TraceParentHeader, traceparent)
	}
}
