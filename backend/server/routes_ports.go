package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

type forwarding struct {
	Named
	Body api.Forward
}

type forwarded struct {
	Named
	Port int `path:"port" minimum:"1" maximum:"65535" doc:"The sandbox's port."`
}

func (r router) portRoutes() {
	const ports = "/v1/sandboxes/{name}/ports"
	reply(r, route{"listPorts", "GET " + ports, "List the ports on which a sandbox listens, and its forwards", 0},
		func(ctx context.Context, c auth.Caller, in *Named) ([]api.Port, error) {
			return r.service.Ports(ctx, c, in.Name)
		})
	reply(r, route{"forwardPort", "POST " + ports, "Serve a sandbox's port on the host's loopback", 0},
		func(ctx context.Context, c auth.Caller, in *forwarding) (api.Port, error) {
			return r.service.Forward(ctx, c, in.Name, in.Body)
		})
	act(r, route{"closeForward", "DELETE " + ports + "/{port}", "End a forward and its connections", 0},
		func(_ context.Context, c auth.Caller, in *forwarded) error {
			return r.service.CloseForward(c, in.Name, in.Port)
		})
}
