package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Audit returns up to limit entries of the audit log, newest first. Sandbox may
// be "" for all, and before may be 0 for the newest.
func (c *Client) Audit(ctx context.Context, sandbox string, before int64, limit int) ([]api.AuditEntry, error) {
	path := fmt.Sprintf("/v1/audit?sandbox=%s&before=%d&limit=%d", url.QueryEscape(sandbox), before, limit)
	return call[[]api.AuditEntry](ctx, c, http.MethodGet, path, nil)
}

// VerifyAudit checks the audit log. A fault in it is told by the verdict, and is no error.
func (c *Client) VerifyAudit(ctx context.Context) (api.AuditVerdict, error) {
	return call[api.AuditVerdict](ctx, c, http.MethodPost, "/v1/audit/verify", nil)
}

// ExportAudit writes the audit log to w, as [api.ExportLines] or [api.ExportReport].
func (c *Client) ExportAudit(ctx context.Context, format string, w io.Writer) error {
	return c.download(ctx, "/v1/audit/export?format="+url.QueryEscape(format), w, api.Errorf(api.CodeUnavailable, "the export was cut short").Hintf("Try again."))
}
