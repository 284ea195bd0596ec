package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Compare lists how two states differ. Each is NAME@SNAP, or NAME for that sandbox's present draft.
func (c *Client) Compare(ctx context.Context, from, to string, lines bool, paths ...string) (api.Changes, error) {
	query := url.Values{"from": {from}, "to": {to}, "path": paths, "lines": {strconv.FormatBool(lines)}}
	return call[api.Changes](ctx, c, http.MethodGet, "/v1/comparisons?"+query.Encode(), nil)
}

// CompareDiff writes what [Client.Compare] lists to w, as a patch that `git apply` takes.
func (c *Client) CompareDiff(ctx context.Context, from, to string, w io.Writer, paths ...string) error {
	return c.copyPatch(ctx, "/v1/comparisons/diff?"+url.Values{"from": {from}, "to": {to}, "path": paths}.Encode(), w)
}
