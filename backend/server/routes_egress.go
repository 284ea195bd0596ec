package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) egressRoutes() {
	reply(r, route{"getNetwork", "GET /v1/sandboxes/{name}/network", "Show what a sandbox can reach, and its connections", 0},
		func(_ context.Context, c auth.Caller, in *Named) (api.Network, error) {
			return r.service.Network(c, in.Name)
		})
}
