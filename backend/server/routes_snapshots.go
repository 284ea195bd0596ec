package server

import (
	"context"
	"net/http"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type atSnapshot struct {
	Versioned
	Snapshot string `path:"snapshot" doc:"The snapshot's name or id."`
}

type maybeChanging[T any] struct {
	Versioned
	Body *T
}

func (m maybeChanging[T]) value() T { return optional[T]{m.Body}.value() }

func (r router) snapshotRoutes() {
	const all = "/v1/sandboxes/{name}/snapshots"
	reply(r, route{"listSnapshots", "GET " + all, "List a sandbox's snapshots, newest first", 0},
		func(_ context.Context, c auth.Caller, in *Named) ([]api.Snapshot, error) {
			return r.service.Snapshots(c, in.Name)
		})
	reply(r, route{"createSnapshot", "POST " + all, "Take a snapshot that stays until it is removed", http.StatusCreated},
		func(_ context.Context, c auth.Caller, in *maybeChanging[api.CreateSnapshot]) (api.Snapshot, error) {
			return r.service.CreateSnapshot(c, in.ref(), in.value())
		})
	act(r, route{"removeSnapshot", "DELETE " + all + "/{snapshot}", "Remove a snapshot", 0},
		func(_ context.Context, c auth.Caller, in *atSnapshot) error {
			return r.service.RemoveSnapshot(c, in.ref(), in.Snapshot)
		})
	reply(r, route{"restoreSnapshot", "POST " + all + "/{snapshot}/restore", "End a sandbox's processes and put it back as it was at a snapshot", 0},
		func(_ context.Context, c auth.Caller, in *atSnapshot) (api.RestoreResult, error) {
			return r.service.Restore(c, in.ref(), in.Snapshot)
		})
	handle(r, route{"forkSandbox", "POST /v1/sandboxes/{name}/fork", "Make a sandbox from the state of another, and start it", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *maybeChanging[api.Fork]) (*tagged, error) {
			return tag(r.service.Fork(ctx, c, in.ref(), in.value()))
		})
	reply(r, route{"listTransfers", "GET /v1/transfers", "List the projects that are being frozen, with their progress", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Transfer, error) {
			return r.service.Transfers(c)
		})
	reply(r, route{"listSetups", "GET /v1/setups", "List the setup commands that sandboxes wait for, with their output", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Setup, error) { return r.service.Setups(c) })
	reply(r, route{"getDisk", "GET /v1/disk", "Measure the space that Draftbox holds", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) (api.Disk, error) { return r.service.Disk(ctx, c) })
	reply(r, route{"setDiskLimits", "PATCH /v1/disk", "Change the cap on that space, or the size that draws an alert", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.SetDiskLimits]) (api.Disk, error) {
			return r.service.SetDiskLimits(ctx, c, in.Body)
		})
}
