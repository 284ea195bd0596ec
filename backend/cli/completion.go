package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use: "completion bash|zsh|fish|powershell", Short: "Print the completion script for a shell",
		Example: `  source <(draftbox completion bash)
  draftbox completion fish > ~/.config/fish/completions/draftbox.fish`,
		Args: takes("a shell: bash, zsh, fish or powershell", 1), ValidArgs: shells,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return root.GenZshCompletion(os.Stdout)
			case "fish":
				return root.GenFishCompletion(os.Stdout, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(os.Stdout)
			}
			return suggest(usageError(cmd, "unknown shell %q", args[0]), "", args[0], shells)
		},
	}
}

// ifRunning returns what a running manager lists at once, and otherwise nothing.
func ifRunning[T any](ctx context.Context, fetch func(*client.Client, context.Context) ([]T, error)) (_ []T, answered bool) {
	home, err := paths.Find()
	if err != nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	items, err := fetch(client.IfRunning(home), ctx)
	return items, err == nil
}

// offerNames offers the names that start with prefix and are not yet given. A Tab never starts the manager.
func offerNames[T any](items []T, given []string, prefix string, describe func(T) (name, about string)) (names []string, _ cobra.ShellCompDirective) {
	for _, item := range items {
		if name, about := describe(item); strings.HasPrefix(name, prefix) && !slices.Contains(given, name) {
			names = append(names, visible(name)+only(about != "", "\t"+visible(about)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeFlag offers for a flag's value what complete does for a first argument.
func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return complete(cmd, nil, prefix)
	})
}

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// onlyFirst completes one argument, and tells the shell what to do about the rest.
func onlyFirst(complete cobra.CompletionFunc, rest cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, rest
		}
		return complete(cmd, args, prefix)
	}
}

func completeSandboxes(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	sandboxes, _ := ifRunning(cmd.Context(), (*client.Client).Sandboxes)
	return offerNames(sandboxes, args, prefix, func(s api.Sandbox) (string, string) { return s.Name, string(s.State) })
}

// completeSandbox is for a command that takes one name and no path.
func completeSandbox(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return onlyFirst(completeSandboxes, cobra.ShellCompDirectiveNoFileComp)(cmd, args, prefix)
}

// completeFirstSandbox leaves what follows the name to the shell.
func completeFirstSandbox(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return onlyFirst(completeSandboxes, cobra.ShellCompDirectiveDefault)(cmd, args, prefix)
}

func completeImages(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	images, _ := ifRunning(cmd.Context(), (*client.Client).Images)
	return offerNames(images, args, prefix, func(i api.Image) (string, string) { return i.Name, "" })
}

func completeSecrets(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	secrets, _ := ifRunning(cmd.Context(), (*client.Client).Secrets)
	return offerNames(secrets, args, prefix, func(s api.Secret) (string, string) { return s.Name, "" })
}

func completeToolServers(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	servers, _ := ifRunning(cmd.Context(), (*client.Client).ToolServers)
	return offerNames(servers, args, prefix, func(s api.ToolServer) (string, string) { return s.Name, "" })
}

// completePresets offers the user's own too, if the manager is there to name them.
func completePresets(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	presets, answered := ifRunning(cmd.Context(), (*client.Client).Presets)
	if !answered {
		presets = []api.Preset{{Name: "claude"}, {Name: "codex"}, {Name: "gemini"}, {Name: "opencode"}}
	}
	return offerNames(presets, args, prefix, func(p api.Preset) (string, string) { return p.Name, "" })
}

func completeMachine(withPods bool) cobra.CompletionFunc {
	return onlyFirst(func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		machines, answered := ifRunning(cmd.Context(), (*client.Client).Machines)
		if !answered {
			machines = []api.Machine{{Name: api.MachineLima}}
		}
		machines = slices.DeleteFunc(machines, func(m api.Machine) bool { return m.Pool != "" && !withPods })
		return offerNames(machines, nil, prefix, func(m api.Machine) (string, string) { return m.Name, string(m.State) })
	}, cobra.ShellCompDirectiveNoFileComp)
}

// completeSnapshots offers a sandbox, and then up to most of its snapshots.
func completeSnapshots(most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 || len(args) > most {
			return completeSandbox(cmd, args, prefix)
		}
		return offerSnapshots(cmd, args[0], "", prefix, args[1:])
	}
}

// completeState offers NAME, and after an @ the snapshots of that sandbox.
func completeState(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	name, _, past := strings.Cut(prefix, "@")
	if !past || len(args) > 0 {
		return completeSandbox(cmd, args, prefix)
	}
	return offerSnapshots(cmd, name, name+"@", prefix, nil)
}

func offerSnapshots(cmd *cobra.Command, sandbox, lead, prefix string, given []string) ([]string, cobra.ShellCompDirective) {
	snapshots, _ := ifRunning(cmd.Context(), func(manager *client.Client, ctx context.Context) ([]api.Snapshot, error) {
		return manager.Snapshots(ctx, sandbox)
	})
	return offerNames(snapshots, given, prefix, func(s api.Snapshot) (string, string) { return lead + s.Name, whyTaken(s) + ", " + ago(s.CreatedAt) })
}
