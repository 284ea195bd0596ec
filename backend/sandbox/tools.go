package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/tool"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const auditToolServer = "tool.server"

func (s *Service) newToolRegistry() *tool.Registry {
	return tool.New(tool.Parts{
		Home: s.Home, Vault: s.vault, Untrusted: s.untrustedFolders,
		Changed: func(server, what string) { s.toolEvent(auth.Caller{}, api.EventToolChanged, server+" "+what) },
		Used: func(server, name string) {
			s.audit(record{}, auditSecretUsed, api.ByManager, name+" for the tool server "+server)
			s.warn("record a secret's use", s.vault.Used(name))
		},
	})
}

// toolEvent records a change to a server. It is about no sandbox, so no agent hears of it.
func (s *Service) toolEvent(caller auth.Caller, kind, detail string) {
	if !s.enterBackground() {
		return
	}
	defer s.background.Done()
	s.tell(auth.Target{}, api.Event{Type: kind, Detail: detail, By: caller.ID, As: caller.Holder})
}

// withSandboxes completes what the registry says of a server.
func (s *Service) withSandboxes(server api.ToolServer) api.ToolServer {
	for _, b := range s.boxes() {
		if r := b.row(); r.Tools.Any() && slices.ContainsFunc(server.Tools, func(t api.Tool) bool { return tool.Reaches(r.Tools, server.Name, t.Name) }) {
			server.Sandboxes = append(server.Sandboxes, r.Name)
		}
	}
	slices.Sort(server.Sandboxes)
	return server
}

// ToolServers lists the MCP servers that are registered, without their tools.
func (s *Service) ToolServers(caller auth.Caller) ([]api.ToolServer, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	list := s.tools.List()
	for i := range list {
		list[i] = s.withSandboxes(list[i])
		list[i].Tools = nil
	}
	return list, nil
}

// ToolServer returns one with its tools. It does not start it.
func (s *Service) ToolServer(caller auth.Caller, name string) (api.ToolServer, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.ToolServer{}, err
	}
	server, err := s.tools.Get(name)
	return s.withSandboxes(server), err
}

// AddToolServer starts a server, lists its tools and registers it.
func (s *Service) AddToolServer(ctx context.Context, caller auth.Caller, request api.AddToolServer) (api.ToolServer, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.ToolServer{}, err
	}
	server, err := s.tools.Add(ctx, request)
	if err != nil {
		return server, err
	}
	// A viewer sees the event, and a command or a URL may be private.
	s.toolEvent(caller, api.EventToolAdded, server.Name)
	s.auditAccess(caller, auditToolServer, server.Name+": "+cmp.Or(server.URL, policy.Quote(api.Strings(server.Command))))
	return s.withSandboxes(server), nil
}

// RestartToolServer starts a server anew, and lists its tools again.
func (s *Service) RestartToolServer(ctx context.Context, caller auth.Caller, name string) (api.ToolServer, error) {
	if err := caller.May(auth.Administer); err != nil {
		return api.ToolServer{}, err
	}
	server, err := s.tools.Restart(ctx, name)
	return s.withSandboxes(server), err
}

// RemoveToolServer stops a server and forgets it. Running sandboxes lose it too.
func (s *Service) RemoveToolServer(caller auth.Caller, name string) error {
	err := caller.May(auth.Administer)
	if err == nil {
		err = s.tools.Remove(name)
	}
	if err == nil {
		s.toolEvent(caller, api.EventToolRemoved, strings.ToLower(name))
	}
	return err
}

// overrideTools adds a request's patterns to its profile's.
func overrideTools(p *profile.Profile, request api.CreateSandbox) (err error) {
	for _, entry := range request.Tools {
		if p.Tools, err = p.Tools.With(entry); err != nil {
			return about("tool", err)
		}
	}
	return nil
}

// decideTools takes a profile that has passed the caller's ceiling. It starts no server.
func (s *Service) decideTools(p profile.Profile, guest wire.Hello, r *record) error {
	if r.Tools = p.Tools; !r.Tools.Any() {
		return nil
	}
	if !guest.Tools && !r.guessed {
		return errOldGuest("pass on a tool's calls")
	}
	unmatched := slices.Concat(r.Tools.Allow, r.Tools.Ask)
	for _, server := range s.tools.List() {
		for _, t := range server.Tools {
			unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return profile.ToolCovers(pattern, server.Name+"."+t.Name) })
		}
	}
	if len(unmatched) > 0 {
		r.addWarning("no_such_tool", "See `draftbox tool ls` and `draftbox tool show NAME`, or register a server with `draftbox tool add`.", "no tool matches %s", phrase.SomeOf(unmatched))
	}
	_, err := s.tools.Modules(r.Tools)
	return err
}

// toolsSpec lets a sandbox start without its modules, should a server have grown too large since it was made.
func (s *Service) toolsSpec(r record) *wire.Tools {
	if !r.Tools.Any() {
		return nil
	}
	files, err := s.tools.Modules(r.Tools)
	s.warn("generate the modules of a sandbox's tools", err)
	return &wire.Tools{Files: files}
}
