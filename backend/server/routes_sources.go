package server

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const profilesPrefix = "/v1/profiles/"

// Profiled is the profile that a route is about.
type Profiled struct {
	Name string `path:"name" doc:"The profile's name."`
}

func (r router) sourceRoutes() {
	const source = profilesPrefix + "{name}/source"
	reply(r, route{"listProfileFiles", "GET " + profilesPrefix + "files", "List the user's own profiles, with what is wrong with each", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.ProfileFile, error) {
			return r.service.ProfileFiles(c)
		})
	reply(r, route{"getProfileSource", "GET " + source, "Get a profile's text", 0},
		func(_ context.Context, c auth.Caller, in *Profiled) (api.ProfileSource, error) {
			return r.service.ProfileSource(c, in.Name)
		})
	reply(r, route{"putProfileSource", "PUT " + source, "Save one of the user's profiles, if it would load", 0},
		func(_ context.Context, c auth.Caller, in *struct {
			Profiled
			Create bool `query:"create" doc:"Refuse to replace a profile."`
			Body   api.ProfileSource
		}) (api.Profile, error) {
			return r.service.SaveProfile(c, in.Name, in.Body.YAML, in.Create)
		})
	act(r, route{"deleteProfileSource", "DELETE " + source, "Delete one of the user's profiles", 0},
		func(_ context.Context, c auth.Caller, in *Profiled) error { return r.service.DeleteProfile(c, in.Name) })
}
