package sandbox

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

type defaultKey struct{ caller, project string }

// Default returns the sandbox that belongs to the caller and a project, and whether this call made it.
func (s *Service) Default(ctx context.Context, caller auth.Caller, request api.DefaultSandbox) (_ api.Sandbox, made bool, _ error) {
	if err := caller.May(auth.Work); err != nil {
		return api.Sandbox{}, false, err
	}
	project, err := s.chooseProject(caller, string(request.Project))
	if err != nil {
		return api.Sandbox{}, false, err
	}
	key := defaultKey{caller.ID, project}
	release, err := s.claimDefault(ctx, key)
	if err != nil {
		return api.Sandbox{}, false, err
	}
	defer release()
	found := s.boxesWhere(func(r *record) bool {
		return r.Default && key == (defaultKey{r.CreatedBy, r.Project}) && r.State != api.Removing
	})
	if len(found) > 0 {
		sandbox, err := s.GetWithProfile(caller, found[0].row().ID, request.Profile)
		return sandbox, false, err
	}
	wanted := api.CreateSandbox{Project: api.Text(project), Profile: request.Profile}
	sandbox, err := s.create(ctx, caller, wanted, false)
	if api.IsCode(err, api.CodeForbidden) {
		// A person's leave for a wider profile must not reach later calls that name none.
		sandbox, err = s.Create(ctx, caller, wanted)
		return sandbox, err == nil, err
	}
	if err != nil {
		return api.Sandbox{}, false, err
	}
	b, err := s.lockAsIs(caller, auth.Work, Ref{Name: sandbox.ID})
	if err != nil {
		return api.Sandbox{}, false, err
	}
	defer b.mu.Unlock()
	if err := s.save(b, update{edit: func(r *record) { r.Default = true }}); err != nil {
		s.warn("clear a sandbox that did not become the default", s.remove(b, nil))
		return api.Sandbox{}, false, err
	}
	return b.row().api(), true, nil
}

// claimDefault waits for any other call with the same key, so that first calls make one sandbox.
func (s *Service) claimDefault(ctx context.Context, key defaultKey) (release func(), _ error) {
	for done := make(chan struct{}); ; {
		other, taken := s.defaulting.LoadOrStore(key, done)
		if !taken {
			return func() {
				s.defaulting.Delete(key)
				close(done)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// chooseProject returns "" for a caller that has no project and names none.
func (s *Service) chooseProject(caller auth.Caller, asked string) (string, error) {
	if len(asked) > maxFilePath {
		return "", api.Errorf(api.CodeInvalidProject, "the project's path is over %d bytes", maxFilePath).Hintf("No folder has such a path.")
	}
	// One of the token's own needs no lookup, so its draft can be reached though the folder has gone.
	if slices.Contains(caller.Projects, asked) {
		return asked, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(caller.Projects), func(project string) bool { return asked != "" && filepath.Base(project) != asked })
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return "", api.Errorf(api.CodeInvalidRequest, "this token has several projects, and the call does not say which").Hintf("Set `project` to one of %s.", phrase.All(fitting))
	case asked == "":
		return "", nil
	case !filepath.IsAbs(asked) && caller.Role != api.Owner:
		return "", caller.MayUse(asked)
	}
	return s.resolveProject(caller, asked)
}

// GetWithProfile is [Service.Get], and refuses a sandbox that lacks the profile, unless that is "".
func (s *Service) GetWithProfile(caller auth.Caller, name, profile string) (api.Sandbox, error) {
	sandbox, err := s.Get(caller, name)
	if err != nil || profile == "" || strings.EqualFold(profile, sandbox.Profile) {
		return sandbox, err
	}
	named, err := s.profiles.Named(profile)
	if err != nil {
		return api.Sandbox{}, err
	}
	if named.Name != sandbox.Profile {
		return api.Sandbox{}, api.Errorf(api.CodeConflict, "sandbox %s has the profile %s and not %s, so nothing was done", sandbox.Name, sandbox.Profile, named.Name).
			Hintf("Leave out `profile`. Or fork the sandbox with that profile, which must be within the token's ceiling, and name the fork as `sandbox`.")
	}
	return sandbox, nil
}
