package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) approvalRoutes() {
	reply(r, route{"listApprovals", "GET /v1/approvals", "List approvals, oldest first", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			State   string `query:"state" enum:"waiting,missed,all" default:"waiting"`
			Sandbox string `query:"sandbox" doc:"Only those of the sandbox with this name or id."`
		}) ([]api.Approval, error) {
			if in.State == "all" {
				in.State = ""
			}
			return r.service.Approvals(c, in.State, in.Sandbox)
		})
	reply(r, route{"getApproval", "GET /v1/approvals/{id}", "Get an approval", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Identified
			Wait bool `query:"wait" doc:"Reply when it no longer waits."`
		}) (api.Approval, error) {
			return r.service.Approval(ctx, c, in.ID, in.Wait)
		})
	reply(r, route{"answerApproval", "POST /v1/approvals/{id}", "Approve or deny what waits, or was missed", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Identified
			Body api.Answer
		}) (api.Approval, error) {
			return r.service.Answer(c, in.ID, in.Body)
		})
	reply(r, route{"askApproval", "POST /v1/sandboxes/{name}/approvals", "Ask a person to apply a draft, or for a host", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *struct {
			Named
			Body api.Ask
		}) (api.Approval, error) {
			return r.service.Ask(ctx, c, in.Name, in.Body)
		})

	reply(r, route{"listGrants", "GET /v1/grants", "List grants, oldest first", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Sandbox string `query:"sandbox" doc:"Only those, of any scope, that hold for the sandbox with this name or id."`
			Grant   string `query:"grant" maxLength:"4096" doc:"Only this grant."`
		}) ([]api.Grant, error) {
			return r.service.Grants(c, in.Sandbox, in.Grant)
		})
	reply(r, route{"createGrant", "POST /v1/grants", "Make a grant, and release what waits on it", http.StatusCreated},
		func(_ context.Context, c auth.Caller, in *body[api.CreateGrant]) (api.Grant, error) {
			return r.service.Allow(c, in.Body)
		})
	act(r, route{"revokeGrant", "DELETE /v1/grants/{id}", "Revoke a grant, and cut the connections that rest on it", 0},
		func(_ context.Context, c auth.Caller, in *Identified) error { return r.service.Revoke(c, in.ID) })
}
