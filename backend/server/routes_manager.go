package server

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const tokensPath = "/v1/tokens"

func (r router) managerRoutes() {
	reply(r, route{"health", "GET /healthz", "Tell that the manager is up. It needs no token.", 0},
		func(context.Context, auth.Caller, *nothing) (api.Health, error) { return api.Health{Status: "ok"}, nil })
	r.api.OpenAPI().Paths["/healthz"].Get.Security = []map[string][]string{{}}
	reply(r, route{"getInfo", "GET /v1/info", "Describe the manager and the caller", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) (api.Info, error) {
			info := api.Info{Version: api.Version, Endpoint: r.Endpoint(), PID: os.Getpid(), Role: c.Role, StepsAside: true}
			if c.ID != auth.Owner.ID {
				info.TokenID = c.ID
			}
			return info, nil
		})
	reply(r, route{"doctor", "POST /v1/doctor", "Check the machine with a real sandbox", 0},
		func(ctx context.Context, c auth.Caller, in *optional[api.Doctor]) ([]api.Check, error) {
			return r.service.Doctor(ctx, c, in.value())
		})
	reply(r, route{"mask", "POST /v1/mask", "Hide stored secrets and keys of known formats in texts", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.Mask]) (api.Masked, error) {
			texts, complete, err := r.service.MaskTexts(ctx, c, api.Strings(in.Body.Texts))
			return api.Masked{Texts: api.Texts(texts), Complete: complete}, err
		})
	handle(r, route{"shutdown", "POST /v1/shutdown", "Stop every sandbox, the guest and the manager", http.StatusNoContent}, r.shutdown)
	act(r, route{"stepAside", "POST " + stepAsidePath, "End the manager, and leave its sandboxes running for the next one", 0},
		func(ctx context.Context, c auth.Caller, in *struct {
			Force bool `query:"force" doc:"Also if that cuts a request, a connection or an approval short."`
		}) error {
			return r.stepAside(ctx, c, in.Force)
		})

	reply(r, route{"createToken", "POST " + tokensPath, "Issue a token", http.StatusCreated},
		func(_ context.Context, c auth.Caller, in *body[api.CreateToken]) (api.Token, error) {
			return r.service.CreateToken(c, in.Body)
		})
	reply(r, route{"listTokens", "GET " + tokensPath, "List the valid tokens", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Token, error) {
			return r.service.ListTokens(c)
		})
	act(r, route{"revokeToken", "DELETE " + tokensPath + "/{id}", "Revoke a token", 0},
		func(_ context.Context, c auth.Caller, in *Identified) error { return r.service.RevokeToken(c, in.ID) })

	reply(r, route{"listProfiles", "GET /v1/profiles", "List the built-in profiles and the user's own", 0},
		func(_ context.Context, c auth.Caller, _ *nothing) ([]api.Profile, error) {
			return r.service.Profiles(c)
		})
	reply(r, route{"checkProfile", "POST /v1/profiles/check", "Load a profile, or say what is wrong with it", 0},
		func(_ context.Context, c auth.Caller, in *body[api.CheckProfile]) (api.Profile, error) {
			return r.service.CheckProfile(c, in.Body)
		})
	reply(r, route{"testPolicy", "POST /v1/policy/test", "Say whether a command or a connection would be allowed, and why", 0},
		func(ctx context.Context, c auth.Caller, in *body[api.PolicyTest]) (api.PolicyDecision, error) {
			return r.service.TestPolicy(ctx, c, in.Body)
		})
	reply(r, route{"initProject", "POST /v1/projects/init", "Give a project a draftbox.yaml, unless it has one", 0},
		func(_ context.Context, c auth.Caller, in *body[api.InitProject]) (api.ProjectFile, error) {
			return r.service.InitProject(c, in.Body)
		})
	reply(r, route{"trustProject", "POST /v1/projects/trust", "Trust the present content of a project's draftbox.yaml", 0},
		func(_ context.Context, c auth.Caller, in *body[api.Project]) (api.ProjectFile, error) {
			return r.service.Trust(c, in.Body)
		})
	act(r, route{"distrustProject", "POST /v1/projects/distrust", "Stop trusting a project's draftbox.yaml", 0},
		func(_ context.Context, c auth.Caller, in *body[api.Project]) error {
			return r.service.Distrust(c, in.Body)
		})
}

// shutDown has no body, since released clients expect none.
type shutDown struct {
	Left string `header:"Draftbox-Left-Running" doc:"As JSON, a warning for each machine that did not stop."`
}

func (r router) shutdown(_ context.Context, caller auth.Caller, _ *nothing) (*shutDown, error) {
	if err := r.service.Shutdown(caller); err != nil {
		return nil, err
	}
	defer r.stop()
	left := r.service.LeftRunning()
	if len(left) == 0 {
		return new(shutDown), nil
	}
	data, err := json.Marshal(left)
	// JSON leaves this one control character as it is, and no header may hold it.
	return &shutDown{strings.ReplaceAll(string(data), "\x7f", `\u007f`)}, err
}
