package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Network returns what a sandbox can reach, and its connections.
func (c *Client) Network(ctx context.Context, name string) (api.Network, error) {
	return call[api.Network](ctx, c, http.MethodGet, sandboxPath(name)+"/network", nil)
}
