package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const anImage = "the name of an image"

func imageCommand() *cobra.Command {
	cmd := parent("image", "Get, keep and share the root file systems that sandboxes run on",
		imagePullCommand(), imageImportCommand(), imageCommitCommand(), imageExportCommand(), imagePushCommand(), imageLsCommand(), imageRmCommand(),
	)
	cmd.SuggestFor = []string{"images", "pull", "push", "import", "export"}
	cmd.Example = `  draftbox image pull debian:12
  draftbox run --image debian:12 -- cat /etc/os-release`
	return cmd
}

// printImage gives the name of a new image as data, and the rest to a person.
func printImage(image api.Image, asJSON bool) error {
	if asJSON {
		return printJSON(image)
	}
	if isTerminal(os.Stderr) {
		say(os.Stderr, "%s in %s, for %s: %s", formatSize(image.Bytes), count(image.Layers, "layer"), image.Platform, image.Digest)
	}
	return printLine(visible(image.Name))
}

func imagePullCommand() *cobra.Command {
	var platform string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "pull REF", Short: "Get an image from its registry, and print its name",
		Example: `  draftbox image pull debian:12
  draftbox image pull --platform linux/arm64 registry.example.com/team/tools:1`,
		Args: takes(anImage, 1), ValidArgsFunction: onlyFirst(completeImages, cobra.ShellCompDirectiveNoFileComp),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			stop := showImageTransfer(ctx, manager, "pull")
			image, err := manager.PullImage(ctx, api.PullImage{Name: args[0], Platform: platform})
			if stop(); err != nil {
				return err
			}
			return printImage(image, asJSON)
		}),
	}
	cmd.Flags().StringVar(&platform, "platform", "", "the `PLATFORM`, such as linux/arm64 (default: the default machine's)")
	completeFlag(cmd, "platform", completeWords("linux/amd64", "linux/arm64"))
	jsonFlag(cmd, &asJSON)
	return cmd
}

func imagePushCommand() *cobra.Command {
	return &cobra.Command{
		Use: "push NAME [REF]", Short: "Send an image to a registry, under its own name or as REF",
		Example: "  draftbox image push mine registry.example.com/team/tools:1",
		Args:    takes(anImage, 2), ValidArgsFunction: onlyFirst(completeImages, cobra.ShellCompDirectiveNoFileComp),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			stop := showImageTransfer(ctx, manager, "push")
			err := manager.PushImage(ctx, api.PushImage{Name: args[0], To: strings.Join(args[1:], "")})
			if stop(); err == nil {
				say(os.Stderr, "pushed %s", args[len(args)-1])
			}
			return err
		}),
	}
}

func imageLsCommand() *cobra.Command {
	cmd := listing[api.Image]{
		short: "List the images", fetch: (*client.Client).Images, none: "there is no image; get one with `draftbox image pull REF`",
		header: []string{"NAME", "DIGEST", "PLATFORM", "SOURCE", "SIZE", "ADDED", "SANDBOXES"},
		row: func(i api.Image) []string {
			digest := fmt.Sprintf("%.12s", strings.TrimPrefix(i.Digest, "sha256:"))
			return []string{i.Name, digest, i.Platform, i.Source, formatSize(i.Bytes), ago(i.CreatedAt), fmt.Sprint(len(i.Sandboxes))}
		},
	}.command()
	cmd.Aliases = []string{"list"}
	return cmd
}

func imageRmCommand() *cobra.Command {
	cmd := eachCommand("rm NAME...", "Remove images that no sandbox lies on", anImage, completeImages, (*client.Client).RemoveImage)
	cmd.Aliases = []string{"remove"}
	return cmd
}

// showImageTransfer keeps one line of a terminal on the newest transfer of a kind, until stop is called.
func showImageTransfer(ctx context.Context, manager *client.Client, action string) (stop func()) {
	return showProgress(ctx, func(ctx context.Context) string { return describeImageTransfer(ctx, manager, action) })
}

// describeImageTransfer is "" if there is none.
func describeImageTransfer(ctx context.Context, manager *client.Client, action string) string {
	// The call that is waited for reports any failure.
	transfers, _ := manager.ImageTransfers(ctx)
	for _, t := range slices.Backward(transfers) {
		switch {
		case t.Action != action:
		case t.TotalBytes == 0:
			return fmt.Sprintf("%sing %.40s: %s", action, visible(t.Name), formatSize(t.Bytes))
		case t.Bytes >= t.TotalBytes && action != "push":
			return fmt.Sprintf("checking the layers of %.40s", visible(t.Name))
		default:
			return fmt.Sprintf("%sing %.40s: %s of %s", action, visible(t.Name), formatSize(min(t.Bytes, t.TotalBytes)), formatSize(t.TotalBytes))
		}
	}
	return ""
}

func imageCommitCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "commit SANDBOX NAME", Short: "Make an image of a sandbox's root, and print its name",
		Long: `Make an image of a sandbox's own, with its writes to the root as one more layer.

The draft, the home, /tmp, mounts and secrets are not in it. The sandbox is paused meanwhile.`,
		Example: `  draftbox create --name tools --image debian:13
  draftbox exec tools -- sh -c 'apt-get update && apt-get install -y make'
  draftbox image commit tools debian-make`,
		Args: takesBoth(aSandbox, "a name for the image", 2), ValidArgsFunction: completeFirstSandbox,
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
