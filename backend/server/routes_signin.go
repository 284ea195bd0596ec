package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const (
	signInsPath = "/v1/signins"
	redeemPath  = signInsPath + "/redeem"
)

func (r router) signInRoutes() {
	reply(r, route{"createSignIn", "POST " + signInsPath, "Make a link that signs one browser in, within ten minutes", http.StatusCreated},
		func(_ context.Context, c auth.Caller, _ *nothing) (api.SignIn, error) {
			in, err := r.service.CreateSignIn(c)
			in.URL = r.Endpoint() + "/#signin=" + in.Code
			return in, err
		})
	reply(r, route{"redeemSignIn", "POST " + redeemPath, "Trade a sign-in's code for an owner's token of 12 hours. It needs no token.", http.StatusCreated},
		func(_ context.Context, _ auth.Caller, in *body[api.Redeem]) (api.Token, error) {
			return r.service.RedeemSignIn(in.Body.Code)
		})
	redeem := r.api.OpenAPI().Paths[redeemPath].Post
	redeem.Security, redeem.Parameters = []map[string][]string{{}}, nil
}
