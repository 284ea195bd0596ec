package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) mirrorRoutes() {
	const one = "/v1/sandboxes/{name}/mirror"
	reply(r, route{"openMirror", "POST " + one, "Keep a host folder the same as a draft, both ways", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Versioned
			Body *api.OpenMirror
		}) (api.Mirror, error) {
			return r.service.OpenMirror(ctx, c, in.ref(), optional[api.OpenMirror]{in.Body}.value())
		})
	reply(r, route{"getMirror", "GET " + one, "Show a draft's mirror, and what is held back from it", 0},
		func(ctx context.Context, c auth.Caller, in *Named) (api.Mirror, error) {
			return r.service.Mirror(ctx, c, in.Name)
		})
	act(r, route{"closeMirror", "DELETE " + one, "Bring in a mirror's last edits, and remove its folder", 0},
		func(ctx context.Context, c auth.Caller, in *Versioned) error {
			return r.service.CloseMirror(ctx, c, in.ref())
		})
}
