package cli

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

// completeSandboxes offers the names not yet given. A Tab never starts the manager.
func completeSandboxes(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	home, err := paths.Find()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	sandboxes, _ := client.IfRunning(home).Sandboxes(ctx)
	for _, sandbox := range sandboxes {
		if strings.HasPrefix(sandbox.Name, prefix) && !slices.Contains(args, sandbox.Name) {
			names = append(names, cobra.CompletionWithDesc(visible(sandbox.Name), string(sandbox.State)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeSandbox is for a command that takes one name and nothing else.
func completeSandbox(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeSandboxes(cmd, args, prefix)
}

// completeFirstSandbox leaves what follows the name to the shell.
func completeFirstSandbox(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeSandboxes(cmd, args, prefix)
}
