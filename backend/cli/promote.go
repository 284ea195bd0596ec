package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func promoteCommand() *cobra.Command {
	var (
		artifacts     []string
		to            string
		force, asJSON bool
	)
	cmd := &cobra.Command{
		Use: "promote NAME --artifact PATH --to DIR", Short: "Copy build output from a sandbox into a folder, all or nothing",
		Args: takes(aSandbox, 1), ValidArgsFunction: completeFirstSandbox,
		Example: `  draftbox promote work --artifact dist --to .
  draftbox promote work --artifact target/release/app --artifact /tmp/report.html --to ~/out --force`,
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if len(artifacts) == 0 || slices.Contains(artifacts, "") || to == "" {
			return usageError(cmd, "`draftbox promote` needs --artifact PATH and --to DIR")
		}
		return nil
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		dir, err := absolute(to)
		if err != nil {
			return err
		}
		request := api.Promotion{To: api.Text(dir), Force: force}
		for _, artifact := range artifacts {
			request.Artifacts = append(request.Artifacts, api.Text(filepath.ToSlash(artifact)))
		}
		result, err := manager.Promote(ctx, args[0], request)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(result)
		}
		say(os.Stderr, "promoted %s (%s) to %s", count(len(result.Files), "file"), formatSize(result.Bytes), quotePath(string(result.To)))
		reportHeld(os.Stderr, result.Held, result.LeftOut, len(result.Held))
		return nil
	})
	cmd.Flags().StringArrayVar(&artifacts, "artifact", nil, "a `PATH` of the sandbox, relative to the draft or absolute (repeatable)")
	cmd.Flags().StringVar(&to, "to", "", "the host's `DIR` to copy into, made if need be")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace files that are there")
	jsonFlag(cmd, &asJSON)
	return cmd
}
