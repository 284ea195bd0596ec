package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
)

const anAgent = "the id or the name of an agent's token"

func shareCommand() *cobra.Command {
	return &cobra.Command{
		Use: "share NAME TOKEN", Short: "Let an agent work in a sandbox that it did not make",
		Long: `Let an agent work in a sandbox that it did not make.

TOKEN is an id or a name from ` + "`draftbox token ls`" + `, and must cover the sandbox's
project. The agent gets the sandbox's mounts, network, variables and home, even
beyond its ceiling. It cannot apply, remove or fork it.`,
		Example: "  draftbox share work reviewer",
		Args:    takesBoth(aSandbox, anAgent, 2), ValidArgsFunction: completeFirstSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			_, err := manager.Share(ctx, args[0], args[1])
			return err
		}),
	}
}

func unshareCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unshare NAME TOKEN", Short: "Take a shared sandbox back from an agent",
		Args: takesBoth(aSandbox, anAgent, 2), ValidArgsFunction: completeFirstSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return manager.Unshare(ctx, args[0], args[1])
		}),
	}
}
