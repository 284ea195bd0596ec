package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type promoting struct {
	Versioned
	Body api.Promotion
}

func (r router) promoteRoutes() {
	reply(r, route{"promote", "POST /v1/sandboxes/{name}/promote", "Copy artifacts out of a sandbox, into a folder of the host", 0},
		func(ctx context.Context, c auth.Caller, in *promoting) (api.PromoteResult, error) {
			return r.service.Promote(ctx, c, in.ref(), in.Body)
		})
}
