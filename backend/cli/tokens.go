package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func tokenCommand() *cobra.Command {
	return parent("token", "Issue, list and revoke tokens for the HTTP API", tokenCreateCommand(), tokenLsCommand(), tokenRmCommand())
}

func tokenCreateCommand() *cobra.Command {
	var request api.CreateToken
	var projects []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "create --role ROLE", Short: "Issue a token and print it, this once",
		Long: `Issue a token and print it, this once.

An agent works in sandboxes on its projects and cannot apply. A viewer only
looks. An owner may do anything. A role holds only for an agent with no shell
on this computer, since any program of yours can run draftbox as the owner.`,
		Example: `  draftbox token create --role agent --ttl 30d
  draftbox token create --role viewer --project ~/shop --name dashboard`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, _ []string) (err error) {
		if request.Role != api.Agent && request.Role != api.Viewer && request.Role != api.Owner {
			return suggest(usageError(cmd, "--role must be agent, viewer or owner"), "--role ", string(request.Role), []string{"agent", "viewer", "owner"})
		}
		if cmd.Flags().Changed("rate") && request.RatePerMinute < 1 {
			return usageError(cmd, "--rate is %d, but must be at least 1", request.RatePerMinute)
		}
		if request.Ceiling, err = profileRef(request.Ceiling); err != nil {
			return err
		}
		implied := request.Role == api.Agent && len(projects) == 0
		if implied {
			projects = []string{""}
		}
		for _, named := range projects {
			project, err := findProject(named)
			if err != nil {
				return err
			}
			request.Projects = append(request.Projects, api.Text(project))
		}
		token, err := manager.CreateToken(ctx, request)
		if err != nil {
			return err
		}
		if implied {
			say(os.Stderr, "the token is for the project %s; --project names others", request.Projects[0])
		}
		if asJSON {
			return printJSON(token)
		}
		return printLine(token.Secret)
	})
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "the `ROLE`: agent, viewer or owner")
	flags.StringArrayVar(&projects, "project", nil, "a project's `DIR` that it reaches (repeatable; an agent's default: the current one)")
	flags.StringVar(&request.Name, "name", "", "a `NAME` to know it by")
	flags.StringVar(&request.TTL, "ttl", "", "it expires after this `DURATION`, such as 30d")
	flags.IntVar(&request.RatePerMinute, "rate", 0, "at most `N` requests a minute (default: 60000)")
	flags.StringVar(&request.Ceiling, "profile", "", "the widest `PROFILE` that an agent may use (default: standard)")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func tokenLsCommand() *cobra.Command {
	return listing[api.Token]{
		short: "List the valid tokens", fetch: (*client.Client).Tokens, none: "no tokens; `draftbox token create` issues one",
		header: []string{"ID", "NAME", "ROLE", "CEILING", "EXPIRES", "PROJECTS"},
		row: func(t api.Token) []string {
			return []string{
				t.ID, cmp.Or(t.Name, "-"), string(t.Role), cmp.Or(t.Ceiling, "-"),
				cmp.Or(formatTime(t.ExpiresAt), "never"), cmp.Or(strings.Join(api.Strings(t.Projects), ", "), "-"),
			}
		},
	}.command()
}

func tokenRmCommand() *cobra.Command {
	return eachCommand("rm ID...", "Revoke tokens", "the id of a token", cobra.NoFileCompletions, (*client.Client).RevokeToken)
}
