package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func (r router) agentRoutes() {
	reply(r, route{"getStdioAgent", "POST /v1/mcp/agents", "Find or make the agent that `draftbox mcp` acts as", 0},
		func(_ context.Context, c auth.Caller, in *body[api.StdioAgent]) (api.Token, error) {
			return r.service.StdioAgent(c, in.Body)
		})
	reply(r, route{"listMCPClients", "GET /v1/mcp/clients", "List the MCP clients, and the state of each one's config", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Project string `query:"project" doc:"An absolute path: the project that an install would name."`
		},
		) ([]api.MCPClient, error) {
			return r.service.MCPClients(c, in.Project)
		})
	reply(r, route{"installMCP", "POST /v1/mcp/install", "Add Draftbox to an MCP client's config", 0},
		func(_ context.Context, c auth.Caller, in *body[api.MCPInstall]) (api.MCPClient, error) {
			return r.service.InstallMCP(c, in.Body)
		})
	reply(r, route{"uninstallMCP", "POST /v1/mcp/uninstall", "Take Draftbox out of an MCP client's config", 0},
		func(_ context.Context, c auth.Caller, in *body[api.MCPTarget]) (api.MCPClient, error) {
			return r.service.UninstallMCP(c, in.Body)
		})
}
