package client

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// StdioAgent finds or makes the agent whose id goes in [api.AgentHeader].
func (c *Client) StdioAgent(ctx context.Context, request api.StdioAgent) (api.Token, error) {
	return call[api.Token](ctx, c, http.MethodPost, "/v1/mcp/agents", request)
}

// MCPClients lists the MCP clients as an install for project, which may be "", would find them.
func (c *Client) MCPClients(ctx context.Context, project string) ([]api.MCPClient, error) {
	return call[[]api.MCPClient](ctx, c, http.MethodGet, "/v1/mcp/clients?project="+url.QueryEscape(project), nil)
}

// InstallMCP adds Draftbox to an MCP client's config.
func (c *Client) InstallMCP(ctx context.Context, request api.MCPInstall) (api.MCPClient, error) {
	return call[api.MCPClient](ctx, c, http.MethodPost, "/v1/mcp/install", request)
}

// UninstallMCP takes Draftbox out of an MCP client's config.
func (c *Client) UninstallMCP(ctx context.Context, target api.MCPTarget) (api.MCPClient, error) {
	return call[api.MCPClient](ctx, c, http.MethodPost, "/v1/mcp/uninstall", target)
}

// PostMCP sends one MCP message, once, and returns the response whatever its status.
func (c *Client) PostMCP(ctx context.Context, header http.Header, message []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+"/mcp", bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	return response, nil
}
