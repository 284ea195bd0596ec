package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func sandboxPath(name string) string { return "/v1/sandboxes/" + url.PathEscape(name) }

// CreateSandbox makes a sandbox and starts it.
func (c *Client) CreateSandbox(ctx context.Context, request api.CreateSandbox) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, "/v1/sandboxes", request)
}

// Sandboxes lists the sandboxes that the caller can see, oldest first.
func (c *Client) Sandboxes(ctx context.Context) ([]api.Sandbox, error) {
	return call[[]api.Sandbox](ctx, c, http.MethodGet, "/v1/sandboxes", nil)
}

// Sandbox returns one, by name or id.
func (c *Client) Sandbox(ctx context.Context, name string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodGet, sandboxPath(name), nil)
}

// Start starts a sandbox, unless it is running.
func (c *Client) Start(ctx context.Context, name string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/start", nil)
}

// Stop ends a sandbox's processes and keeps its draft.
func (c *Client) Stop(ctx context.Context, name string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/stop", nil)
}

// Remove deletes a sandbox. Without force it refuses a draft with unapplied changes.
func (c *Client) Remove(ctx context.Context, name string, force bool) error {
	return c.do(ctx, http.MethodDelete, sandboxPath(name)+"?force="+strconv.FormatBool(force), nil)
}

// Changes lists how a draft differs from its project, at and beneath paths or
// everywhere. With lines it counts the lines of each change.
func (c *Client) Changes(ctx context.Context, name string, lines bool, paths ...string) (api.Changes, error) {
	return c.ChangesAt(ctx, name, "", lines, paths...)
}

// Diff writes the changes to w, as a patch that `git apply` takes.
func (c *Client) Diff(ctx context.Context, name string, w io.Writer, paths ...string) error {
	return c.DiffAt(ctx, name, "", w, paths...)
}

// Apply writes the changes at and beneath paths, or all of them, to the project.
func (c *Client) Apply(ctx context.Context, name string, paths ...string) (api.ApplyResult, error) {
	return call[api.ApplyResult](ctx, c, http.MethodPost, sandboxPath(name)+"/apply", api.Selection{Paths: api.Texts(paths)})
}

// Discard takes the changes at and beneath paths, or all of them, out of the draft.
func (c *Client) Discard(ctx context.Context, name string, paths ...string) (api.DiscardResult, error) {
	return call[api.DiscardResult](ctx, c, http.MethodPost, sandboxPath(name)+"/discard", api.Selection{Paths: api.Texts(paths)})
}
