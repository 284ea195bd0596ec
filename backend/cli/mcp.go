package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/relay"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const agentCaveat = "The agent role is a wall only for an agent with no shell on this computer, since any program of yours can run `draftbox approve`."

func mcpCommand() *cobra.Command {
	var project, folder, ceiling, name string
	cmd := parent("mcp", "Serve MCP on stdio for an agent, or install that in its config", mcpInstallCommand(), mcpUninstallCommand())
	cmd.Long = `Serve MCP on stdin and stdout, as an agent of this folder's project. An MCP
client runs this; ` + "`draftbox mcp install`" + ` tells it to.

The same name, project and profile are the same agent, so that it finds its
sandboxes again the next time.

` + agentCaveat
	cmd.Example = `  draftbox mcp install claude-code
  draftbox mcp --project ~/shop --profile strict --name review-bot`
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		request, refusal := stdioAgent(project, folder, ceiling)
		if isTerminal(os.Stdin) {
			if refusal != nil {
				return refusal
			}
			say(os.Stderr, "waiting for an MCP client's messages; `draftbox mcp install CLIENT` connects one")
		}
		// A refusal is an answer too, which a client shows where it would hide an exit.
		last := refusal
		// Or all the calls of a session would have one trace id.
		manager.JoinTrace("")
		r := relay.Relay{Post: manager.PostMCP, Out: os.Stdout, Warn: func(text string) { say(os.Stderr, "%s", text) }}
		r.Identify = func(ctx context.Context, client string) (string, error) {
			if refusal != nil {
				return "", refusal
			}
			request.Name = cmp.Or(name, client, "mcp")
			token, err := manager.StdioAgent(ctx, request)
			last = withProjectHint(err)
			return token.ID, last
		}
		if err := r.Run(ctx, os.Stdin); err != nil {
			return err
		}
		return last
	})
	projectFlag(cmd, &project)
	cmd.Flags().StringVar(&folder, "folder", "", "find the project from `DIR`, in place of the working folder")
	cmd.Flags().StringVar(&ceiling, "profile", "", "the widest `PROFILE` that the agent may use (default: standard)")
	cmd.Flags().StringVar(&name, "name", "", "the `AGENT`'s name in lists and the audit log (default: the client's own)")
	return cmd
}

func stdioAgent(named, folder, ceiling string) (api.StdioAgent, error) {
	project, err := findProject(cmp.Or(named, folder))
	if err == nil && named == "" {
		// Or an editor that has a subfolder open would shed the repository's rules.
		project = projectOf(project)
	}
	if err == nil && isTooWide(project) {
		err = api.Errorf(api.CodeInvalidProject, "%s cannot be a project: it is or holds your home folder, with your keys", project)
	}
	return api.StdioAgent{Project: api.Text(project), Ceiling: ceiling}, withProjectHint(err)
}

// withProjectHint replaces a hint that names what only other commands take.
func withProjectHint(err error) error {
	if known, ok := errors.AsType[*api.Error](err); ok && known.Code == api.CodeInvalidProject {
		return known.Hintf("Open your project's folder in the client, or name it with --project DIR, as in `draftbox mcp install CLIENT --project DIR`.")
	}
	return err
}
