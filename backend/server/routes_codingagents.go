package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) codingAgentRoutes() {
	reply(r, route{"listPresets", "GET /v1/presets", "List the coding agents that can be started", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Preset, error) {
			return r.service.Presets(c)
		})
	handle(r, route{"startAgent", "POST /v1/coding-agents", "Run a coding agent in a new sandbox", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *body[api.StartAgent]) (*tagged, error) {
			return tag(r.service.StartAgent(ctx, c, in.Body))
		})
	handle(r, route{"resumeAgent", "POST /v1/sandboxes/{name}/agent", "Run a sandbox's coding agent again with its history, unless it is running", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Named
			Body *api.ResumeAgent
		}) (*tagged, error) {
			return tag(r.service.ResumeAgent(ctx, c, in.Name, optional[api.ResumeAgent]{in.Body}.value()))
		})
}
