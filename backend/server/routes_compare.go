package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// Compared is two states of drafts of one project.
type Compared struct {
	From  string   `query:"from" required:"true" example:"work@before" doc:"NAME@SNAP, or NAME for that sandbox's present draft."`
	To    string   `query:"to" required:"true" example:"work" doc:"As from."`
	Paths []string `query:"path,explode" maxItems:"10000" doc:"Files or folders, relative to the project. None means all."`
}

func (r router) compareRoutes() {
	reply(r, route{"compare", "GET /v1/comparisons", "List how two snapshots or drafts differ", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Compared
			Lines bool `query:"lines" doc:"Count the lines of each change."`
		}) (api.Changes, error) {
			return r.service.Compare(ctx, c, sandbox.Comparison(in.Compared), in.Lines)
		})
	handle(r, route{"getComparisonDiff", "GET /v1/comparisons/diff", "Get a comparison as a patch that git apply takes", 0},
		func(ctx context.Context, c auth.Caller, in *Compared) (*huma.StreamResponse, error) {
			return r.sendPatch(r.service.ComparePatch(ctx, c, sandbox.Comparison(*in)))
		})
	r.api.OpenAPI().Paths["/v1/comparisons/diff"].Get.Responses["200"].Content = map[string]*huma.MediaType{
		"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}},
	}
}
