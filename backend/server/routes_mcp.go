package server

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/server/mcp"
)

// maxBatch keeps one request from counting as one against a rate, and doing the work of thousands.
const maxBatch = 32

func (r router) mcpRoutes() {
	reply(r, route{"getDefaultSandbox", "POST /v1/default-sandbox", "Get the sandbox that belongs to the caller and a project, and make it at first use", http.StatusOK},
		func(ctx context.Context, c auth.Caller, in *optional[api.DefaultSandbox]) (api.Sandbox, error) {
			sandbox, _, err := r.service.Default(ctx, c, in.value())
			return sandbox, err
		})

	// Its schemas cost time and memory that most managers never need.
	face := sync.OnceValues(func() (http.Handler, error) {
		return mcp.New(mcp.Parts{
			Service: r.service, Caller: callerOf, Detach: r.detach,
			Public: func(ctx context.Context, err error) *api.Error { return r.public(ctx, cutShort(ctx, err)) },
		})
	})
	r.echo.POST("/mcp", func(c echo.Context) error {
		request := c.Request()
		if role := callerOf(request.Context()).Role; role != api.Agent {
			return api.Errorf(api.CodeForbidden, "MCP is for the agent role, and not for the %s", role).
				Hintf("Connect with `draftbox mcp`, or send a token from `draftbox token create --role agent --project DIR`.")
		}
		var batch []json.RawMessage
		if data := bytes.TrimSpace(bodyOf(request)); bytes.HasPrefix(data, []byte("[")) && json.Unmarshal(data, &batch) == nil && len(batch) > maxBatch {
			return api.Errorf(api.CodeTooLarge, "the batch has over %d messages", maxBatch).Hintf("Send each in a request of its own.")
		}
		handler, err := face()
		if err != nil {
			return err
		}
		// The answer is JSON, so a caller that names no stream is served too.
		request.Header.Set("Accept", "application/json, text/event-stream")
		handler.ServeHTTP(c.Response(), request)
		return nil
	})
}

// detach returns a context that outlasts the request, and ends with its token or with the server.
func (s *Server) detach(request context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := whileValid(context.WithoutCancel(request))
	stop := context.AfterFunc(s.ctx, cancel)
	s.work.RLock()
	return ctx, sync.OnceFunc(func() {
		stop()
		cancel()
		s.work.RUnlock()
	})
}
