package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// viewQuery leaves out what an older manager would refuse.
func viewQuery(review string, paths ...string) url.Values {
	query := url.Values{"path": paths}
	if review != "" {
		query.Set("review", review)
	}
	return query
}

// ChangesAt is [Client.Changes] for the draft as a review pinned it. With
// [api.NewReview] it pins one, and with "" it reads the draft as it is.
func (c *Client) ChangesAt(ctx context.Context, name, review string, lines bool, paths ...string) (api.Changes, error) {
	query := viewQuery(review, paths...)
	query.Set("lines", strconv.FormatBool(lines))
	return call[api.Changes](ctx, c, http.MethodGet, sandboxPath(name)+"/changes?"+query.Encode(), nil)
}

// DiffAt is [Client.Diff] for the draft as a review pinned it.
func (c *Client) DiffAt(ctx context.Context, name, review string, w io.Writer, paths ...string) error {
	return c.copyPatch(ctx, sandboxPath(name)+"/diff?"+viewQuery(review, paths...).Encode(), w)
}

func (c *Client) copyPatch(ctx context.Context, path string, w io.Writer) error {
	return c.download(ctx, path, w, api.Errorf(api.CodeConflict, "the patch was cut short, most likely by a file that changed while it was read").
		Hintf("Try again, or stop the sandbox first."))
}

// Conflict shows what the project and the draft have each done to a path.
func (c *Client) Conflict(ctx context.Context, name, review, path string) (api.Conflict, error) {
	return call[api.Conflict](ctx, c, http.MethodGet, sandboxPath(name)+"/conflict?"+viewQuery(review, path).Encode(), nil)
}

// ApplySelection is [Client.Apply] with hunks, a review or resolutions.
func (c *Client) ApplySelection(ctx context.Context, name string, selection api.Selection) (api.ApplyResult, error) {
	return call[api.ApplyResult](ctx, c, http.MethodPost, sandboxPath(name)+"/apply", selection)
}

// DiscardSelection is [Client.Discard] with hunks or revisions.
func (c *Client) DiscardSelection(ctx context.Context, name string, selection api.Selection) (api.DiscardResult, error) {
	return call[api.DiscardResult](ctx, c, http.MethodPost, sandboxPath(name)+"/discard", selection)
}

// Undo takes a sandbox's last apply out of the project.
func (c *Client) Undo(ctx context.Context, name string) (api.UndoResult, error) {
	return call[api.UndoResult](ctx, c, http.MethodPost, sandboxPath(name)+"/undo", nil)
}

// Sync moves a draft onto the project's present state. It ends the sandbox's runs.
func (c *Client) Sync(ctx context.Context, name string, request api.Sync) (api.SyncResult, error) {
	return call[api.SyncResult](ctx, c, http.MethodPost, sandboxPath(name)+"/sync", request)
}
