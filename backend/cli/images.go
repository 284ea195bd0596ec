package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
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

// takesBoth is [takes] for a command that needs two arguments.
func takesBoth(first, second string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return usageError(cmd, "`%s` needs %s too", cmd.CommandPath(), second)
		}
		return takes(first, 2)(cmd, args)
	}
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
		Args: takes(anImage, 1), ValidArgsFunction: completeImage,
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
	_ = cmd.RegisterFlagCompletionFunc("platform", cobra.FixedCompletions([]string{"linux/amd64", "linux/arm64"}, cobra.ShellCompDirectiveNoFileComp))
	jsonFlag(cmd, &asJSON)
	return cmd
}

func imagePushCommand() *cobra.Command {
	return &cobra.Command{
		Use: "push NAME [REF]", Short: "Send an image to a registry, under its own name or as REF",
		Example: "  draftbox image push mine registry.example.com/team/tools:1",
		Args:    takes(anImage, 2), ValidArgsFunction: completeImage,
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
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ls", Aliases: []string{"list"}, Short: "List the images",
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			images, err := manager.Images(ctx)
			if err != nil {
				return err
			}
			header := []string{"NAME", "DIGEST", "PLATFORM", "SOURCE", "SIZE", "ADDED", "SANDBOXES"}
			return printList(images, asJSON, "there is no image; get one with `draftbox image pull REF`", header, func(i api.Image) []string {
				digest := fmt.Sprintf("%.12s", strings.TrimPrefix(i.Digest, "sha256:"))
				return []string{i.Name, digest, i.Platform, i.Source, formatSize(i.Bytes), ago(i.CreatedAt), fmt.Sprint(len(i.Sandboxes))}
			})
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func imageRmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME...", Aliases: []string{"remove"}, Short: "Remove images that no sandbox lies on",
		Args:              func(cmd *cobra.Command, args []string) error { return takes(anImage, len(args))(cmd, args) },
		ValidArgsFunction: completeImages,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return forEach(args, func(name string) error { return manager.RemoveImage(ctx, name) })
		}),
	}
}

// completeImages offers the names not yet given. A Tab never starts the manager.
func completeImages(cmd *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
	home, err := paths.Find()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
	defer cancel()
	images, _ := client.IfRunning(home).Images(ctx)
	for _, image := range images {
		if strings.HasPrefix(image.Name, prefix) && !slices.Contains(args, image.Name) {
			names = append(names, visible(image.Name))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeImage offers only the first argument.
func completeImage(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeImages(cmd, args, prefix)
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
