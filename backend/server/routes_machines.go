package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// OfMachine is the machine that a route is about.
type OfMachine struct {
	Name string `path:"name" doc:"The machine's name."`
}

// Booting is a route that may start a machine.
type Booting struct {
	Wait bool `query:"wait" doc:"Reply when the start has ended, which can take many minutes."`
}

// Halting is a route that stops a machine.
type Halting struct {
	OfMachine
	Force bool `query:"force" doc:"Also if that ends live runs."`
}

type addingMachine struct {
	Booting
	Body api.AddMachine
}

type startingMachine struct {
	OfMachine
	Booting
}

type resizingMachine struct {
	Halting
	Booting
	Body api.ResizeMachine
}

type removingMachine struct {
	OfMachine
	Force bool `query:"force" doc:"Also if its sandboxes have live runs or work, or might have. An added machine that cannot be deleted is then forgotten."`
}

type removedMachine struct {
	Status int
	Body   api.RemovedMachine
}

func (r router) machineRoutes() {
	const all, one = "/v1/machines", "/v1/machines/{name}"
	reply(r, route{"listMachines", "GET " + all, "List the machines, also those that have not been made", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) ([]api.Machine, error) {
			return r.service.Machines(ctx, c)
		})
	reply(r, route{"addMachine", "POST " + all, "Add a machine by its address, or make the VM, and start it", http.StatusCreated},
		func(ctx context.Context, c auth.Caller, in *addingMachine) (api.Machine, error) {
			return r.service.AddMachine(ctx, c, in.Body, in.Wait)
		})
	reply(r, route{"getMachine", "GET " + one, "Describe a machine, and the steps of its start", 0},
		func(ctx context.Context, c auth.Caller, in *OfMachine) (api.Machine, error) {
			return r.service.GetMachine(ctx, c, in.Name)
		})
	reply(r, route{"resizeMachine", "PATCH " + one, "Change a machine's size, and restart it if it is on", 0},
		func(ctx context.Context, c auth.Caller, in *resizingMachine) (api.Machine, error) {
			return r.service.ResizeMachine(ctx, c, in.Name, in.Body, in.Force, in.Wait)
		})
	handle(r, route{"removeMachine", "DELETE " + one, "Delete a machine with its sandboxes", http.StatusNoContent},
		func(ctx context.Context, c auth.Caller, in *removingMachine) (*removedMachine, error) {
			removed, err := r.service.RemoveMachine(ctx, c, in.Name, in.Force)
			if removed.Left == nil {
				return &removedMachine{Status: http.StatusNoContent}, err
			}
			return &removedMachine{http.StatusOK, removed}, err
		})
	responses := r.api.OpenAPI().Paths[one].Delete.Responses
	responses["200"] = &huma.Response{Description: "It could not be deleted, and was forgotten.", Content: responses["204"].Content}
	responses["204"].Content = nil
	reply(r, route{"startMachine", "POST " + one + "/start", "Start a machine, and make or mend it if need be", 0},
		func(ctx context.Context, c auth.Caller, in *startingMachine) (api.Machine, error) {
			return r.service.StartMachine(ctx, c, in.Name, in.Wait)
		})
	reply(r, route{"stopMachine", "POST " + one + "/stop", "Stop a machine and its sandboxes, and keep their drafts", 0},
		func(ctx context.Context, c auth.Caller, in *Halting) (api.Machine, error) {
			return r.service.StopMachine(ctx, c, in.Name, in.Force)
		})
	reply(r, route{"getMachineLog", "GET " + one + "/log", "Read what a machine's starts have printed", 0},
		func(_ context.Context, c auth.Caller, in *OfMachine) (api.MachineLog, error) {
			return r.service.MachineLog(c, in.Name)
		})
}

// announcer tells a client that asked for it which machine its request waits for, in an interim response.
func announcer(w http.ResponseWriter, r *http.Request) func(machine string) {
	return func(machine string) {
		if r.Header.Get(api.WaitHeader) != "" && r.ProtoAtLeast(1, 1) {
			w.Header().Set(api.WaitHeader, machine)
			w.WriteHeader(http.StatusProcessing)
			w.Header().Del(api.WaitHeader)
		}
	}
}
