package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// StdioAgent returns the token of the agent with that name, project and
// ceiling, which is made at first use. Nobody learns its secret.
func (s *Service) StdioAgent(caller auth.Caller, request api.StdioAgent) (api.Token, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.Token{}, err
	}
	project, err := s.resolveProject(caller, string(request.Project))
	if err != nil {
		return api.Token{}, err
	}
	// The ceiling is part of who it is, or a narrower one would inherit wider sandboxes.
	want := api.Token{Name: request.Name, Role: api.Agent, Projects: []api.Text{api.Text(project)}, Ceiling: cmp.Or(request.Ceiling, profile.Default), Stdio: true}
	s.editing.Lock()
	defer s.editing.Unlock()
	if _, err := s.profiles.Named(want.Ceiling); err != nil {
		return api.Token{}, err
	}
	tokens := slices.DeleteFunc(s.Tokens.Valid(), func(t api.Token) bool { return !t.Stdio })
	for _, t := range tokens {
		if t.Name == want.Name && t.Ceiling == want.Ceiling && slices.Equal(t.Projects, want.Projects) {
			return t, nil
		}
	}
	for _, t := range tokens {
		if s.isForsaken(t) && s.Tokens.Revoke(t.ID) == nil {
			s.auditAccess(auth.Caller{ID: api.ByManager}, api.AuditTokenRevoked, t.ID)
		}
	}
	token, err := s.Tokens.Issue(want)
	if token.Secret = ""; err == nil {
		s.auditAccess(caller, api.AuditTokenCreated, describeToken(token))
	}
	return token, err
}

// isForsaken reports whether a stdio agent has neither its project nor a sandbox left.
func (s *Service) isForsaken(t api.Token) bool {
	_, err := os.Stat(string(t.Projects[0]))
	return errors.Is(err, fs.ErrNotExist) && !slices.ContainsFunc(s.boxes(), func(b *box) bool { return b.row().CreatedBy == t.ID })
}

// bearers lists the tokens whose holders cannot start the manager.
func (s *Service) bearers() []api.Token {
	return slices.DeleteFunc(s.Tokens.Valid(), func(t api.Token) bool { return t.Stdio })
}

// StopUnused stops the sandboxes that agents have left with no process. Nobody
// else would, and they would keep the manager and a VM on. Drafts are kept.
func (s *Service) StopUnused(ctx context.Context) {
	bearers := s.bearers()
	for _, b := range s.boxes() {
		r := b.row()
		if r.State != api.Running || r.CreatedAs == nil || r.CreatedAs.Role != api.Agent ||
			slices.ContainsFunc(bearers, func(t api.Token) bool { return t.ID == r.CreatedBy }) {
			continue
		}
		b.mu.Lock()
		if s.isUnused(ctx, b) {
			s.warn("stop an unused sandbox", s.stop(b))
		}
		b.mu.Unlock()
	}
}

func (s *Service) isUnused(ctx context.Context, b *box) bool {
	r := b.row()
	if r.State != api.Running || b.mirror.Load() != nil || len(s.runsOf(r.ID)) > 0 {
		return false
	}
	processes, err := machine.Call(ctx, s.Machine, r.ID, wire.ListProcesses, r.ID)
	return err == nil && len(processes) == 0
}
