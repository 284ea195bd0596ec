package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Preview tells what a sandbox would be like. It makes nothing, and starts no machine.
func (c *Client) Preview(ctx context.Context, request api.CreateSandbox) (api.Preview, error) {
	return call[api.Preview](ctx, c, http.MethodPost, "/v1/previews", request)
}
