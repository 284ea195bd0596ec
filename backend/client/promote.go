package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Promote copies files and folders of a sandbox into a folder of the host, all of them or none.
func (c *Client) Promote(ctx context.Context, name string, request api.Promotion) (api.PromoteResult, error) {
	return call[api.PromoteResult](ctx, c, http.MethodPost, sandboxPath(name)+"/promote", request)
}
