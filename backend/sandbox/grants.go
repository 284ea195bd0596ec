package sandbox

import (
	"slices"
	"strings"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// grantsFor returns what has been granted to a sandbox in any scope, of the
// grants that start with prefix, and without it. It reads only memory.
func (s *Service) grantsFor(r record, prefix string) (granted []string) {
	for _, g := range s.desk.Grants() {
		if rest, ok := strings.CutPrefix(g.Text(), prefix); ok && g.HoldsFor(r.ID, r.Project) {
			granted = append(granted, rest)
		}
	}
	return granted
}

// grantNet starts both kinds of grant about the network.
const grantNet = "net:"

// parseGrant returns a grant's one spelling.
func (s *Service) parseGrant(text string) (string, error) {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	switch strings.ToLower(kind) + ":" {
	case grantNet:
		return egress.ParseGrant(text)
	case api.GrantCommand:
		return parseCommandGrant(rest)
	case api.GrantTool:
		pattern, err := profile.ParseToolPattern(rest)
		return api.GrantTool + pattern, err
	case api.GrantProfile:
		token, name, _ := strings.Cut(rest, ":")
		if !slices.ContainsFunc(s.Tokens.Valid(), func(t api.Token) bool { return t.ID == token && t.Role == api.Agent }) {
			return "", api.Errorf(api.CodeNotFound, "no agent has a token with the id %.16q", token).Hintf("Write profile:TOKEN:PROFILE, with an id from `draftbox token ls`.")
		}
		p, err := s.profiles.Named(strings.TrimSpace(name))
		return api.GrantProfile + token + ":" + p.Name, err
	}
	return "", api.Errorf(api.CodeInvalidRequest, "%.80q is not a grant", text).
		Hintf("Write net:egress:HOST:PORT, net:host:PORT, 'cmd:FIRST WORDS', tool:SERVER.TOOL or profile:TOKEN:PROFILE.")
}

func parseCommandGrant(words string) (string, error) {
	if words = strings.Join(strings.Fields(words), " "); words == "" || strings.ContainsFunc(words, unicode.IsControl) {
		return "", api.Errorf(api.CodeInvalidRequest, "%.80q is not the start of a command", words).Hintf("Write it as in 'cmd:git push'.")
	}
	return api.GrantCommand + words, nil
}

// grantCovers reports whether wide allows all that narrow does. A command's
// covers only itself, since cmd:git does not lift the rule about `git push`.
func grantCovers(wide, narrow string) bool {
	if pattern, isTool := strings.CutPrefix(wide, api.GrantTool); isTool {
		name, alike := strings.CutPrefix(narrow, api.GrantTool)
		return alike && profile.ToolCovers(pattern, name)
	}
	rule, isRule := strings.CutPrefix(wide, api.GrantEgress)
	host, isHost := strings.CutPrefix(narrow, api.GrantEgress)
	if !isRule || !isHost {
		return wide == narrow
	}
	wanted, err := hostrule.Parse(host)
	_, found := hostrule.Find([]string{rule}, wanted)
	return err == nil && found
}

// commandLiftedBy lets a grant release a command whose rule names other words.
func (s *Service) commandLiftedBy(r record, c judged) func(grant string) bool {
	return func(grant string) bool {
		words, ok := strings.CutPrefix(grant, api.GrantCommand)
		with := c
		with.approved = append(slices.Clip(c.approved), words)
		return ok && s.judgeCommand(s.ctx, r, with).Effect == policy.Allow
	}
}

func (r record) checkNetwork() error {
	if r.netMode() != profile.NetNone {
		return nil
	}
	return api.Errorf(api.CodeWrongState, "sandbox %s has no network, so no grant would let it connect", r.Name).
		Hintf("Make a sandbox with `--net listed` or `--net ask`.")
}

// Allow makes a grant, and releases what waits on it. One that is there already is returned as it is.
func (s *Service) Allow(caller auth.Caller, request api.CreateGrant) (api.Grant, error) {
	if err := caller.May(auth.Decide); err != nil {
		return api.Grant{}, err
	}
	text, err := s.parseGrant(request.Grant)
	if err != nil {
		return api.Grant{}, err
	}
	g := approval.Grant{Grant: api.Grant{Grant: text, Scope: request.Scope}}
	switch named, inProject := request.Sandbox != "", request.Project != ""; {
	case g.Scope == api.ScopeSandbox && named && !inProject:
		err = s.grantToSandbox(caller, request.Sandbox, &g)
	case g.Scope == api.ScopeProject && inProject && !named:
		var project string
		project, err = s.resolveProject(caller, string(request.Project))
		g.Project = api.Text(project)
	case g.Scope != api.ScopeAlways || named || inProject:
		err = api.Errorf(api.CodeInvalidRequest, "the grant does not name what its scope needs").
			Hintf("The scope sandbox takes a sandbox, project takes a project, and always takes neither.")
	}
	if err == nil {
		g, err = s.desk.Allow(g, caller.ID)
	}
	if err != nil {
		return api.Grant{}, err
	}
	s.regrantNetwork()
	return g.Grant, nil
}

func (s *Service) grantToSandbox(caller auth.Caller, name string, g *approval.Grant) error {
	b, err := s.find(caller, auth.Decide, name)
	if err != nil {
		return err
	}
	r := b.row()
	g.SandboxID, g.Sandbox, g.Project, g.CreatedBy = r.ID, r.Name, api.Text(r.Project), r.CreatedBy
	switch err := r.usable("grant to"); {
	case err != nil:
		return err
	case strings.HasPrefix(g.Text(), grantNet):
		return r.checkNetwork()
	case strings.HasPrefix(g.Text(), api.GrantProfile):
		return api.Errorf(api.CodeInvalidRequest, "a sandbox keeps the profile that it was made with").Hintf("Grant a profile for a project, or always.")
	}
	return nil
}

// Revoke ends a grant, and the connections that rest on it.
func (s *Service) Revoke(caller auth.Caller, id string) error {
	err := caller.May(auth.Decide)
	if err == nil {
		err = s.desk.Revoke(id, caller.ID)
	}
	if err == nil {
		s.regrantNetwork()
	}
	return err
}

// Grants lists those that the caller sees, oldest first. A name narrows them to
// those that hold for a sandbox, and a text to that grant in any spelling.
func (s *Service) Grants(caller auth.Caller, name, text string) ([]api.Grant, error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	var within []record
	if name != "" {
		b, err := s.find(caller, auth.Look, name)
		if err != nil {
			return nil, err
		}
		within = append(within, b.row())
	} else if caller.Role == api.Agent {
		for _, b := range s.boxes() {
			if r := b.row(); r.listedFor(caller) {
				within = append(within, r)
			}
		}
	}
	// Only the owner's is read, since a profile's grant tells whether a token exists.
	if text != "" && caller.Role == api.Owner {
		if spelt, err := s.parseGrant(text); err == nil {
			text = spelt
		}
	}
	list := []api.Grant{}
	for _, g := range s.desk.Grants() {
		holds := slices.ContainsFunc(within, func(r record) bool { return g.HoldsFor(r.ID, r.Project) })
		if (text == "" || text == g.Text()) && (name == "" || holds) && seesGrant(caller, g, holds) {
			g.Grant.Grant = shownText(caller, g.Text())
			list = append(list, g.Grant)
		}
	}
	return list, nil
}

// seesGrant shows an agent only what holds for its own sandboxes, or for its token.
func seesGrant(caller auth.Caller, g approval.Grant, holds bool) bool {
	switch {
	case caller.Role != api.Agent:
		return g.Scope == api.ScopeAlways || caller.Sees(g.Target())
	case strings.HasPrefix(g.Text(), api.GrantProfile):
		return strings.HasPrefix(g.Text(), api.GrantProfile+caller.ID+":")
	}
	return holds
}
