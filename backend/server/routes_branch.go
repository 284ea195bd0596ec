package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) branchRoutes() {
	reply(r, route{"branch", "POST /v1/sandboxes/{name}/branch", "Bring a draft's commits into the project as a branch", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Versioned
			Body api.CreateBranch
		}) (api.Branch, error) {
			return r.service.Branch(ctx, c, in.ref(), in.Body)
		})
}
