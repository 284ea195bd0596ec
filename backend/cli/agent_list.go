package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// agentColumns returns what ls adds to its header and its rows, which is nothing unless a sandbox has an agent.
func agentColumns(ctx context.Context, manager *client.Client, sandboxes []api.Sandbox, asJSON bool) (header []string, row func(api.Sandbox) []string) {
	if asJSON || !slices.ContainsFunc(sandboxes, func(s api.Sandbox) bool { return s.Agent != nil }) {
		return nil, func(api.Sandbox) []string { return nil }
	}
	// The list is worth showing without the counts.
	glances, _ := manager.Overview(ctx)
	changes := map[string]string{}
	for _, g := range glances {
		if g.Summary != nil {
			if changes[g.ID] = count(g.Summary.Changes, "file"); g.Summary.Commits {
				changes[g.ID] += ", commits"
			}
		}
	}
	return []string{"AGENT", "STATUS", "CHANGES"}, func(s api.Sandbox) []string {
		cells := []string{"-", "-", "-"}
		if s.Agent != nil {
			cells[0], cells[1] = s.Agent.Preset, string(s.Agent.Status)
		}
		if counted, ok := changes[s.ID]; ok {
			cells[2] = counted
		}
		return cells
	}
}

// completePreset offers the user's own presets too, if the manager is there to name them.
func completePreset(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	names := []string{"claude", "codex", "gemini", "opencode"}
	if home, err := paths.Find(); err == nil {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		presets, _ := client.IfRunning(home).Presets(ctx)
		for _, p := range presets {
			names = append(names, visible(p.Name))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, prefix) }), cobra.ShellCompDirectiveNoFileComp
}
