package sandbox

import (
	"context"
	"os"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// TestPolicy says what would become of a command or a connection. It runs, dials and asks nothing.
func (s *Service) TestPolicy(ctx context.Context, caller auth.Caller, request api.PolicyTest) (d api.PolicyDecision, _ error) {
	if err := caller.May(auth.Look); err != nil {
		return d, err
	}
	if (len(request.Command) == 0) == (request.Connect == "") {
		return d, api.Errorf(api.CodeInvalidRequest, "a test takes either a command or a connection").Hintf(`Send {"command": ["git", "push"]} or {"connect": "example.com:443"}.`)
	}
	r, err := s.rulesToTest(caller, request)
	switch {
	case err != nil:
	case request.Connect != "":
		d, err = s.testConnection(ctx, r, request.Connect)
	default:
		d = s.testCommand(ctx, r, request)
	}
	d.Profile, d.Grants = r.Profile, orEmpty(d.Grants)
	return d, err
}

// rulesToTest returns a sandbox, or as much of a new one as its rules need.
func (s *Service) rulesToTest(caller auth.Caller, request api.PolicyTest) (r record, err error) {
	if request.Sandbox != "" {
		if request.Profile != "" || request.Project != "" {
			return r, api.Errorf(api.CodeInvalidRequest, "a sandbox has its profile and project already").Hintf("Name either the sandbox, or those.")
		}
		b, err := s.find(caller, auth.Look, request.Sandbox)
		if err != nil {
			return r, err
		}
		return b.row(), nil
	}
	if request.Project != "" {
		if r.Project, err = s.resolveProject(caller, string(request.Project)); err != nil {
			return r, err
		}
	}
	p, err := s.profileFor(caller, r.Project, string(request.Profile))
	r.Profile, r.Commands, r.Policies = p.Name, p.Commands, p.Policies
	if err != nil || request.Connect == "" {
		return r, err
	}
	// A preset is filled in by running the user's package managers, as for a new sandbox.
	if err := caller.May(auth.Work); err != nil {
		return r, err
	}
	err = s.decideNetwork(caller, api.CreateSandbox{}, p, wire.Hello{Gates: true}, os.Environ(), &r)
	return r, err
}

func (s *Service) testCommand(ctx context.Context, r record, request api.PolicyTest) api.PolicyDecision {
	argv := api.Strings(request.Command)
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \t\n|&;<>()$`'\"\\") {
		argv = []string{"bash", "-c", argv[0]}
	}
	d := s.judgeCommand(ctx, r, r.commandOfRun(wire.RunSpec{Argv: argv, Dir: string(r.callerWorkdir(request.CallerDir))}))
	decision := api.PolicyDecision{Decision: d.Effect.String(), Rule: d.Rule, Why: d.Why, Action: api.Text(d.Command)}
	for _, grant := range d.Grants {
		decision.Grants = append(decision.Grants, api.GrantCommand+grant)
	}
	return decision
}

// testConnection follows [Service.judgeConnection].
func (s *Service) testConnection(ctx context.Context, r record, target string) (api.PolicyDecision, error) {
	wanted, err := hostrule.Parse(target)
	if err != nil || wanted.Port == 0 || strings.Contains(wanted.String(), "*") {
		return api.PolicyDecision{}, api.Errorf(api.CodeInvalidRequest, "%.80q is not HOST:PORT", target).Hintf("Name one host and one port, such as example.com:443.")
	}
	a := attempt{record: r, host: wanted.Host, port: wanted.Port, toHost: wanted.Host == "localhost"}
	effect, rule, why := policy.Deny, "net: "+r.netMode(), "no rule or grant allows this host"
	grants := []string{a.grant()}
	switch standing := s.standing(a); {
	case r.netMode() == profile.NetNone:
		why, grants = "the sandbox has no network", nil
	case standing != "":
		effect, rule, why, grants = policy.Allow, standing, "the profile or a grant allows it", nil
	case r.Net == profile.NetAsk && !a.toHost:
		effect = policy.Ask
	}
	if v := s.regoConnection(ctx, a); v.Effect > effect || v.Effect == effect && v.Rule != "" {
		if effect, rule, why, grants = v.Effect, v.Rule, v.Why, nil; effect == policy.Ask {
			grants = []string{a.grant()}
		}
	}
	return api.PolicyDecision{Decision: effect.String(), Rule: rule, Why: why, Action: api.Text(a.action()), Grants: grants}, nil
}
