package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
)

func snapDiffCommand() *cobra.Command {
	var format diffFormat
	cmd := &cobra.Command{
		Use: "diff NAME SNAP [SNAP]", Short: "Show how a snapshot differs from another, or from the present draft",
		Long: "Show how a snapshot differs from another, or from the present draft.\n\n" +
			"A SNAP can be of another sandbox, as OTHER@SNAP. OTHER@ is that sandbox's present draft.",
		Example: `  draftbox snap diff work before
  draftbox snap diff work before after --stat
  draftbox snap diff work retry@`,
		ValidArgsFunction: completeSnapshots(2),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return usageError(cmd, "`%s` needs the name of a snapshot", cmd.CommandPath())
			}
			return takes(aSandbox, 3)(cmd, args)
		},
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "name-status", "stat") },
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			states := [2]string{1: args[0]}
			for i, snap := range args[1:] {
				if states[i] = strings.TrimSuffix(snap, "@"); !strings.Contains(snap, "@") {
					states[i] = args[0] + "@" + snap
				}
			}
			if format.isPatch() {
				return printPatch(func(w io.Writer) error { return manager.CompareDiff(ctx, states[0], states[1], w) })
			}
			changes, err := manager.Compare(ctx, states[0], states[1], format.stat)
			if err != nil {
				return err
			}
			if err = format.list(changes); changes.Summary.Ignored > 0 && !format.json {
				say(os.Stderr, "left out %s", count(changes.Summary.Ignored, "git-ignored file"))
			}
			return err
		}),
	}
	format.flags(cmd)
	return cmd
}
