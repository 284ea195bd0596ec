package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const aToolServer = "the name of a tool server"

func toolCommand() *cobra.Command {
	return parent("tool", "Register MCP servers that code in a sandbox can call",
		toolAddCommand(), toolLsCommand(), toolShowCommand(), toolRestartCommand(), toolRmCommand())
}

func toolAddCommand() *cobra.Command {
	var request api.AddToolServer
	var env []string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "add NAME {--url URL | -- COMMAND...}", Short: "Register an MCP server, once it has listed its tools",
		Long: `Register an MCP server, once it has listed its tools.

It runs on this computer with your rights, outside every sandbox. A sandbox
reaches its tools only if --tool or its profile names them.`,
		Example: `  draftbox tool add everything -- npx -y @modelcontextprotocol/server-everything
  draftbox tool add search --secret API_KEY=SEARCH_KEY -- search-mcp
  draftbox tool add tracker --url https://example.com/mcp --header 'Authorization: Bearer {TRACKER_KEY}'`,
		Args: toolAddArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) (err error) {
		request.Name = args[0]
		if command := slices.Clone(args[1:]); len(command) > 0 {
			if command[0] != "" && filepath.Base(command[0]) != command[0] {
				if command[0], err = filepath.Abs(command[0]); err != nil {
					return err
				}
			}
			request.Command, request.Path = api.Texts(command), api.Text(os.Getenv("PATH"))
		}
		for _, entry := range env {
			if value, set := os.LookupEnv(entry); set {
				entry += "=" + value
			}
			request.Env = append(request.Env, api.Text(entry))
		}
		server, err := whenUnlocked(ctx, manager, func() (api.ToolServer, error) { return manager.AddToolServer(ctx, request) })
		if err == nil && asJSON {
			return printJSON(server)
		} else if err == nil {
			say(os.Stderr, "%s has %s; give them to a sandbox with `--tool %[1]s`", server.Name, count(server.ToolCount, "tool"))
		}
		return err
	})
	flags := cmd.Flags()
	flags.StringVar(&request.URL, "url", "", "the `URL` of a server that speaks streamable HTTP")
	flags.StringArrayVar(&request.Headers, "header", nil, "send a `HEADER`, as 'Name: value' with {SECRET} for a secret's value (repeatable)")
	flags.StringArrayVar(&request.Secrets, "secret", nil, "give the command a secret, as `[VARIABLE=]SECRET` (repeatable)")
	flags.StringArrayVar(&env, "env", nil, "set a variable as `K=V`, or copy yours as K; it is stored in the clear (repeatable)")
	flags.StringVar(&request.Timeout, "timeout", "", "the `DURATION` that a call may take (default: 60s)")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func toolAddArgs(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case len(args) == 0 || dash == 0:
		return usageError(cmd, "`%s` needs %s", cmd.CommandPath(), aToolServer)
	case dash > 1 || dash < 0 && len(args) > 1:
		return usageError(cmd, "a server has one name, and its command follows --")
	case dash == 1 && len(args) == 1:
		return usageError(cmd, "no command follows --")
	}
	return nil
}

func toolSource(s api.ToolServer) string { return cmp.Or(s.URL, commandLine(api.Strings(s.Command))) }

func toolLsCommand() *cobra.Command {
	return listing[api.ToolServer]{
		short: "List the tool servers", fetch: (*client.Client).ToolServers, none: "no tool servers; `draftbox tool add NAME -- COMMAND` registers one",
		header: []string{"NAME", "STATE", "TOOLS", "SANDBOXES", "SOURCE"},
		row: func(s api.ToolServer) []string {
			return []string{s.Name, s.State, strconv.Itoa(s.ToolCount), cmp.Or(strings.Join(s.Sandboxes, ", "), "-"), toolSource(s)}
		},
	}.command()
}

func toolShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show a server and its tools", SuggestFor: []string{"inspect"},
		Args: takes(aToolServer, 1), ValidArgsFunction: completeToolServers,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			s, err := manager.ToolServer(ctx, args[0])
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(s)
			}
			t := new(table)
			t.field("name", s.Name)
			t.field("source", toolSource(s))
			t.field("state", s.State)
			if s.Problem != nil {
				t.field("problem", append(strings.Split(s.Problem.Message, "\n"), s.Problem.Hint)...)
			}
			t.field("env", api.Strings(s.Env)...)
			t.field("secrets", s.Secrets...)
			t.field("headers", s.Headers...)
			t.field("timeout", time.Duration(s.TimeoutSeconds*float64(time.Second)).String())
			t.field("sandboxes", strings.Join(s.Sandboxes, ", "))
			var tools []string
			for _, tool := range s.Tools {
				tools = append(tools, fmt.Sprintf("%-30s %.100s", tool.Name, strings.Join(strings.Fields(tool.Description), " ")))
			}
			t.field("tools", tools...)
			return t.write(os.Stdout)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func toolRestartCommand() *cobra.Command {
	cmd := eachCommand("restart NAME...", "Start servers anew, and list their tools again", aToolServer, completeToolServers,
		func(manager *client.Client, ctx context.Context, name string) error {
			_, err := whenUnlocked(ctx, manager, func() (api.ToolServer, error) { return manager.RestartToolServer(ctx, name) })
			return err
		})
	cmd.SuggestFor = []string{"refresh", "start"}
	return cmd
}

func toolRmCommand() *cobra.Command {
	return eachCommand("rm NAME...", "Stop servers and forget them, for running sandboxes too", aToolServer, completeToolServers, (*client.Client).RemoveToolServer)
}

// toolFlag adds --tool.
func toolFlag(cmd *cobra.Command, into *[]string) {
	cmd.Flags().StringArrayVar(into, "tool", nil, "let it call `[ask:|deny:]SERVER[.TOOL]`, with * for any characters (repeatable)")
	completeFlag(cmd, "tool", completeToolServers)
}

func describeTools(t *table, rules *api.ToolRules) {
	if rules != nil {
		t.field("tools.allow", inLines(rules.Allow)...)
		t.field("tools.ask", inLines(rules.Ask)...)
		t.field("tools.deny", inLines(rules.Deny)...)
	}
}
