package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func aClient() string { return "a client: " + strings.Join(api.MCPClientNames(), ", ") }

// mcpTarget sends our own variables, since the manager may have been started with others.
func mcpTarget(cmd *cobra.Command, name string) (api.MCPTarget, error) {
	target := api.MCPTarget{Client: strings.Join(strings.Fields(strings.ToLower(name)), "-")}
	if !slices.Contains(api.MCPClientNames(), target.Client) {
		return target, suggest(usageError(cmd, "%q is not %s", name, aClient()), "", target.Client, api.MCPClientNames())
	}
	for _, variable := range api.MCPClientVars() {
		target.HostEnv = append(target.HostEnv, api.Text(variable+"="+os.Getenv(variable)))
	}
	return target, nil
}

func mcpInstallCommand() *cobra.Command {
	var request api.MCPInstall
	var project string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "install CLIENT", Short: "Add Draftbox to an MCP client's config", SuggestFor: []string{"add"},
		Long: `Add Draftbox to your own config of an MCP client, and leave the rest of that file
as it is. CLIENT is one of ` + strings.Join(api.MCPClientNames(), ", ") + ".\n\n" + agentCaveat,
		Example: `  draftbox mcp install codex
  draftbox mcp install claude-desktop --project ~/shop`,
		Args: takes(aClient(), 1), ValidArgs: api.MCPClientNames(),
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) (err error) {
		if request.MCPTarget, err = mcpTarget(cmd, args[0]); err != nil {
			return err
		}
		// Claude Desktop has no working folder, so ours stands in.
		if project != "" || request.Client == "claude-desktop" {
			agent, err := stdioAgent(project, "", "")
			if err != nil {
				return err
			}
			request.Project = agent.Project
		}
		program, err := paths.Command()
		if err != nil {
			return err
		}
		request.Program = api.Text(program)
		installed, err := manager.InstallMCP(ctx, request)
		switch {
		case err != nil:
			return withProjectHint(err)
		case asJSON:
			return printJSON(installed)
		case request.DryRun:
			say(os.Stderr, "this belongs in %s", installed.File)
			_, err = fmt.Print(installed.Config)
			return err
		case installed.Changed:
			say(os.Stderr, "added Draftbox to %s; restart %s to use it", installed.File, installed.Title)
		default:
			say(os.Stderr, "%s has Draftbox already", installed.File)
		}
		if installed.Project != "" {
			say(os.Stderr, "its project is %s; --project names another", installed.Project)
		}
		sayHint(os.Stderr, agentCaveat)
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&project, "project", "", "always work on the project in `DIR` (default: the folder that the client has open)")
	flags.StringVar(&request.Ceiling, "profile", "", "the widest `PROFILE` that the agent may use (default: as it is, or standard)")
	flags.BoolVar(&request.DryRun, "print", false, "print the entry, and write nothing")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func mcpUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "uninstall CLIENT", Short: "Take Draftbox out of an MCP client's config", SuggestFor: []string{"rm", "remove"},
		Args: takes(aClient(), 1), ValidArgs: api.MCPClientNames(),
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		target, err := mcpTarget(cmd, args[0])
		if err != nil {
			return err
		}
		removed, err := manager.UninstallMCP(ctx, target)
		if err == nil && removed.Changed {
			say(os.Stderr, "took Draftbox out of %s; its sandboxes are kept", removed.File)
		} else if err == nil {
			say(os.Stderr, "%s has no entry for Draftbox", removed.File)
		}
		return err
	})
	return cmd
}
