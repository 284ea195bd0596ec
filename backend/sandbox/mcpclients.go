package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/agents"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// MCPClients says of each client what an install for project, which may be "", would find.
func (s *Service) MCPClients(caller auth.Caller, project string) ([]api.MCPClient, error) {
	server, err := s.mcpServer(caller, api.MCPInstall{Project: api.Text(project)})
	if err != nil {
		return nil, err
	}
	var list []api.MCPClient
	for _, name := range api.MCPClientNames() {
		config, err := agents.Find(name, os.Environ())
		if err != nil {
			return nil, err
		}
		list = append(list, config.Describe(server))
	}
	return list, nil
}

// InstallMCP puts `draftbox mcp` in a client's config.
func (s *Service) InstallMCP(caller auth.Caller, request api.MCPInstall) (api.MCPClient, error) {
	server, err := s.mcpServer(caller, request)
	if err != nil {
		return api.MCPClient{}, err
	}
	config, err := mcpConfig(request.MCPTarget)
	if err == nil {
		err = config.Check(server)
	}
	if err != nil {
		return api.MCPClient{}, err
	}
	if request.DryRun {
		return config.Describe(server), nil
	}
	return s.editMCP(caller, config, server, api.AuditMCPInstalled, func() (bool, error) { return config.Install(server) })
}

// UninstallMCP takes Draftbox's entry out of a client's config.
func (s *Service) UninstallMCP(caller auth.Caller, target api.MCPTarget) (api.MCPClient, error) {
	server, err := s.mcpServer(caller, api.MCPInstall{})
	if err != nil {
		return api.MCPClient{}, err
	}
	config, err := mcpConfig(target)
	if err != nil {
		return api.MCPClient{}, err
	}
	return s.editMCP(caller, config, server, api.AuditMCPUninstalled, config.Uninstall)
}

func (s *Service) editMCP(caller auth.Caller, config agents.Config, server agents.Server, kind string, edit func() (bool, error)) (api.MCPClient, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	changed, err := edit()
	if err != nil {
		return api.MCPClient{}, err
	}
	client := config.Describe(server)
	if client.Changed = changed; changed {
		s.auditAccess(caller, kind, fmt.Sprintf("%s, in %s", client.Name, client.File))
	}
	return client, nil
}

func mcpConfig(target api.MCPTarget) (agents.Config, error) {
	if len(target.HostEnv) == 0 {
		return agents.Find(target.Client, os.Environ())
	}
	return agents.Find(target.Client, api.Strings(target.HostEnv))
}

// mcpServer checks the caller's right, and says how a client is to reach this manager.
func (s *Service) mcpServer(caller auth.Caller, request api.MCPInstall) (server agents.Server, err error) {
	if err := caller.May(auth.Administer); err != nil {
		return server, err
	}
	server = agents.Server{Program: string(request.Program), Ceiling: request.Ceiling, Env: s.Home.Vars()}
	if request.Project != "" {
		if server.Project, err = s.resolveProject(caller, string(request.Project)); err != nil {
			return server, err
		}
	}
	if request.Ceiling != "" {
		if _, err := s.profiles.Named(request.Ceiling); err != nil {
			return server, err
		}
	}
	if server.Program == "" {
		server.Program, err = paths.Command()
	} else if !filepath.IsAbs(server.Program) {
		err = api.Errorf(api.CodeInvalidRequest, "the program %.200q is not an absolute path", server.Program).Hintf("Give its whole path, or leave it out.")
	}
	return server, err
}
