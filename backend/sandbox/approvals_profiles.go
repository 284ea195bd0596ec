package sandbox

import (
	"context"
	"errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

// createOrAsk puts it to a person when only an agent's ceiling keeps it from the profile that it names.
func (s *Service) createOrAsk(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (api.Sandbox, error) {
	made, err := s.create(ctx, caller, request, false)
	refused, _ := errors.AsType[*api.Error](err)
	if !api.IsCode(err, api.CodeForbidden) || caller.Role != api.Agent || request.Profile == "" {
		return made, err
	}
	named, nameErr := s.profiles.Named(request.Profile)
	if nameErr != nil {
		return made, err
	}
	lifted := caller
	lifted.Ceiling = request.Profile
	p, planErr := s.planAny(ctx, lifted, request)
	if planErr != nil {
		return made, err
	}
	q := approval.Question{CreatedBy: caller.ID, Approval: api.Approval{
		Kind: api.KindProfile, Project: api.Text(p.Project), AskedBy: caller.ID, AskedAs: caller.Holder,
		Action: api.Text(named.Name), Rule: "ceiling " + caller.Ceiling, Why: refused.Detail,
		Grants: []string{api.GrantProfile + caller.ID + ":" + named.Name},
	}}
	if refusal := s.desk.Ask(ctx, q, nil); refusal != nil {
		return made, api.Errorf(api.CodeForbidden, "%s", explainRefusal(q, refusal)).
			Hintf("Use the profile %s, or a narrower one. %s", caller.Ceiling, refusalHint(record{Project: p.Project}, q, refusal))
	}
	return s.create(ctx, lifted, request, false)
}
