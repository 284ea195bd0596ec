package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// Masked is a request for a run's output.
type Masked struct {
	Mask api.Masking `query:"mask" enum:"on,off" doc:"Whether keys of known formats are hidden. Only the owner turns it off. It is on by default, except on the owner's stream of a live run."`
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
