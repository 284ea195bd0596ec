package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func forkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "fork NAME[@SNAP] [NEW]", Short: "Copy a sandbox, as it is or at a snapshot, and print the new name", SuggestFor: []string{"clone", "copy"},
		Example: `  draftbox fork work try-2
  draftbox fork work@before-upgrade try-3`,
		Args: takes(aSandbox, 2), ValidArgsFunction: completeState,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		name, snap, past := strings.Cut(args[0], "@")
		if past && (name == "" || snap == "") {
			return usageError(cmd, "%q is neither NAME nor NAME@SNAP", args[0])
		}
		sandbox, err := manager.Fork(ctx, name, api.Fork{Name: strings.Join(args[1:], ""), Snapshot: snap})
		if err != nil {
			return err
		}
		reportStart(os.Stderr, sandbox, false)
		if asJSON {
			return printJSON(sandbox)
		}
		return printLine(visible(sandbox.Name))
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (o *sandboxOptions) registerTemplate(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.plain.Template, "template", "", "start with the project, base, draft and home of `NAME@SNAP`")
	completeFlag(cmd, "template", completeState)
}
