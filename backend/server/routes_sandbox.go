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

// Masked is a request for a run's output.
type Masked struct {
	Mask api.Masking `query:"mask" enum:"on,off" doc:"Whether keys of known formats are hidden. Only the owner turns it off. It is on by default, except on the owner's stream of a live run."`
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
		// What a sandbox made must never be a document on this origin.
		c.SetHeader("Content-Type", "text/plain")
		c.SetHeader("Content-Disposition", "attachment")
		c.SetHeader("Content-Security-Policy", "sandbox; default-src 'none'")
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

func (r router) runRoutes() {
	reply(r, route{"createRun", "POST /v1/sandboxes/{name}/runs", "Run a command", http.StatusOK},
		func(ctx context.Context, c auth.Caller, in *struct {
			Named
			Body api.CreateRun
		}) (api.RunResult, error) {
			return r.service.CreateRun(ctx, c, in.Name, in.Body)
		})
	reply(r, route{"listRuns", "GET /v1/sandboxes/{name}/runs", "List a sandbox's last 1,000 runs, newest first", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Named
			State api.RunState `query:"state" enum:"running" doc:"List only the runs that have not ended, however many."`
		}) ([]api.Run, error) {
			if in.State == api.RunRunning {
				return r.service.LiveRuns(c, in.Name)
			}
			return r.service.Runs(ctx, c, in.Name)
		})
	reply(r, route{"getRun", "GET /v1/runs/{id}", "Get a run", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Identified
			Wait bool `query:"wait" doc:"Reply when it has ended."`
		}) (api.Run, error) {
			return r.service.Run(ctx, c, in.ID, in.Wait)
		})
	reply(r, route{"getOutput", "GET /v1/runs/{id}/output", "Get the head and the tail of a run's output", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Identified
			Masked
		}) (api.Output, error) {
			if in.Mask == api.MaskOff {
				return r.service.RawOutput(ctx, c, in.ID)
			}
			return r.service.Output(ctx, c, in.ID)
		})
	reply(r, route{"killRun", "POST /v1/runs/{id}/kill", "Send TERM and then KILL to all that a run started", 0},
		func(ctx context.Context, c auth.Caller, in *Identified) (api.Run, error) {
			return r.service.Kill(ctx, c, in.ID)
		})
	act(r, route{"signalRun", "POST /v1/runs/{id}/signal", "Signal a run's process group", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Identified
			Body api.Signal
		}) error {
			return r.service.Signal(ctx, c, in.ID, in.Body.Signal)
		})
}
