package cli

import (
	"cmp"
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
		completeFlag(cmd, flag, completeWords("none"))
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
		sayWarning(os.Stderr, alert)
	}
	return nil
}

func gcCommand() *cobra.Command {
	var request api.Collect
	var asJSON bool
	cmd := &cobra.Command{
		Use: "gc", Short: "Remove old, stopped sandboxes that hold nothing to review", SuggestFor: []string{"prune", "clean"},
		Long: `Remove stopped sandboxes that have gone unused for a day, with their homes.

A run, start, stop, apply or discard is a use. A sandbox is kept if it has a named
snapshot, or if its draft holds more than git-ignored files. Then unused bases and
results of setup are deleted, and images that have neither a name nor a sandbox.`,
		Example: `  draftbox gc --dry-run
  draftbox gc --older-than 7d`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			collected, err := manager.Collect(ctx, request)
			if err != nil {
				return err
			}
			none := "no stopped sandbox has gone unused for " + cmp.Or(request.OlderThan, "a day") + "; see --older-than"
			return printList(collected, asJSON, none, []string{"NAME", "DISK", "RESULT"}, func(c api.Collected) []string {
				result := "kept for " + c.KeptFor
				if c.Removed && request.DryRun {
					result = "would be removed"
				} else if c.Removed {
					result = "removed"
				}
				return []string{c.Name, formatSize(c.DiskBytes), result}
			})
		}),
	}
	cmd.Flags().StringVar(&request.OlderThan, "older-than", "", "the `DURATION` for which a sandbox must have gone unused (default: 24h)")
	cmd.Flags().BoolVarP(&request.DryRun, "dry-run", "n", false, "only say what would be removed")
	jsonFlag(cmd, &asJSON)
	return cmd
}
