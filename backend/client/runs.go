package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func runPath(id string) string { return "/v1/runs/" + url.PathEscape(id) }

// CreateRun starts a command in a sandbox.
func (c *Client) CreateRun(ctx context.Context, sandbox string, request api.CreateRun) (api.RunResult, error) {
	return call[api.RunResult](ctx, c, http.MethodPost, sandboxPath(sandbox)+"/runs", request)
}

// Runs lists a sandbox's last 1,000 runs, newest first.
func (c *Client) Runs(ctx context.Context, sandbox string) ([]api.Run, error) {
	return call[[]api.Run](ctx, c, http.MethodGet, sandboxPath(sandbox)+"/runs", nil)
}

// Run returns a run as it is now.
func (c *Client) Run(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodGet, runPath(id), nil)
}

// Wait returns a run once it has ended.
func (c *Client) Wait(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodGet, runPath(id)+"?wait=true", nil)
}

// Output returns the head and the tail of a run's output so far.
func (c *Client) Output(ctx context.Context, id string) (api.Output, error) {
	return call[api.Output](ctx, c, http.MethodGet, runPath(id)+"/output", nil)
}

// RawOutput is [Client.Output] with no key masked. Only the owner gets it.
func (c *Client) RawOutput(ctx context.Context, id string) (api.Output, error) {
	return call[api.Output](ctx, c, http.MethodGet, runPath(id)+"/output?mask=off", nil)
}

// Kill sends TERM and then KILL to all that a run started, and returns the ended run.
func (c *Client) Kill(ctx context.Context, id string) (api.Run, error) {
	return call[api.Run](ctx, c, http.MethodPost, runPath(id)+"/kill", nil)
}

// Signal sends a signal, such as "INT", to a run's process group.
func (c *Client) Signal(ctx context.Context, id, signal string) error {
	return c.do(ctx, http.MethodPost, runPath(id)+"/signal", api.Signal{Signal: signal})
}
