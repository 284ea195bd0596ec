package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// OpenMirror has a host folder kept the same as a draft, and brings the two in line now.
func (c *Client) OpenMirror(ctx context.Context, name string, request api.OpenMirror) (api.Mirror, error) {
	return call[api.Mirror](ctx, c, http.MethodPost, sandboxPath(name)+"/mirror", request)
}

// Mirror returns a draft's mirror, if it has one.
func (c *Client) Mirror(ctx context.Context, name string) (api.Mirror, error) {
	return call[api.Mirror](ctx, c, http.MethodGet, sandboxPath(name)+"/mirror", nil)
}

// CloseMirror brings in a mirror's last edits, and removes its folder.
func (c *Client) CloseMirror(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, sandboxPath(name)+"/mirror", nil)
}
