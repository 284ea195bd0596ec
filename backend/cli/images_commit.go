package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func imageCommitCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "commit SANDBOX NAME", Short: "Make an image of a sandbox's root, and print its name",
		Long: `Make an image of a sandbox's own, with its writes to the root as one more layer.

The draft, the home, /tmp, mounts and secrets are not in it. The sandbox is paused meanwhile.`,
		Example: `  draftbox create --name tools --image debian:13
  draftbox exec tools -- sh -c 'apt-get update && apt-get install -y make'
  draftbox image commit tools debian-make`,
		Args: takesSecond("a name for the image", 2), ValidArgsFunction: completeFirstSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		image, err := manager.CommitImage(ctx, args[0], api.CommitImage{Name: args[1]})
		if err != nil {
			return err
		}
		return printImage(image, asJSON)
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}
