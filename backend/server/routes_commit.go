package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) commitRoutes() {
	reply(r, route{"commitImage", "POST /v1/sandboxes/{name}/commit-image", "Make an image of a sandbox's root", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Versioned
			Body api.CommitImage
		}) (api.Image, error) {
			return r.service.CommitImage(ctx, c, in.ref(), in.Body)
		})
}
