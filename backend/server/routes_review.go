package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// Reviewed is a sandbox's draft, as it is or as it was pinned.
type Reviewed struct {
	Named
	Review string `query:"review" maxLength:"64" doc:"A review's id, or from the owner 'new' to pin the draft as it is now."`
}

func (r Reviewed) view(paths ...string) sandbox.View {
	return sandbox.View{Name: r.Name, Paths: api.Texts(paths), Review: r.Review}
}

func (r router) reviewRoutes() {
	const one = "/v1/sandboxes/{name}"
	reply(r, route{"getConflict", "GET " + one + "/conflict", "Show what the project and the draft each did to a path", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Reviewed
			Path string `query:"path" required:"true"`
		}) (api.Conflict, error) {
			return r.service.Conflict(ctx, c, in.view(), in.Path)
		})
	reply(r, route{"undo", "POST " + one + "/undo", "Take a sandbox's last apply out of the project", 0},
		func(ctx context.Context, c auth.Caller, in *Versioned) (api.UndoResult, error) {
			return r.service.Undo(ctx, c, in.ref())
		})
	reply(r, route{"sync", "POST " + one + "/sync", "Move a draft onto the project's present state", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Versioned
			Body *api.Sync
		}) (api.SyncResult, error) {
			return r.service.Sync(ctx, c, in.ref(), optional[api.Sync]{in.Body}.value())
		})
}
