package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// SigningIn is the preset that a sign-in is for.
type SigningIn struct {
	Name string `path:"name" doc:"The preset's name."`
}

func (r router) subscriptionRoutes() {
	reply(r, route{"startPresetSignIn", "POST /v1/presets/{name}/sign-in", "Begin a sign-in to a coding agent's subscription", 0},
		func(ctx context.Context, c auth.Caller, in *SigningIn) (api.PresetSignIn, error) {
			return r.service.StartPresetSignIn(ctx, c, in.Name)
		})
	reply(r, route{"finishPresetSignIn", "POST /v1/presets/{name}/sign-in/finish", "Complete a sign-in with a code, or wait for the browser", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			SigningIn
			Body *api.FinishSignIn
		},
		) (api.Secret, error) {
			return r.service.FinishPresetSignIn(ctx, c, in.Name, optional[api.FinishSignIn]{in.Body}.value())
		})
}
