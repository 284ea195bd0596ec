package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func syncCommand() *cobra.Command {
	var force, asJSON bool
	var take string
	cmd := &cobra.Command{
		Use: "sync NAME", Short: "Move a draft onto the project's present state",
		Long: `Move a draft onto the project's present state: merge its changes with yours,
and rebase its commits. On a conflict it changes nothing. It ends the sandbox's
processes, and first takes a snapshot with which to undo it. The project is not
touched.`,
		Example: `  draftbox sync work
  draftbox sync work --take project`,
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			name := args[0]
			request, err := syncRequest(ctx, manager, name, take)
			if err != nil {
				return err
			}
			stopped, err := confirmStop(ctx, manager, name, "sync", force)
			if err != nil {
				return err
			}
			result, err := syncSandbox(ctx, manager, name, request)
			if err == nil && result.Moved {
				stopped()
			}
			switch {
			case err != nil:
			case asJSON:
				return printJSON(result)
			case !result.Moved:
				say(os.Stderr, "the project has not changed, so nothing was done")
			default:
				say(os.Stderr, "synced %s: merged %s, rebased %s; to undo it: draftbox snap restore %s %s",
					name, count(len(result.Merged), "file"), count(result.Rebased, "commit"), name, result.Snapshot)
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "do not ask before ending what runs")
	cmd.Flags().StringVar(&take, "take", "", "settle each conflict with one `SIDE`'s whole file: draft or project")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func syncRequest(ctx context.Context, manager *client.Client, name, take string) (request api.Sync, _ error) {
	if take == "" {
		return request, nil
	}
	if take != api.TakeDraft && take != api.TakeProject {
		return request, api.Errorf(api.CodeInvalidRequest, "--take cannot be %q", take).Hintf("Give draft or project.")
	}
	changes, err := manager.Changes(ctx, name, false)
	return api.Sync{Resolutions: taking(take, changes.Changes)}, err
}
