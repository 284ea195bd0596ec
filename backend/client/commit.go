package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// CommitImage makes an image of a sandbox's, with its writes to the root as one more layer.
func (c *Client) CommitImage(ctx context.Context, sandbox string, request api.CommitImage) (api.Image, error) {
	return call[api.Image](ctx, c, http.MethodPost, sandboxPath(sandbox)+"/commit-image", request)
}
