package cli

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func retentionCommand() *cobra.Command {
	var request api.SetRetention
	var asJSON bool
	cmd := &cobra.Command{
		Use: "retention", Short: "Show or set how long runs, events and samples are kept",
		Long: `Show or set how long runs, events and samples are kept. What is past a new
limit is deleted at once. Drafts, snapshots and the audit log never are.`,
		Example: `  draftbox retention
  draftbox retention --run-age 7d --runs 1000`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	flags.StringVar(&request.RunAge, "run-age", "", "delete a run and its output this `DURATION` after its end")
	runs := flags.Int("runs", 0, "keep the last `N` runs of each sandbox")
	events := flags.Int("events", 0, "keep the last `N` events")
	flags.StringVar(&request.SampleAge, "sample-age", "", "keep a sandbox's samples for this `DURATION`")
	jsonFlag(cmd, &asJSON)
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, _ []string) (err error) {
		if flags.Changed("runs") {
			request.Runs = runs
		}
		if flags.Changed("events") {
			request.Events = events
		}
		var keep api.Retention
		if request == (api.SetRetention{}) {
			keep, err = manager.Retention(ctx)
		} else {
			keep, err = manager.SetRetention(ctx, request)
		}
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(keep)
		}
		var t table
		t.field("run age", formatWhole(keep.RunAgeSeconds))
		t.field("runs", strconv.Itoa(keep.Runs))
		t.field("events", strconv.Itoa(keep.Events))
		t.field("sample age", formatWhole(keep.SampleAgeSeconds))
		return t.write(os.Stdout)
	})
	return cmd
}

// formatWhole uses the largest unit that loses nothing.
func formatWhole(seconds int64) string {
	for i, unit := range []int64{24 * 60 * 60, 60 * 60, 60} {
		if seconds%unit == 0 {
			return strconv.FormatInt(seconds/unit, 10) + "dhm"[i:i+1]
		}
	}
	return strconv.FormatInt(seconds, 10) + "s"
}
