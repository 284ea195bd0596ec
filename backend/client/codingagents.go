package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Presets lists the coding agents that can be started.
func (c *Client) Presets(ctx context.Context) ([]api.Preset, error) {
	return call[[]api.Preset](ctx, c, http.MethodGet, "/v1/presets", nil)
}

// StartAgent runs a coding agent in a new sandbox. Without a key it fails with [api.CodeKeyNeeded].
func (c *Client) StartAgent(ctx context.Context, request api.StartAgent) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, "/v1/coding-agents", request)
}

// ResumeAgent runs a sandbox's coding agent again with its history, unless it is running.
func (c *Client) ResumeAgent(ctx context.Context, name string, request api.ResumeAgent) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/agent", request)
}

// Overview returns what a list shows of each sandbox besides its record.
func (c *Client) Overview(ctx context.Context) ([]api.Glance, error) {
	return call[[]api.Glance](ctx, c, http.MethodGet, "/v1/overview", nil)
}
