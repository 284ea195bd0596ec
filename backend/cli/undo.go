package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func undoCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "undo NAME", Short: "Take a sandbox's last apply out of the project",
		Long: `Take a sandbox's last apply out of the project, and show its changes in the
draft again. Repeat it to go further back. If you have since changed one of
those files, nothing is done.`,
		Example: `  draftbox undo work`,
		Args:    takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			result, err := manager.Undo(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(result)
			}
			err = writeNameStatus(os.Stdout, result.Undone)
			reportUndo(os.Stderr, args[0], result)
			return err
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func reportUndo(w io.Writer, name string, result api.UndoResult) {
	if len(result.Undone) > 0 || len(result.Reopened) == 0 {
		back := only(len(result.Undone) > 0 && len(result.Missing) == 0, ", and back into the draft")
		say(w, "took %s out of the project%s", count(len(result.Undone), "change"), back)
	}
	if len(result.Reopened) > 0 {
		say(w, "took back the choice of the project's side in %s", count(len(result.Reopened), "conflict"))
	}
	for _, path := range result.Missing {
		say(w, "warning: the draft's diff does not show %q again", path)
	}
	if len(result.Missing) > 0 {
		say(w, "an earlier snapshot may hold that work: %s", commandLine([]string{"draftbox", "snap", "ls", name}))
	}
	for _, warning := range result.Warnings {
		say(w, "warning: %s", warning)
	}
}
