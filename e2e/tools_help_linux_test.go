package e2e

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// toolsEverything returns the reference server's script, where the user can reach it.
func toolsEverything(t *testing.T, w *harness.World) string {
	t.Helper()
	source, dir := strings.TrimSpace(outputAtRoot(t, nil, "build/agents.sh", "everything")), filepath.Join(w.Dir, "everything")
	copyTool(t, source, dir)
	return filepath.Join(dir, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

// toolsOnLoopback keeps the reference server from listening on every address, as it would.
const toolsOnLoopback = `const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port));
};`

// toolsServeHTTP returns the URL of the reference server, behind a door that wants a key.
func toolsServeHTTP(t *testing.T, w *harness.World, script, key string) string {
	server := w.Host("node", "--require", w.Write(filepath.Join(w.Dir, "loopback.cjs"), toolsOnLoopback), script, "streamableHttp").Start()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + server.ExpectMatch(`port (\d+)\n`)[1]})
	// An answer that is broken off is no news.
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	return "http://127.0.0.1:" + egressHTTP(t, func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(out, r)
	}) + "/mcp"
}

func toolsShow(w *harness.World, name string) (server api.ToolServer) {
	w.CLI("tool", "show", name, "--json").JSON(&server)
	return server
}

// toolsFillRoutes gives the routes about tools a server to register.
func toolsFillRoutes(t *testing.T, routes map[string]apiRoute) (address string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "empty"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	address = "http://127.0.0.1:" + egressHTTP(t, handler.ServeHTTP)
	routes["POST /v1/tools"] = apiRoute{routes["POST /v1/tools"].roles, apiObject{"name": "added", "url": address}}
	return address
}
