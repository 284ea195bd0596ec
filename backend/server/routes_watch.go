package server

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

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
