package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type unsharing struct {
	Versioned
	Token string `path:"token" doc:"The token's id or name."`
}

func (r router) shareRoutes() {
	const shares = "/v1/sandboxes/{name}/shares"
	handle(r, route{"shareSandbox", "POST " + shares, "Let an agent work in a sandbox that it did not make", 0},
		func(_ context.Context, c auth.Caller, in *changing[api.Share]) (*tagged, error) {
			return tag(r.service.Share(c, in.ref(), in.Body))
		})
	act(r, route{"unshareSandbox", "DELETE " + shares + "/{token}", "End a share", 0},
		func(_ context.Context, c auth.Caller, in *unsharing) error {
			return r.service.Unshare(c, in.ref(), in.Token)
		})
}
