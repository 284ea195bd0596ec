package sandbox

import (
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// ProfileFiles lists the user's own profiles, also those that do not load.
func (s *Service) ProfileFiles(caller auth.Caller) ([]api.ProfileFile, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	return s.profiles.Files()
}

// ProfileSource returns a profile's text, which may hold secrets.
func (s *Service) ProfileSource(caller auth.Caller, name string) (api.ProfileSource, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.ProfileSource{}, err
	}
	return s.profiles.Source(name)
}

// SaveProfile writes one of the user's profiles. With onlyNew it replaces none.
func (s *Service) SaveProfile(caller auth.Caller, name, text string, onlyNew bool) (api.Profile, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.Profile{}, err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	p, err := s.profiles.Save(name, text, onlyNew)
	if err == nil {
		s.auditAccess(caller, api.AuditProfileSaved, name)
	}
	return profileAPI(caller, p), err
}

// DeleteProfile removes one of the user's profiles, unless something depends on it.
func (s *Service) DeleteProfile(caller auth.Caller, name string) error {
	if err := caller.May(auth.Administer); err != nil {
		return err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	p, _ := s.profiles.Named(name)
	for _, token := range s.Tokens.Valid() {
		if p.Source != profile.BuiltIn && token.Ceiling != "" && strings.EqualFold(token.Ceiling, name) {
			return api.Errorf(api.CodeConflict, "the token %s has the profile %s as its ceiling", token.ID, token.Ceiling).
				Hintf("Revoke it first, with `draftbox token rm %s`.", token.ID)
		}
	}
	err := s.profiles.Delete(name)
	if err == nil {
		s.auditAccess(caller, api.AuditProfileDeleted, name)
	}
	return err
}
