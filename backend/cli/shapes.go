package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/client"
)

// listing is a command that takes no argument, and lists what the manager has.
type listing[T any] struct {
	short string
	fetch func(*client.Client, context.Context) ([]T, error)
	// none is the next step, for an empty list.
	none   string
	header []string
	row    func(T) []string
	// after, unless it is nil, tells a person what the table cannot.
	after func([]T)
}

func (l listing[T]) command() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ls", Short: l.short, SuggestFor: []string{"list", "status"},
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			items, err := l.fetch(manager, ctx)
			if err != nil {
				return err
			}
			if err = printList(items, asJSON, l.none, l.header, l.row); l.after != nil && !asJSON {
				l.after(items)
			}
			return err
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// eachCommand does the same to every argument. what names one, for when there is none.
func eachCommand(use, short, what string, complete cobra.CompletionFunc, do func(*client.Client, context.Context, string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: takes(what, many), ValidArgsFunction: complete,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return forEach(args, func(arg string) error { return do(manager, ctx, arg) })
		}),
	}
	if cmd.Name() == "rm" {
		cmd.SuggestFor = []string{"remove", "delete", "revoke"}
	}
	return cmd
}

// parent returns a command that only holds others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(cmd, args[0])
			}
			return cmd.Help()
		},
	}
	// A misspelt command is the mistake to report, not the flags that follow it.
	cmd.Flags().SetInterspersed(false)
	cmd.AddCommand(children...)
	return cmd
}

// forEach goes on past a failure, and fails at the end.
func forEach(args []string, do func(arg string) error) (result error) {
	for _, arg := range args {
		if err := do(arg); err != nil {
			printError(os.Stderr, err)
			result = exitCode(1)
		}
	}
	return result
}
