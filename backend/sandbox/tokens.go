package sandbox

import (
	"cmp"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// CreateToken issues a bearer token.
func (s *Service) CreateToken(caller auth.Caller, request api.CreateToken) (api.Token, error) {
	token := api.Token{Name: request.Name, Role: request.Role, Projects: []api.Text{}, RatePerMinute: request.RatePerMinute}
	if err := caller.May(auth.Administer); err != nil {
		return token, err
	}
	if request.Role == api.Owner && len(request.Projects) > 0 || request.Role != api.Agent && request.Ceiling != "" {
		return token, api.Errorf(api.CodeInvalidRequest, "a token of the %s role cannot be narrowed in that way", request.Role).
			Hintf("An agent's token has projects and a ceiling, a viewer's has projects, and an owner's has neither.")
	}
	for _, path := range request.Projects {
		project, err := s.resolveProject(caller, string(path))
		if err != nil {
			return token, err
		}
		token.Projects = append(token.Projects, api.Text(project))
	}
	if request.Role == api.Agent {
		token.Ceiling = cmp.Or(request.Ceiling, profile.Default)
		if _, err := s.profiles.Named(token.Ceiling); err != nil {
			return token, err
		}
	}
	if request.TTL != "" {
		ttl, err := profile.ParseDuration(request.TTL)
		if err != nil {
			return token, about("ttl", err)
		}
		token.ExpiresAt = new(time.Now().Add(ttl).UTC())
	}
	token, err := s.Tokens.Issue(token)
	if err == nil {
		s.auditAccess(caller, api.AuditTokenCreated, describeToken(token))
	}
	return token, err
}

// ListTokens returns the valid tokens, without their secrets.
func (s *Service) ListTokens(caller auth.Caller) ([]api.Token, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	return s.Tokens.Valid(), nil
}

// RevokeToken ends a token, and the requests that use it.
func (s *Service) RevokeToken(caller auth.Caller, id string) error {
	if err := caller.May(auth.Administer); err != nil {
		return err
	}
	err := s.Tokens.Revoke(id)
	if err == nil {
		s.auditAccess(caller, api.AuditTokenRevoked, id)
	}
	return err
}

// CreateSignIn makes a code that lets one browser in as the owner.
func (s *Service) CreateSignIn(caller auth.Caller) (api.SignIn, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.SignIn{}, err
	}
	in, err := s.signIns.Create(s.Tokens, caller, time.Now())
	if err == nil {
		s.auditAccess(caller, api.AuditSignInCreated, "")
	}
	return in, err
}

// RedeemSignIn trades a code for a token. The code is all the right that it takes.
func (s *Service) RedeemSignIn(code string) (api.Token, error) {
	token, err := s.signIns.Redeem(s.Tokens, code, time.Now())
	if err != nil {
		s.NoteRefusal(api.AuditSignInRefused, err.Error())
	} else {
		s.auditAccess(auth.Caller{ID: token.ID}, api.AuditSignedIn, describeToken(token))
	}
	return token, err
}
