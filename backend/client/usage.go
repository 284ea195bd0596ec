package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Stats measures what a sandbox uses now.
func (c *Client) Stats(ctx context.Context, name string) (api.Stats, error) {
	return call[api.Stats](ctx, c, http.MethodGet, sandboxPath(name)+"/stats", nil)
}

// Processes lists what lives in a sandbox.
func (c *Client) Processes(ctx context.Context, name string) ([]api.Process, error) {
	return call[[]api.Process](ctx, c, http.MethodGet, sandboxPath(name)+"/processes", nil)
}

// SignalProcess sends a signal, such as "TERM", to one process of a sandbox.
func (c *Client) SignalProcess(ctx context.Context, name string, pid int, signal string) error {
	return c.do(ctx, http.MethodPost, fmt.Sprintf("%s/processes/%d/signal", sandboxPath(name), pid), api.Signal{Signal: signal})
}

// Update changes a sandbox's limits at once.
func (c *Client) Update(ctx context.Context, name string, request api.UpdateSandbox) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPatch, sandboxPath(name), request)
}

// AddMounts adds mounts to a sandbox in which nothing runs.
func (c *Client) AddMounts(ctx context.Context, name string, request api.AddMounts) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/mounts", request)
}

// Collect removes old, stopped sandboxes that hold nothing to review.
func (c *Client) Collect(ctx context.Context, request api.Collect) ([]api.Collected, error) {
	return call[[]api.Collected](ctx, c, http.MethodPost, "/v1/gc", request)
}
