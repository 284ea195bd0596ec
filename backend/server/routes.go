package server

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

// router registers routes, and with them builds the OpenAPI document.
type router struct {
	*Server
	echo *echo.Echo
	api  huma.API
}

func (s *Server) routes() http.Handler { return s.newRouter().echo }

// OpenAPI returns the API's description, which needs no manager.
func OpenAPI() ([]byte, error) { return new(Server).newRouter().api.OpenAPI().MarshalJSON() }

func (s *Server) newRouter() router {
	e := echo.New()
	e.HTTPErrorHandler = s.writeProblem
	e.Pre(s.observe, s.countWork, s.divertE2B(), s.admit, checkAddress, readBody, s.once)
	e.Use(unescapeParams)

	config := huma.DefaultConfig("Draftbox", "1")
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	r := router{s, e, humaecho.NewV4(e, config)}
	r.managerRoutes()
	r.machineRoutes()
	r.sandboxRoutes()
	r.reviewRoutes()
	r.compareRoutes()
	r.usageRoutes()
	r.shareRoutes()
	r.egressRoutes()
	r.portRoutes()
	r.snapshotRoutes()
	r.promoteRoutes()
	r.branchRoutes()
	r.commitRoutes()
	r.mirrorRoutes()
	r.fileRoutes()
	r.runRoutes()
	r.signInRoutes()
	r.watchRoutes()
	r.previewRoutes()
	r.sourceRoutes()
	r.approvalRoutes()
	r.auditRoutes()
	r.observeRoutes()
	r.secretRoutes()
	r.toolRoutes()
	r.agentRoutes()
	r.codingAgentRoutes()
	r.subscriptionRoutes()
	r.imageRoutes()
	r.mcpRoutes()
	r.streamRoutes()
	return r
}

// unescapeParams finishes what echo leaves undone where a path has escapes of its own choosing.
func unescapeParams(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if c.Request().URL.RawPath != "" {
			values := c.ParamValues()
			for i, value := range values {
				// net/http has refused any path that cannot be unescaped.
				values[i], _ = url.PathUnescape(value)
			}
			c.SetParamValues(values...)
		}
		return next(c)
	}
}

// route is one operation. Spec is its method and path.
type route struct {
	id, spec, summary string
	status            int
}

func (r route) operation() huma.Operation {
	method, path, _ := strings.Cut(r.spec, " ")
	op := huma.Operation{OperationID: r.id, Method: method, Path: path, Summary: r.summary, DefaultStatus: r.status}
	// readBody has seen to both. Huma's deadline would cancel a request that takes longer.
	op.MaxBodyBytes, op.BodyReadTimeout = -1, -1
	if method == http.MethodPost {
		op.Parameters = []*huma.Param{{
			Name: keyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "For 24 hours, a repeat of the request gets the first one's answer.",
		}}
	}
	return op
}

// handle registers a route whose handler makes the whole response.
func handle[In, Out any](r router, rt route, handler func(context.Context, auth.Caller, *In) (*Out, error)) {
	huma.Register(r.api, rt.operation(), func(ctx context.Context, in *In) (*Out, error) {
		if err := checkPaths(reflect.ValueOf(in), ""); err != nil {
			return nil, err
		}
		caller := callerOf(ctx)
		if caller.Request != nil {
			// With an idempotency key it outlasts the connection.
			caller.Request.Ctx = ctx
		}
		out, err := handler(ctx, caller, in)
		if err != nil {
			return nil, r.fail(ctx, cutShort(ctx, err))
		}
		return out, nil
	})
}

type body[T any] struct{ Body T }

type nothing struct{}

// reply registers a route that answers with JSON.
func reply[In, Out any](r router, rt route, handler func(context.Context, auth.Caller, *In) (Out, error)) {
	handle(r, rt, func(ctx context.Context, caller auth.Caller, in *In) (*body[Out], error) {
		out, err := handler(ctx, caller, in)
		return &body[Out]{out}, err
	})
}

// act registers a route that answers with no content.
func act[In any](r router, rt route, handler func(context.Context, auth.Caller, *In) error) {
	handle(r, rt, func(ctx context.Context, caller auth.Caller, in *In) (*nothing, error) {
		return nil, handler(ctx, caller, in)
	})
}

// Named is the sandbox that a route is about.
type Named struct {
	Name string `path:"name" doc:"The sandbox's name or id."`
}

// Versioned is the sandbox that a route changes.
type Versioned struct {
	Named
	IfMatch string `header:"If-Match" doc:"Act only if this is still the sandbox's ETag."`
}

func (v Versioned) ref() sandbox.Ref {
	ref := sandbox.Ref{Name: v.Name}
	if v.IfMatch != "" && v.IfMatch != "*" {
		var err error
		if ref.Version, err = strconv.ParseInt(strings.Trim(v.IfMatch, `"`), 10, 64); err != nil || ref.Version < 1 {
			ref.Version = -1
		}
	}
	return ref
}

// Identified is the run or the token that a route is about.
type Identified struct {
	ID string `path:"id"`
}

// optional is a body that may be left out.
type optional[T any] struct{ Body *T }

func (o optional[T]) value() (value T) {
	if o.Body != nil {
		return *o.Body
	}
	return value
}
