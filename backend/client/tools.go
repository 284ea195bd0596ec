package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func toolServerPath(name string) string { return "/v1/tools/" + url.PathEscape(name) }

// ToolServers lists the MCP servers that sandboxes can call, without their tools.
func (c *Client) ToolServers(ctx context.Context) ([]api.ToolServer, error) {
	return call[[]api.ToolServer](ctx, c, http.MethodGet, "/v1/tools", nil)
}

// ToolServer returns one with its tools.
func (c *Client) ToolServer(ctx context.Context, name string) (api.ToolServer, error) {
	return call[api.ToolServer](ctx, c, http.MethodGet, toolServerPath(name), nil)
}

// AddToolServer starts a server, lists its tools and registers it.
func (c *Client) AddToolServer(ctx context.Context, request api.AddToolServer) (api.ToolServer, error) {
	return call[api.ToolServer](ctx, c, http.MethodPost, "/v1/tools", request)
}

// RestartToolServer starts a server anew, and lists its tools again.
func (c *Client) RestartToolServer(ctx context.Context, name string) (api.ToolServer, error) {
	return call[api.ToolServer](ctx, c, http.MethodPost, toolServerPath(name)+"/restart", nil)
}

// RemoveToolServer stops a server and forgets it.
func (c *Client) RemoveToolServer(ctx context.Context, name string) error {
	return c.do(ctx, http.MethodDelete, toolServerPath(name), nil)
}
