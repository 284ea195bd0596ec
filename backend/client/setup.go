package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Setups lists the setup commands that sandboxes wait for, with their output.
func (c *Client) Setups(ctx context.Context) ([]api.Setup, error) {
	return call[[]api.Setup](ctx, c, http.MethodGet, "/v1/setups", nil)
}
