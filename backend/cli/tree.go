package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/cli/help"
)

type entry struct {
	name, group string
	build       func() *cobra.Command
}

// commands is in the order of the help.
func commands() []entry {
	return []entry{
		{"agent", "runs", agentCommand}, {"run", "runs", runCommand}, {"exec", "runs", execCommand}, {"shell", "runs", shellCommand},
		{"attach", "runs", attachCommand}, {"runs", "runs", runsCommand}, {"logs", "runs", logsCommand}, {"kill", "runs", killCommand},

		{"diff", "drafts", diffCommand}, {"apply", "drafts", applyCommand}, {"undo", "drafts", undoCommand},
		{"discard", "drafts", discardCommand}, {"sync", "drafts", syncCommand}, {"open", "drafts", openCommand},
		{"promote", "drafts", promoteCommand}, {"cp", "drafts", cpCommand}, {"snap", "drafts", snapCommand}, {"fork", "drafts", forkCommand},

		{"app", "ui", appCommand}, {"ui", "ui", uiCommand},

		{"create", "sandboxes", createCommand}, {"ls", "sandboxes", lsCommand}, {"inspect", "sandboxes", inspectCommand},
		{"stats", "sandboxes", statsCommand}, {"ps", "sandboxes", psCommand}, {"port", "sandboxes", portCommand},
		{"update", "sandboxes", updateCommand}, {"mount", "sandboxes", mountCommand},
		{"stop", "sandboxes", stopCommand}, {"start", "sandboxes", startCommand}, {"rm", "sandboxes", rmCommand},

		{"approvals", "approvals", approvalsCommand}, {"approve", "approvals", approveCommand}, {"deny", "approvals", denyCommand},
		{"allow", "approvals", allowCommand}, {"revoke", "approvals", revokeCommand}, {"grants", "approvals", grantsCommand},
		{"audit", "approvals", auditCommand},

		{"init", "settings", initCommand}, {"trust", "settings", trustCommand}, {"profile", "settings", profileCommand},
		{"policy", "settings", policyCommand}, {"secret", "settings", secretCommand}, {"tool", "settings", toolCommand},
		{"image", "settings", imageCommand}, {"machine", "settings", machineCommand},

		{"mcp", "outside", mcpCommand}, {"token", "outside", tokenCommand}, {"endpoint", "outside", endpointCommand},
		{"share", "outside", shareCommand}, {"unshare", "outside", unshareCommand},

		{"doctor", "upkeep", doctorCommand},
		{"gc", "upkeep", gcCommand}, {"disk", "upkeep", diskCommand}, {"retention", "upkeep", retentionCommand},
		{"serve", "upkeep", serveCommand}, {"restart", "upkeep", restartCommand}, {"shutdown", "upkeep", shutdownCommand},
		{"version", "upkeep", versionCommand}, {"completion", "upkeep", completionCommand},
	}
}

// Tree returns every command, for what is generated from them or checked against them.
func Tree() *cobra.Command { return newRoot(nil) }

func newRoot(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := parent("draftbox", "Run commands on a draft of your project, in a sandbox, and apply only what you accept")
	root.Long = `Draftbox runs a coding agent, or any command, on a draft of your project, in a
sandbox. It cannot reach your home folder or your keys, it connects only to hosts
that you allow, and nothing that it writes reaches your files until you apply it.`
	root.Example = `  draftbox doctor            # check that sandboxes work here
  draftbox agent claude      # in a project; or codex, gemini, opencode
  draftbox run -- npm test   # or any other command
  draftbox diff NAME         # read what it changed in sandbox NAME
  draftbox apply NAME        # write that to the project
  draftbox ui                # watch, answer and review in a browser`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(flagError)
	root.SetHelpCommand(helpCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { fmt.Print(help.Of(cmd)) })
	version, otherwise := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *version {
			return printVersion()
		}
		return otherwise(cmd, args)
	}
	root.AddGroup(
		&cobra.Group{ID: "runs", Title: "Run something"}, &cobra.Group{ID: "drafts", Title: "Review a draft"},
		&cobra.Group{ID: "ui", Title: "Watch"}, &cobra.Group{ID: "sandboxes", Title: "Keep sandboxes"},
		&cobra.Group{ID: "approvals", Title: "Answer and grant"}, &cobra.Group{ID: "settings", Title: "Set up"},
		&cobra.Group{ID: "outside", Title: "Connect agents from outside"}, &cobra.Group{ID: "upkeep", Title: "Upkeep"},
	)
	entries := commands()
	if i := slices.IndexFunc(entries, func(e entry) bool { return len(args) > 0 && e.name == args[0] }); i >= 0 {
		entries = entries[i : i+1]
	}
	for _, e := range entries {
		cmd := e.build()
		cmd.GroupID = e.group
		root.AddCommand(cmd)
	}
	return root
}

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "Show the help of a command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return unknownCommand(topic, rest[0])
			}
			return topic.Help()
		},
	}
}
