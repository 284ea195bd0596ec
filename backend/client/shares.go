package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Share lets an agent work in a sandbox. Token is its token's id or name, or the token itself.
func (c *Client) Share(ctx context.Context, name, token string) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/shares", api.Share{Token: token})
}

// Unshare ends a share.
func (c *Client) Unshare(ctx context.Context, name, token string) error {
	return c.do(ctx, http.MethodDelete, sandboxPath(name)+"/shares/"+url.PathEscape(token), nil)
}
