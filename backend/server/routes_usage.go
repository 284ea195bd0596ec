package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type changing[T any] struct {
	Versioned
	Body T
}

type signalling struct {
	Named
	PID  int `path:"pid"`
	Body api.Signal
}

func (r router) usageRoutes() {
	const one = "/v1/sandboxes/{name}"
	reply(r, route{"getStats", "GET " + one + "/stats", "Measure what a sandbox uses now", 0},
		func(ctx context.Context, c auth.Caller, in *Named) (api.Stats, error) {
			return r.service.Stats(ctx, c, in.Name)
		})
	reply(r, route{"listProcesses", "GET " + one + "/processes", "List a sandbox's first 8,192 processes", 0},
		func(ctx context.Context, c auth.Caller, in *Named) ([]api.Process, error) {
			return r.service.Processes(ctx, c, in.Name)
		})
	act(r, route{"signalProcess", "POST " + one + "/processes/{pid}/signal", "Signal one process", 0},
		func(ctx context.Context, c auth.Caller, in *signalling) error {
			return r.service.SignalProcess(ctx, c, in.Name, in.PID, in.Body.Signal)
		})
	handle(r, route{"updateSandbox", "PATCH " + one, "Change a sandbox's limits at once", 0},
		func(ctx context.Context, c auth.Caller, in *changing[api.UpdateSandbox]) (*tagged, error) {
			return tag(r.service.Update(ctx, c, in.ref(), in.Body))
		})
	handle(r, route{"addMounts", "POST " + one + "/mounts", "Add mounts to a sandbox in which nothing runs", 0},
		func(ctx context.Context, c auth.Caller, in *changing[api.AddMounts]) (*tagged, error) {
			return tag(r.service.AddMounts(ctx, c, in.ref(), in.Body))
		})
	reply(r, route{"collect", "POST /v1/gc", "Remove old, stopped sandboxes that hold nothing to review", 0},
		func(ctx context.Context, c auth.Caller, in *optional[api.Collect]) ([]api.Collected, error) {
			return r.service.Collect(ctx, c, in.value())
		})
}
