package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
)

func undoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "undo NAME", Short: "Take a sandbox's last apply out of the project",
		Long: `Take a sandbox's last apply out of the project, and show its changes in the
draft again. Repeat it to go further back. If you have since changed one of
those files, nothing is done.`,
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			result, err := manager.Undo(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(result)
			}
			err = writeNameStatus(os.Stdout, result.Undone)
			say(os.Stderr, "took %s out of the project", count(len(result.Undone), "change"))
			return err
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
