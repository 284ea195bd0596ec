package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func diskCommand() *cobra.Command {
	var limits api.SetDiskLimits
	var asJSON bool
	cmd := &cobra.Command{
		Use: "disk", Short: "Show the space that sandboxes hold, or limit it", SuggestFor: []string{"df", "du", "usage"},
		Example: `  draftbox disk
  draftbox disk --cap 50g --alert 5g`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) (err error) {
			var disk api.Disk
			if limits == (api.SetDiskLimits{}) {
				disk, err = manager.Disk(ctx)
			} else {
				disk, err = manager.SetDiskLimits(ctx, limits)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(disk)
			}
			return printDisk(disk)
		}),
	}
	cmd.Flags().StringVar(&limits.Cap, "cap", "", "past this total `SIZE`, make no frozen sandbox, fork or named snapshot; or none")
	cmd.Flags().StringVar(&limits.Alert, "alert", "", "warn of a sandbox that holds more than this `SIZE`; or none")
	for _, flag := range []string{"cap", "alert"} {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions([]string{"none"}, cobra.ShellCompDirectiveNoFileComp))
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printDisk(disk api.Disk) error {
	var sandboxes, totals table
	if len(disk.Sandboxes) > 0 {
		sandboxes.row("NAME", "WRITES", "SNAPSHOTS", "TOTAL")
		for _, s := range disk.Sandboxes {
			sandboxes.row(s.Name, formatSize(s.WriteBytes), formatSize(s.SnapshotBytes), formatSize(s.WriteBytes+s.SnapshotBytes))
		}
		sandboxes.row("", "", "", "")
	}
	limit := func(bytes int64) string {
		if bytes == 0 {
			return "none"
		}
		return formatSize(bytes)
	}
	totals.field("shared bases", formatSize(disk.BaseBytes))
	if disk.ImageBytes > 0 {
		totals.field("images", formatSize(disk.ImageBytes))
	}
	totals.field("total", formatSize(disk.TotalBytes))
	totals.field("free", formatSize(disk.FreeBytes))
	totals.field("cap", limit(disk.Limits.CapBytes))
	totals.field("alert", limit(disk.Limits.AlertBytes))
	for _, t := range []table{sandboxes, totals} {
		if err := t.write(os.Stdout); err != nil {
			return err
		}
	}
	for _, alert := range disk.Alerts {
		say(os.Stderr, "warning: %s", alert.Message)
		sayHint(os.Stderr, alert.Hint)
	}
	return nil
}
