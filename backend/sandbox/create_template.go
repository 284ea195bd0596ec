package sandbox

import (
	"cmp"
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// template is a snapshot that a new sandbox starts from.
type template struct {
	snapshot
	// source is locked.
	source *box
}

// createFromTemplate makes a sandbox with the settings of a request and the state of a snapshot.
func (s *Service) createFromTemplate(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (api.Sandbox, error) {
	t, err := s.lockTemplate(caller, request, s.lockToWork)
	if err != nil {
		return api.Sandbox{}, err
	}
	p, err := s.planFrom(ctx, caller, request, t)
	if err == nil && p.guessed {
		err = errWentOff(p.machineName())
	}
	if err == nil {
		err = s.checkCap("make a sandbox")
	}
	if err == nil {
		p.seat, err = s.seatBeside(ctx, p.record)
	}
	if err == nil {
		err = s.mintSecrets(ctx, &p.record, false)
	}
	var b *box
	if err == nil {
		s.markRepeated(p.Warnings)
		b, err = s.copySnapshot(t.source, t.snapshot, p.record)
	}
	if t.source.mu.Unlock(); err != nil {
		p.seat.Leave()
		return api.Sandbox{}, err
	}
	return s.startCopy(b)
}

// planTemplate is [Service.plan] for a request with a template.
func (s *Service) planTemplate(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (planned, error) {
	t, err := s.lockTemplate(caller, request, s.lockAsleep)
	if err != nil {
		return planned{}, err
	}
	defer t.source.mu.Unlock()
	return s.planFrom(ctx, caller, request, t)
}

func (s *Service) lockTemplate(caller auth.Caller, request api.CreateSandbox, lock func(auth.Caller, auth.Action, Ref) (*box, error)) (t template, err error) {
	name, snap, _ := strings.Cut(request.Template, "@")
	if name == "" || snap == "" {
		return t, api.Errorf(api.CodeInvalidRequest, "the template %.80q is not NAME@SNAP", request.Template).
			Hintf("Take a snapshot with `draftbox snap create NAME SNAP`, or copy the present state with `draftbox fork`.")
	}
	if request.From != "" || len(request.Include) > 0 || request.Base == api.BaseLive {
		return t, api.Errorf(api.CodeInvalidRequest, "a template brings its own base, so it takes no from, include or live base").
			Hintf("Give those to the sandbox that the template is made in.")
	}
	if t.source, err = lock(caller, auth.Work, Ref{Name: name}); err != nil {
		return t, err
	}
	if err = cmp.Or(t.source.row().refuseBorrower(caller), t.source.row().needFrozen("start from")); err == nil {
		t.snapshot, err = s.findSnapshot(t.source.row(), snap)
	}
	if err != nil {
		t.source.mu.Unlock()
	}
	return t, err
}

func (s *Service) planFrom(ctx context.Context, caller auth.Caller, request api.CreateSandbox, t template) (planned, error) {
	from := t.source.row()
	if request.Project == "" {
		request.Project = api.Text(from.Project)
	}
	if request.Machine == "" || machine.Canonical(request.Machine) == machine.HeadName(from.machineName()) {
		request.Machine = from.machineName()
	}
	asked := request.Image
	request.Image = api.HostImage
	p, err := s.plan(ctx, caller, request)
	if err = cmp.Or(err, p.takeImage(from, asked)); err != nil {
		return p, err
	}
	if p.Machine != from.Machine {
		return p, api.Errorf(api.CodeInvalidRequest, "the template %s@%s is on machine %s", from.Name, t.Name, from.machineName()).Hintf("Leave the machine out: a copy stays on that of its template.")
	}
	if p.Project != from.Project {
		return p, api.Errorf(api.CodeInvalidRequest, "the template %s@%s is of another project", from.Name, t.Name).Hintf("Leave the project out: a template brings its own.")
	}
	// The base was made of the repository as it lay then.
	p.GitDir, p.CommonDir, p.Include, p.ForkOf = from.GitDir, from.CommonDir, from.Include, from.Name+"@"+t.Name
	t.putIn(&p.record)
	p.SetupLayers = from.SetupLayers
	if p.guessed {
		// Such a plan is only shown, never made.
		return p, nil
	}
	return p, s.refuseHidden(ctx, p.record, t)
}

// refuseHidden keeps a template from showing what the profile of r hides.
func (s *Service) refuseHidden(ctx context.Context, r record, t template) error {
	if len(r.Hide) == 0 || r.Project == "" {
		return nil
	}
	from := t.source.row()
	t.putIn(&from)
	writes := s.writes(from)
	writes.Snapshot = t.ID
	base, err := s.baseAt(from, t.ID)
	if err != nil {
		return err
	}
	stack, err := s.stackOf(from, t.Tops)
	if err != nil {
		return err
	}
	path, err := s.viewer(r).FirstHidden(ctx, draft.Draft{Writes: writes, Base: base, Stack: stack})
	if err != nil || path == "" {
		return err
	}
	return api.Errorf(api.CodeConflict, "the profile %s hides %.200q, which the template %s holds", r.Profile, path, r.ForkOf).
		Hintf("Prepare the template in a sandbox with that profile, or choose another profile.")
}
