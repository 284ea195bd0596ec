package sandbox

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Preview decides as [Service.Create] does, and makes and starts nothing.
func (s *Service) Preview(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (api.Preview, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.Preview{}, err
	}
	p, err := s.planAny(ctx, caller, request)
	if err != nil {
		return api.Preview{}, err
	}
	if err := s.checkRoom(request.Name); err != nil {
		return api.Preview{}, err
	}
	if p.Frozen != nil && request.Template == "" {
		base, err := s.surveyBase(ctx, p.record)
		if err != nil {
			return api.Preview{}, err
		}
		base.noteIn(&p.record)
	}
	spec, err := s.spec(p.record, p.view)
	if err != nil {
		return api.Preview{}, err
	}
	id := p.ID
	p.ID = ""
	m, err := s.machineOf(p.record)
	if err != nil || p.guessed || p.Image != nil {
		return api.Preview{Sandbox: p.api(), Toolchains: []api.Text{}, Caches: []api.Text{}}, err
	}
	image, err := machine.Call(ctx, m, id, wire.DescribeImage, wire.ImageQuery{HostEnv: spec.HostEnv, Project: spec.Project, Private: spec.Private})
	return api.Preview{Sandbox: p.api(), Toolchains: orEmpty(api.Texts(image.Toolchains)), Caches: orEmpty(api.Texts(image.Caches))}, err
}
