package sandbox

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/policy/rego"
	"github.com/draftbox-dev/draftbox/backend/project/branch"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

// regoVerdict puts an action to the sandbox's policies.
func (s *Service) regoVerdict(ctx context.Context, r record, input rego.Input) rego.Verdict {
	if len(r.Policies) == 0 {
		return rego.Verdict{}
	}
	input.Sandbox = rego.Sandbox{Name: r.Name, Profile: r.Profile, Project: r.Project}
	return s.rego.Judge(ctx, r.Policies, input)
}

// regoJudgesCommands reports whether every program must be judged as it starts.
func (s *Service) regoJudgesCommands(r record) bool {
	return s.rego.Judges(r.Policies, rego.KindCommand)
}

// regoCommand tightens what the rules made of a command.
func (s *Service) regoCommand(ctx context.Context, r record, c policy.Command, d policy.Decision) policy.Decision {
	if d.Effect == policy.Deny || !s.regoJudgesCommands(r) {
		return d
	}
	// The limit is for all of a script's programs together.
	ctx, cancel := rego.WithTimeLimit(ctx)
	defer cancel()
	d.Vetted = false
	for _, argv := range policy.Programs(c) {
		program := path.Base(argv[0])
		v := s.regoVerdict(ctx, r, rego.Input{Kind: rego.KindCommand, Command: &rego.Command{Program: program, Args: argv[1:], Argv: argv}})
		// A policy may go by any word, so only a grant of the whole line answers it.
		grant := policy.WholeGrant(append([]string{program}, argv[1:]...))
		if v.Effect == policy.Ask && grant != "" {
			if slices.Contains(c.Granted, grant) {
				continue
			}
			if !slices.Contains(d.Grants, grant) {
				d.Grants = append(d.Grants, grant)
			}
		}
		if v.Effect > d.Effect {
			d.Effect, d.Rule, d.Why, d.Command = v.Effect, v.Rule, v.Why, policy.Quote(argv)
		}
		if d.Effect == policy.Deny {
			d.Grants = nil
			break
		}
	}
	return d
}

// regoConnection judges a connection. A grant answers a policy's question, and the profile's own list does not.
func (s *Service) regoConnection(ctx context.Context, a attempt) rego.Verdict {
	v := s.regoVerdict(ctx, a.record, rego.Input{Kind: rego.KindConnection, Connection: &rego.Connection{Host: a.host, Port: int(a.port)}})
	if v.Effect != policy.Ask {
		return v
	}
	if _, granted := hostrule.Find(s.grantsFor(a.record, api.GrantEgress), hostrule.Rule{Host: a.host, Port: a.port}); granted || a.toHost {
		// A port of the host is never reached without a grant.
		return rego.Verdict{}
	}
	return v
}

func errPolicy(v rego.Verdict, refusal string) *api.Error {
	return api.Errorf(api.CodePolicy, "%s: %s (%s)", refusal, strings.ToValidUTF8(v.Why, "\ufffd"), v.Rule)
}

// regoMounts judges each of r's mounts that is not among old. The owner's
// asking for one answers a policy's question, which is then only a warning.
func (s *Service) regoMounts(ctx context.Context, caller auth.Caller, r *record, old []api.Mount) error {
	for _, m := range r.Mounts {
		if slices.Contains(old, m) {
			continue
		}
		mount := rego.Mount{Host: string(m.Host), Guest: string(m.Guest), Mode: m.Mode}
		switch v := s.regoVerdict(ctx, *r, rego.Input{Kind: rego.KindMount, Mount: &mount}); {
		case v.Effect == policy.Deny:
			return errPolicy(v, "cannot mount "+phrase.SomeOf([]string{mount.Host})).Hintf("Leave the mount out, or change the policy.")
		case v.Effect == policy.Ask && caller.Role != api.Owner:
			return errPolicy(v, "only a person may mount "+phrase.SomeOf([]string{mount.Host})).Hintf("Ask the owner to make the sandbox.")
		case v.Effect == policy.Ask:
			r.addWarning("policy_asks", "An agent would be refused this mount.", "%s asks about the mount of %q: %s", v.Rule, mount.Host, v.Why)
		}
	}
	return nil
}

// regoWrite judges a write to the user's files. A person who orders it has answered a policy's question.
func (s *Service) regoWrite(ctx context.Context, r record, write rego.Apply, byPerson bool) error {
	if len(write.Changes) == 0 {
		return nil
	}
	switch v := s.regoVerdict(ctx, r, rego.Input{Kind: rego.KindApply, Apply: &write}); {
	case v.Effect == policy.Deny:
		return errPolicy(v, "nothing was written").Hintf("Leave out the paths that the policy is about. `draftbox diff %s` shows them all.", r.Name)
	case v.Effect == policy.Ask && !byPerson:
		return errPolicy(v, "nothing is applied until a person has looked").Hintf("See `draftbox diff %[1]s`, then run `draftbox apply %[1]s`.", r.Name)
	}
	return nil
}

func (s *Service) regoApply(ctx context.Context, r record, changes []api.Change, byPerson bool) error {
	write := rego.Apply{Via: "apply"}
	for _, c := range changes {
		write.Changes = append(write.Changes, rego.Change{Path: string(c.Path), Status: c.Status})
	}
	return s.regoWrite(ctx, r, write, byPerson)
}

func (s *Service) regoPromote(ctx context.Context, r record, files []api.Text) error {
	write := rego.Apply{Via: "promote"}
	for _, file := range files {
		write.Changes = append(write.Changes, rego.Change{Path: string(file), Status: "A"})
	}
	return s.regoWrite(ctx, r, write, true)
}

// regoCommit judges what one commit of a branch does to one path.
func (s *Service) regoCommit(ctx context.Context, r record, c branch.Change) error {
	change := rego.Change{Path: c.Path, Status: "M"}
	if c.Before.Kind == 0 {
		change.Status = "A"
	} else if c.After.Kind == 0 {
		change.Status = "D"
	}
	return s.regoWrite(ctx, r, rego.Apply{Via: "branch", Changes: []rego.Change{change}}, true)
}
