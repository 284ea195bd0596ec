package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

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
