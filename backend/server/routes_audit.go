package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) auditRoutes() {
	const export = "/v1/audit/export"
	reply(r, route{"listAudit", "GET /v1/audit", "List the audit log's entries, newest first", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Sandbox string `query:"sandbox" maxLength:"100" doc:"A sandbox's name or id. It may have been removed."`
			Before  int64  `query:"before" minimum:"0" doc:"Only entries with a lower seq."`
			Limit   int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
		}) ([]api.AuditEntry, error) {
			return r.service.Audit(ctx, c, in.Sandbox, in.Before, in.Limit)
		})
	reply(r, route{"verifyAudit", "POST /v1/audit/verify", "Check that the audit log is as it was written", http.StatusOK},
		func(ctx context.Context, c auth.Caller, _ *nothing) (api.AuditVerdict, error) {
			return r.service.VerifyAudit(ctx, c)
		})
	handle(r, route{"exportAudit", "GET " + export, "Get the whole audit log, as JSON Lines or as a report in plain text", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Format string `query:"format" enum:"jsonl,report" default:"jsonl"`
		}) (*huma.StreamResponse, error) {
			write, err := r.service.ExportAudit(ctx, c, in.Format)
			return download(unknownSize, write, err)
		})
	r.api.OpenAPI().Paths[export].Get.Responses["200"].Content = rawBytes()
}
