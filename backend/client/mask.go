package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Mask hides the stored secrets, and keys of known formats, in texts.
func (c *Client) Mask(ctx context.Context, request api.Mask) (api.Masked, error) {
	return call[api.Masked](ctx, c, http.MethodPost, "/v1/mask", request)
}
