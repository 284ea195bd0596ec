package sandbox

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// patienceVar sets how long a question waits for its answer.
const patienceVar = "DRAFTBOX_APPROVAL_TIMEOUT"

// openDesk needs the sandboxes to be loaded, and must come before any guest is reached.
func (s *Service) openDesk(ctx context.Context) (err error) {
	parts := approval.Parts{
		Store: s.Store, Tell: s.events.Add, Covers: grantCovers, Warn: s.warn, Patience: approval.DefaultPatience,
		Exists: func(id string) bool { return s.boxByID(id) != nil },
	}
	if err := parseInto(patienceVar, strings.TrimSpace(os.Getenv(patienceVar)), profile.ParseDuration, &parts.Patience); err != nil {
		return err
	}
	s.desk, err = approval.Open(ctx, parts)
	return err
}

// sandboxID turns a name into an id, and leaves "" as it is.
func (s *Service) sandboxID(caller auth.Caller, name string) (string, error) {
	if name == "" {
		return "", caller.May(auth.Look)
	}
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return "", err
	}
	return b.row().ID, nil
}

// Approvals lists those in a state, or with "" all, oldest first. Name may be "" too.
func (s *Service) Approvals(caller auth.Caller, state, name string) ([]api.Approval, error) {
	id, err := s.sandboxID(caller, name)
	if err != nil {
		return nil, err
	}
	list := []api.Approval{}
	for _, q := range s.desk.List(state) {
		if s.sees(caller, q.Target(), q.SandboxID) && (id == "" || id == q.SandboxID) {
			list = append(list, shownApproval(caller, q.Approval))
		}
	}
	return list, nil
}

// Approval returns one, and with wait only when it no longer waits.
func (s *Service) Approval(ctx context.Context, caller auth.Caller, id string, wait bool) (api.Approval, error) {
	if err := caller.May(auth.Look); err != nil {
		return api.Approval{}, err
	}
	q, err := s.desk.Get(ctx, id, false)
	if err == nil && !s.sees(caller, q.Target(), q.SandboxID) {
		err = approval.ErrNotFound(id)
	}
	if err == nil && wait {
		q, err = s.desk.Get(ctx, id, true)
	}
	if err != nil {
		return api.Approval{}, err
	}
	return shownApproval(caller, q.Approval), nil
}

// Answer settles an approval that waits or was missed. If an approved apply fails, that is the error.
func (s *Service) Answer(caller auth.Caller, id string, answer api.Answer) (api.Approval, error) {
	if err := caller.May(auth.Decide); err != nil {
		return api.Approval{}, err
	}
	q, err := s.desk.Answer(id, answer, caller.ID, func(q approval.Question) *api.Error {
		_, err := s.Apply(s.ctx, caller, Ref{Name: q.SandboxID}, api.Selection{Paths: q.Paths, Review: q.Review})
		known, ok := errors.AsType[*api.Error](err)
		if !ok && err != nil {
			s.warn("apply what was approved", err)
			known = api.Errorf(api.CodeInternal, "the draft was not applied").Hintf("See manager.log in Draftbox's state folder, and ask again.")
		}
		return known
	})
	switch {
	case err != nil:
		return api.Approval{}, err
	case q.Error != nil:
		return api.Approval{}, new(*q.Error)
	case q.Answer.Scope != api.ScopeOnce:
		s.regrantNetwork()
	}
	return q.Approval, nil
}
