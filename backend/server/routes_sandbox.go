package server

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type tagged struct {
	ETag string `header:"ETag"`
	Body api.Sandbox
}

func tag(s api.Sandbox, err error) (*tagged, error) {
	return &tagged{etag(s.Version), s}, err
}

func etag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// Narrowed is part of a sandbox's draft.
type Narrowed struct {
	Reviewed
	Paths []string `query:"path,explode" maxItems:"10000" doc:"Files or folders, relative to the project. None means all."`
}

type selecting struct {
	Versioned
	Body *api.Selection
}

func (s selecting) selection() api.Selection { return optional[api.Selection]{s.Body}.value() }

func (r router) sandboxRoutes() {
	const one = "/v1/sandboxes/{name}"
	handle(r, route{"createSandbox", "POST /v1/sandboxes", "Make a sandbox and start it", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *optional[api.CreateSandbox]) (*tagged, error) {
			return tag(r.service.Create(ctx, c, in.value()))
		})
	reply(r, route{"listSandboxes", "GET /v1/sandboxes", "List sandboxes, oldest first", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Sandbox, error) { return r.service.List(c) })
	handle(r, route{"getSandbox", "GET " + one, "Get a sandbox", 0},
		func(_ context.Context, c auth.Caller, in *Named) (*tagged, error) {
			return tag(r.service.Get(c, in.Name))
		})
	handle(r, route{"startSandbox", "POST " + one + "/start", "Start a sandbox, unless it is running", 0},
		func(_ context.Context, c auth.Caller, in *Versioned) (*tagged, error) {
			return tag(r.service.Start(c, in.ref()))
		})
	handle(r, route{"stopSandbox", "POST " + one + "/stop", "End a sandbox's processes and keep its draft", 0},
		func(_ context.Context, c auth.Caller, in *Versioned) (*tagged, error) {
			return tag(r.service.Stop(c, in.ref()))
		})
	act(r, route{"removeSandbox", "DELETE " + one, "Remove a sandbox", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Versioned
			Force bool `query:"force" doc:"Also if its draft has unapplied changes."`
		}) error {
			return r.service.Remove(ctx, c, in.ref(), in.Force)
		})

	reply(r, route{"listChanges", "GET " + one + "/changes", "List how a draft differs from its project", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Narrowed
			Lines bool `query:"lines" doc:"Count the lines of each change."`
		}) (api.Changes, error) {
			return r.service.Changes(ctx, c, in.view(in.Paths...), in.Lines)
		})
	handle(r, route{"getDiff", "GET " + one + "/diff", "Get the changes as a patch that git apply takes", 0}, r.diff)
	r.api.OpenAPI().Paths[one+"/diff"].Get.Responses["200"].Content = map[string]*huma.MediaType{
		"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}},
	}
	reply(r, route{"apply", "POST " + one + "/apply", "Write a draft's changes to its project", 0},
		func(ctx context.Context, c auth.Caller, in *selecting) (api.ApplyResult, error) {
			return r.service.Apply(ctx, c, in.ref(), in.selection())
		})
	reply(r, route{"discard", "POST " + one + "/discard", "Take writes out of a draft", 0},
		func(ctx context.Context, c auth.Caller, in *selecting) (api.DiscardResult, error) {
			return r.service.Discard(ctx, c, in.ref(), in.selection())
		})
}

func (r router) diff(ctx context.Context, caller auth.Caller, in *Narrowed) (*huma.StreamResponse, error) {
	return r.sendPatch(r.service.Patch(ctx, caller, in.view(in.Paths...)))
}

func (r router) sendPatch(write func(io.Writer) error, err error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(c huma.Context) {
		asAttachment(c, "text/plain")
		c.SetStatus(http.StatusOK)
		w := bufio.NewWriterSize(c.BodyWriter(), 64<<10)
		if err := write(w); err != nil || w.Flush() != nil {
			r.log.WarnContext(c.Context(), "failed to write a patch", "error", err)
			// Breaking the connection is the only way left to say that it is not whole.
			c.BodyWriter().(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}}, err
}
