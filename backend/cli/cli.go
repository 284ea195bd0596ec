// Package cli is the draftbox command. It is a thin client of the manager:
// every sandboxed command pays for its start, so it links little, does nothing
// in init and builds only the command that was asked for.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const (
	// exitFailed is Draftbox's own failure, where the other codes are a command's.
	exitFailed = 125
	exitSignal = 128
)

// exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// Main runs one command line, given without the program's name, and returns
// the exit code. It leaves signal handlers in place, so the caller must exit.
func Main(args []string) int {
	defer obeyEscapes()()
	root := newRoot(args)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if isBrokenPipe(err) {
		return exitSignal + int(syscall.SIGPIPE)
	}
	printError(os.Stderr, err)
	if slices.Contains([]string{"run", "exec", "shell", "attach", "agent"}, cmd.Name()) {
		return exitFailed
	}
	return 1
}

type entry struct {
	name, group string
	build       func() *cobra.Command
}

// commands is in the order of the help.
func commands() []entry {
	return []entry{
		{"run", "runs", runCommand}, {"exec", "runs", execCommand}, {"shell", "runs", shellCommand},
		{"attach", "runs", attachCommand}, {"runs", "runs", runsCommand}, {"logs", "runs", logsCommand},
		{"kill", "runs", killCommand},
		{"diff", "drafts", diffCommand}, {"apply", "drafts", applyCommand}, {"discard", "drafts", discardCommand},
		{"undo", "drafts", undoCommand}, {"sync", "drafts", syncCommand},
		{"promote", "drafts", promoteCommand}, {"cp", "drafts", cpCommand}, {"open", "drafts", openCommand},
		{"create", "sandboxes", createCommand}, {"ls", "sandboxes", lsCommand}, {"inspect", "sandboxes", inspectCommand},
		{"stats", "sandboxes", statsCommand},
		{"ps", "sandboxes", psCommand},
		{"port", "sandboxes", portCommand},
		{"update", "sandboxes", updateCommand},
		{"mount", "sandboxes", mountCommand},
		{"share", "sandboxes", shareCommand}, {"unshare", "sandboxes", unshareCommand},
		{"stop", "sandboxes", stopCommand}, {"start", "sandboxes", startCommand}, {"rm", "sandboxes", rmCommand},
		{"snap", "sandboxes", snapCommand}, {"fork", "sandboxes", forkCommand},
		{"image", "sandboxes", imageCommand},
		{"gc", "sandboxes", gcCommand}, {"disk", "sandboxes", diskCommand}, {"retention", "sandboxes", retentionCommand},
		{"approvals", "approvals", approvalsCommand}, {"approve", "approvals", approveCommand}, {"deny", "approvals", denyCommand},
		{"allow", "approvals", allowCommand}, {"revoke", "approvals", revokeCommand}, {"grants", "approvals", grantsCommand},
		{"agent", "agents", agentCommand}, {"mcp", "agents", mcpCommand},
		{"secret", "agents", secretCommand}, {"tool", "agents", toolCommand},
		{"app", "ui", appCommand}, {"ui", "ui", uiCommand},
		{"init", "profiles", initCommand}, {"trust", "profiles", trustCommand}, {"profile", "profiles", profileCommand},
		{"policy", "profiles", policyCommand},
		{"doctor", "manager", doctorCommand}, {"endpoint", "manager", endpointCommand}, {"token", "manager", tokenCommand},
		{"machine", "manager", machineCommand}, {"audit", "manager", auditCommand},
		{"serve", "manager", serveCommand}, {"shutdown", "manager", shutdownCommand},
		{"version", "", versionCommand}, {"completion", "", completionCommand},
	}
}

func newRoot(args []string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := parent("draftbox", "Run commands on a draft of your project, in a sandbox, and apply only what you accept")
	root.Example = `  draftbox run -- npm test
  draftbox diff NAME
  draftbox apply NAME`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetFlagErrorFunc(flagError)
	root.SetHelpCommand(helpCommand())
	version, otherwise := root.Flags().Bool("version", false, "print the version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *version {
			return printVersion()
		}
		return otherwise(cmd, args)
	}
	root.AddGroup(
		&cobra.Group{ID: "runs", Title: "Runs:"}, &cobra.Group{ID: "drafts", Title: "Drafts:"},
		&cobra.Group{ID: "sandboxes", Title: "Sandboxes:"}, &cobra.Group{ID: "approvals", Title: "Approvals:"},
		&cobra.Group{ID: "agents", Title: "Agents:"}, &cobra.Group{ID: "ui", Title: "The UI:"},
		&cobra.Group{ID: "profiles", Title: "Profiles:"}, &cobra.Group{ID: "manager", Title: "The manager:"},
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

// action is the work of a command that talks to the manager.
type action func(ctx context.Context, manager *client.Client, args []string) error

// withManager gives do a client that starts the manager at its first request.
func withManager(do action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := checkFlags(cmd); err != nil {
			return err
		}
		home, err := paths.Find()
		if err != nil {
			return err
		}
		return do(cmd.Context(), localClient(home), args)
	}
}

// forEach goes on past a failure, and fails at the end.
func forEach(args []string, do func(arg string) error) (result error) {
	for _, arg := range args {
		if err := do(arg); err != nil {
			printError(os.Stderr, err)
			result = exitCode(1)
		}
	}
	return result
}

// printLine writes one line of data.
func printLine(line string) error {
	_, err := fmt.Println(line)
	return err
}
