package sandbox

import (
	"context"
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/preset"
)

// presetKeys says which of a preset's keys can be given as a placeholder. It reads no value.
func (s *Service) presetKeys(p preset.Preset) []api.PresetKey {
	keys := []api.PresetKey{}
	for _, k := range p.Keys {
		info, err := s.vault.Lookup(k.Secret)
		keys = append(keys, api.PresetKey{
			Secret: k.Secret, Hosts: k.Hosts, Set: err == nil && len(info.Hosts) > 0 && s.checkSignedIn(k.Secret) == nil,
			SignIn: p.SignIn != nil && p.SignIn.Secret == k.Secret,
		})
	}
	return keys
}

// chooseKeys returns the secrets to add to a plan. One that the user or the profile named is their choice.
func (s *Service) chooseKeys(p preset.Preset, r record) (names []string, _ error) {
	if len(p.Keys) == 0 || slices.ContainsFunc(r.Secrets, func(g givenSecret) bool { return p.HasKey(g.Name) }) {
		return nil, nil
	}
	for _, k := range s.presetKeys(p) {
		if err := s.checkSignedIn(k.Secret); err != nil && names == nil {
			return nil, err
		}
		if k.Set && (p.EveryKey || names == nil) {
			names = append(names, k.Secret)
		}
	}
	if names == nil {
		return nil, errKeyNeeded(p, p.APIKey())
	}
	return names, nil
}

// checkKeys refuses to resume an agent all of whose keys have gone.
func (s *Service) checkKeys(p preset.Preset, r record) (err error) {
	for _, k := range p.Keys {
		if slices.ContainsFunc(r.Secrets, func(g givenSecret) bool { return g.Name == k.Secret }) {
			if _, gone := s.vault.Lookup(k.Secret); gone == nil {
				return s.checkSignedIn(k.Secret)
			}
			err = errKeyNeeded(p, k)
		}
	}
	return err
}

func errKeyNeeded(p preset.Preset, k preset.Key) error {
	return api.Errorf(api.CodeKeyNeeded, "%s has no key that it could use", p.Title).
		Hintf("Run `draftbox agent %s --sign-in` at a terminal, or store one with `draftbox secret set %s --host %s`.", p.Name, k.Secret, k.Hosts[0])
}

// keyVars returns what a preset's files may hold of one of its keys.
func (s *Service) keyVars(ctx context.Context, p preset.Preset, g givenSecret) map[string]string {
	vars := preset.KeyVars(g.Placeholder)
	if p.SignIn != nil && p.SignIn.Secret == g.Name {
		// A token that the user stored by hand has no claims.
		login, _ := s.subscriptions.keeper.Store.Load(ctx, g.Name)
		maps.Copy(vars, p.SignIn.Vars(login))
	}
	return vars
}
