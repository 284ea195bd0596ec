package client

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Branch brings a draft's commits into its project as a branch.
func (c *Client) Branch(ctx context.Context, name string, request api.CreateBranch) (api.Branch, error) {
	return call[api.Branch](ctx, c, http.MethodPost, sandboxPath(name)+"/branch", request)
}
