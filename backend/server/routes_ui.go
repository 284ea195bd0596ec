package server

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const (
	signInsPath    = "/v1/signins"
	redeemPath     = signInsPath + "/redeem"
	profilesPrefix = "/v1/profiles/"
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

type paging struct {
	Named
	Before time.Time `query:"before" doc:"Only what is older than this."`
	Limit  int       `query:"limit" minimum:"1" maximum:"500" default:"100"`
}

type sided struct {
	Reviewed
	Path string `query:"path" required:"true" doc:"As the list of changes has it."`
	Side string `query:"side" required:"true" enum:"before,after"`
}

func (r router) watchRoutes() {
	const one = "/v1/sandboxes/{name}"
	reply(r, route{"getOverview", "GET /v1/overview", "Get what a list shows of each sandbox besides its record", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) ([]api.Glance, error) {
			return r.service.Overview(ctx, c)
		})
	reply(r, route{"getSamples", "GET " + one + "/samples", "Measure a sandbox, and get its last samples: those of five minutes, by default", 0},
		func(ctx context.Context, c auth.Caller, in *Named) (api.Samples, error) {
			return r.service.Samples(ctx, c, in.Name)
		})
	reply(r, route{"listActivity", "GET " + one + "/activity", "List a sandbox's runs and other events, newest first", 0},
		func(ctx context.Context, c auth.Caller, in *paging) ([]api.Activity, error) {
			return r.service.Activity(ctx, c, in.Name, in.Before, in.Limit)
		})
	handle(r, route{"readChange", "GET " + one + "/changes/content", "Get the bytes of one side of a changed file", 0},
		func(ctx context.Context, c auth.Caller, in *sided) (*huma.StreamResponse, error) {
			return download(r.service.ReadChange(ctx, c, in.view(), in.Path, in.Side == "after"))
		})
	r.api.OpenAPI().Paths[one+"/changes/content"].Get.Responses["200"].Content = rawBytes()
}

func (r router) previewRoutes() {
	reply(r, route{"previewSandbox", "POST /v1/previews", "Tell what a sandbox would reach, without making it", http.StatusOK},
		func(ctx context.Context, c auth.Caller, in *optional[api.CreateSandbox]) (api.Preview, error) {
			return r.service.Preview(ctx, c, in.value())
		})
	reply(r, route{"getFolder", "GET /v1/folders", "List the folders in one of the host's", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Path string `query:"path" maxLength:"4096" doc:"Absolute, or starting with ~. None means the home folder."`
		}) (api.Folder, error) {
			return r.service.Folder(c, in.Path)
		})
	reply(r, route{"listProjects", "GET /v1/projects", "List the 20 projects that were used last", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) ([]api.Text, error) {
			return r.service.Projects(ctx, c)
		})
}

// Profiled is the profile that a route is about.
type Profiled struct {
	Name string `path:"name" doc:"The profile's name."`
}

func (r router) sourceRoutes() {
	const source = profilesPrefix + "{name}/source"
	reply(r, route{"listProfileFiles", "GET " + profilesPrefix + "files", "List the user's own profiles, with what is wrong with each", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.ProfileFile, error) {
			return r.service.ProfileFiles(c)
		})
	reply(r, route{"getProfileSource", "GET " + source, "Get a profile's text", 0},
		func(_ context.Context, c auth.Caller, in *Profiled) (api.ProfileSource, error) {
			return r.service.ProfileSource(c, in.Name)
		})
	reply(r, route{"putProfileSource", "PUT " + source, "Save one of the user's profiles, if it would load", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Profiled
			Create bool `query:"create" doc:"Refuse to replace a profile."`
			Body   api.ProfileSource
		}) (api.Profile, error) {
			return r.service.SaveProfile(c, in.Name, in.Body.YAML, in.Create)
		})
	act(r, route{"deleteProfileSource", "DELETE " + source, "Delete one of the user's profiles", 0},
		func(_ context.Context, c auth.Caller, in *Profiled) error { return r.service.DeleteProfile(c, in.Name) })
}
