package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// completeSnapshots offers a sandbox, and then up to most of its snapshots.
func completeSnapshots(most int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 || len(args) > most {
			return completeSandbox(cmd, args, prefix)
		}
		return offerSnapshots(cmd, args[0], "", prefix, args[1:]), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeState offers NAME, and after an @ the snapshots of that sandbox.
func completeState(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	name, snap, past := strings.Cut(prefix, "@")
	if !past || len(args) > 0 {
		return completeSandbox(cmd, args, prefix)
	}
	return offerSnapshots(cmd, name, name+"@", snap, nil), cobra.ShellCompDirectiveNoFileComp
}

func offerSnapshots(cmd *cobra.Command, sandbox, lead, prefix string, given []string) (names []string) {
	home, err := paths.Find()
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	snapshots, _ := client.IfRunning(home).Snapshots(ctx, sandbox)
	for _, s := range snapshots {
		if strings.HasPrefix(s.Name, prefix) && !slices.Contains(given, s.Name) {
			names = append(names, cobra.CompletionWithDesc(visible(lead+s.Name), visible(whyTaken(s)+", "+ago(s.CreatedAt))))
		}
	}
	return names
}
