package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// NamedToolServer is the MCP server that a route is about.
type NamedToolServer struct {
	Name string `path:"name" doc:"The server's name."`
}

func (r router) toolRoutes() {
	reply(r, route{"listToolServers", "GET /v1/tools", "List the MCP servers that sandboxes can call, without their tools", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.ToolServer, error) {
			return r.service.ToolServers(c)
		})
	reply(r, route{"addToolServer", "POST /v1/tools", "Start an MCP server, list its tools and register it", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *body[api.AddToolServer]) (api.ToolServer, error) {
			return r.service.AddToolServer(ctx, c, in.Body)
		})
	reply(r, route{"getToolServer", "GET /v1/tools/{name}", "Get an MCP server with its tools", 0},
		func(_ context.Context, c auth.Caller, in *NamedToolServer) (api.ToolServer, error) {
			return r.service.ToolServer(c, in.Name)
		})
	reply(r, route{"restartToolServer", "POST /v1/tools/{name}/restart", "Start an MCP server anew, and list its tools again", 0},
		func(ctx context.Context, c auth.Caller, in *NamedToolServer) (api.ToolServer, error) {
			return r.service.RestartToolServer(ctx, c, in.Name)
		})
	act(r, route{"removeToolServer", "DELETE /v1/tools/{name}", "Stop an MCP server and forget it", 0},
		func(_ context.Context, c auth.Caller, in *NamedToolServer) error {
			return r.service.RemoveToolServer(c, in.Name)
		})
}
