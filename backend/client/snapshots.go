package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func snapshotPath(name, snapshot string) string {
	return sandboxPath(name) + "/snapshots/" + url.PathEscape(snapshot)
}

// Snapshots lists a sandbox's snapshots, newest first.
func (c *Client) Snapshots(ctx context.Context, name string) ([]api.Snapshot, error) {
	return call[[]api.Snapshot](ctx, c, http.MethodGet, sandboxPath(name)+"/snapshots", nil)
}

// CreateSnapshot takes a snapshot that stays until it is removed. For "" its name is made up.
func (c *Client) CreateSnapshot(ctx context.Context, name, snapshot string) (api.Snapshot, error) {
	return call[api.Snapshot](ctx, c, http.MethodPost, sandboxPath(name)+"/snapshots", api.CreateSnapshot{Name: snapshot})
}

// RemoveSnapshot deletes a snapshot, by name or id.
func (c *Client) RemoveSnapshot(ctx context.Context, name, snapshot string) error {
	return c.do(ctx, http.MethodDelete, snapshotPath(name, snapshot), nil)
}

// Restore ends a sandbox's processes and puts it back as it was at a snapshot.
func (c *Client) Restore(ctx context.Context, name, snapshot string) (api.RestoreResult, error) {
	return call[api.RestoreResult](ctx, c, http.MethodPost, snapshotPath(name, snapshot)+"/restore", nil)
}

// Fork makes a sandbox from the state of another, and starts it.
func (c *Client) Fork(ctx context.Context, name string, request api.Fork) (api.Sandbox, error) {
	return call[api.Sandbox](ctx, c, http.MethodPost, sandboxPath(name)+"/fork", request)
}

// Disk measures the space that Draftbox holds.
func (c *Client) Disk(ctx context.Context) (api.Disk, error) {
	return call[api.Disk](ctx, c, http.MethodGet, "/v1/disk", nil)
}

// SetDiskLimits changes the limits that the request names.
func (c *Client) SetDiskLimits(ctx context.Context, request api.SetDiskLimits) (api.Disk, error) {
	return call[api.Disk](ctx, c, http.MethodPatch, "/v1/disk", request)
}

// LiveRuns lists a sandbox's runs that have not ended, which a restore would end.
func (c *Client) LiveRuns(ctx context.Context, name string) ([]api.Run, error) {
	return call[[]api.Run](ctx, c, http.MethodGet, sandboxPath(name)+"/runs?state=running", nil)
}

// Transfers lists the projects that are being frozen.
func (c *Client) Transfers(ctx context.Context) ([]api.Transfer, error) {
	return call[[]api.Transfer](ctx, c, http.MethodGet, "/v1/transfers", nil)
}
