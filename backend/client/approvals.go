package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func approvalPath(id string) string { return "/v1/approvals/" + url.PathEscape(id) }

// Approvals lists those in a state (waiting, missed or all), oldest first: a sandbox's, or with "" all.
func (c *Client) Approvals(ctx context.Context, state, sandbox string) ([]api.Approval, error) {
	return call[[]api.Approval](ctx, c, http.MethodGet, "/v1/approvals?"+url.Values{"state": {state}, "sandbox": {sandbox}}.Encode(), nil)
}

// Approval returns one, and with wait only when it no longer waits.
func (c *Client) Approval(ctx context.Context, id string, wait bool) (api.Approval, error) {
	return call[api.Approval](ctx, c, http.MethodGet, approvalPath(id)+"?wait="+strconv.FormatBool(wait), nil)
}

// Answer approves or denies what waits, or was missed.
func (c *Client) Answer(ctx context.Context, id string, answer api.Answer) (api.Approval, error) {
	return call[api.Approval](ctx, c, http.MethodPost, approvalPath(id), answer)
}

// Ask asks a person to apply a sandbox's draft, or for a host.
func (c *Client) Ask(ctx context.Context, name string, ask api.Ask) (api.Approval, error) {
	return call[api.Approval](ctx, c, http.MethodPost, sandboxPath(name)+"/approvals", ask)
}

// Grants lists those that hold for a sandbox and are that grant. Either may be "", for any.
func (c *Client) Grants(ctx context.Context, sandbox, grant string) ([]api.Grant, error) {
	return call[[]api.Grant](ctx, c, http.MethodGet, "/v1/grants?"+url.Values{"sandbox": {sandbox}, "grant": {grant}}.Encode(), nil)
}

// Allow makes a grant, and releases what waits on it.
func (c *Client) Allow(ctx context.Context, request api.CreateGrant) (api.Grant, error) {
	return call[api.Grant](ctx, c, http.MethodPost, "/v1/grants", request)
}

// Revoke ends the grant with that id.
func (c *Client) Revoke(ctx context.Context, id string) error {
	return c.do(ctx, http.MethodDelete, "/v1/grants/"+url.PathEscape(id), nil)
}

// Watcher is a stream of events. While it is open, questions wait for an answer.
type Watcher struct{ conn *websocket.Conn }

// Watch returns once the owner counts as watching a sandbox, or with "" everything.
func (c *Client) Watch(ctx context.Context, sandbox string) (*Watcher, error) {
	conn, err := c.dial(ctx, "/v1/events?watch=true&sandbox="+url.QueryEscape(sandbox))
	if err != nil {
		return nil, err
	}
	return &Watcher{conn}, nil
}

// Next waits for an event. An error ends the stream.
func (w *Watcher) Next(ctx context.Context) (event api.Event, _ error) {
	_, data, err := w.conn.Read(ctx)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	return event, err
}

// Close ends the watching.
func (w *Watcher) Close() { _ = w.conn.CloseNow() }
