package sandbox

import (
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const maxShares = 100

// seenBy reports whether the sandbox exists as far as the caller can tell.
func (r record) seenBy(caller auth.Caller) bool {
	return caller.Sees(r.target()) || slices.Contains(r.SharedWith, caller.ID)
}

// sees is [record.seenBy] for a run, an event or an approval. It asks who the
// sandbox is shared with now, so that an unshare covers the past too.
func (s *Service) sees(caller auth.Caller, about auth.Target, sandboxID string) bool {
	return caller.Sees(about) || s.sharedWith(caller, sandboxID)
}

func (s *Service) sharedWith(caller auth.Caller, sandboxID string) bool {
	if b := s.boxByID(sandboxID); b != nil {
		return slices.Contains(b.row().SharedWith, caller.ID)
	}
	last, _ := s.lastShares.Load(sandboxID)
	tokens, _ := last.([]string)
	return slices.Contains(tokens, caller.ID)
}

// refuseBorrower keeps an agent from copying a sandbox that is only shared with
// it. The copy would be its own, to give other settings, and would outlast the share.
func (r record) refuseBorrower(caller auth.Caller) error {
	if caller.Sees(r.target()) {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "sandbox %s is shared with this agent, which cannot copy it", r.Name).
		Hintf("Take a snapshot to go back to, or ask the owner to fork it and share the fork.")
}

func (r record) refuseShared(caller auth.Caller) error {
	if caller.Role == api.Owner || len(r.SharedWith) == 0 {
		return nil
	}
	return api.Errorf(api.CodeForbidden, "the owner has shared sandbox %s, so an agent cannot remove it", r.Name).
		Hintf("Stop it, and leave `draftbox rm %s` to the owner.", r.Name)
}

// Share lets an agent work in a sandbox that it did not make.
func (s *Service) Share(caller auth.Caller, ref Ref, request api.Share) (api.Sandbox, error) {
	b, err := s.lockAsIs(caller, auth.Share, ref)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer b.mu.Unlock()
	r := b.row()
	token, err := s.Tokens.Find(request.Token)
	if err == nil {
		err = r.checkShare(token)
	}
	if err != nil || r.CreatedBy == token.ID || slices.Contains(r.SharedWith, token.ID) {
		return r.api(), err
	}
	valid := s.Tokens.Valid()
	shares := slices.DeleteFunc(slices.Clone(r.SharedWith), func(id string) bool {
		return !slices.ContainsFunc(valid, func(t api.Token) bool { return t.ID == id })
	})
	if len(shares) >= maxShares {
		return api.Sandbox{}, api.Errorf(api.CodeTooLarge, "sandbox %s is shared with %d agents already", r.Name, maxShares).
			Hintf("End a share with `draftbox unshare %s TOKEN`.", r.Name)
	}
	err = s.saveShares(b, append(shares, token.ID), "shared it with "+token.ID)
	return b.row().api(), err
}

func (r record) checkShare(token api.Token) error {
	switch {
	case token.Role != api.Agent:
		return api.Errorf(api.CodeInvalidRequest, "%s has the %s role, and only an agent needs a share", token.ID, token.Role).
			Hintf("Name an agent's token from `draftbox token ls`.")
	case r.Project != "" && !slices.Contains(token.Projects, api.Text(r.Project)):
		return api.Errorf(api.CodeForbidden, "%s does not cover the project of sandbox %s", token.ID, r.Name).
			Hintf("Issue one that does with `draftbox token create --role agent --project DIR`.")
	case r.AfterRun != "":
		// The agent's command could be the one whose draft is applied.
		return api.Errorf(api.CodeWrongState, "sandbox %s was made for one command", r.Name).Hintf("Share one from `draftbox create`, or this one once it has been kept.")
	}
	return r.usable("share")
}

// Unshare ends a share. The runs that the agent started go on.
func (s *Service) Unshare(caller auth.Caller, ref Ref, token string) error {
	b, err := s.lockAsIs(caller, auth.Share, ref)
	if err != nil {
		return err
	}
	defer b.mu.Unlock()
	r := b.row()
	// By its id it need not be valid any more.
	if !slices.Contains(r.SharedWith, token) {
		found, err := s.Tokens.Find(token)
		if err != nil {
			return err
		}
		token = found.ID
	}
	i := slices.Index(r.SharedWith, token)
	if i < 0 {
		return api.Errorf(api.CodeNotFound, "sandbox %s is not shared with %s", r.Name, token).Hintf("`draftbox inspect %s` lists its shares.", r.Name)
	}
	return s.saveShares(b, slices.Delete(slices.Clone(r.SharedWith), i, i+1), "stopped sharing it with "+token)
}

func (s *Service) saveShares(b *box, shares []string, detail string) error {
	return s.save(b, update{durable: true, event: b.row().eventAbout(api.EventSandboxUpdated, detail), edit: func(r *record) { r.SharedWith = shares }})
}
