package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// draftAction is the work of a command that takes NAME [PATH...].
type draftAction func(ctx context.Context, manager *client.Client, name string, paths []string) error

func draftCommand(verb, short, example string, do draftAction) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME [PATH...]", Short: short, Example: example,
		Args: takes(aSandbox, many), ValidArgsFunction: completeFirstSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			name, paths := args[0], args[1:]
			if len(paths) > 0 {
				sandbox, err := manager.Sandbox(ctx, name)
				if err != nil {
					return err
				}
				// A current folder that is gone lies in no project.
				dir, _ := currentDir()
				if paths, err = draftPaths(string(sandbox.Project), dir, paths); err != nil {
					return err
				}
			}
			return do(ctx, manager, name, paths)
		}),
	}
}

func diffCommand() *cobra.Command {
	var nameStatus, stat, asJSON bool
	cmd := draftCommand("diff", "Show how a draft differs from the project", `  draftbox diff work
  draftbox diff work --name-status src
  draftbox diff work > work.patch`, func(ctx context.Context, manager *client.Client, name string, paths []string) error {
		if !nameStatus && !stat && !asJSON {
			if err := printPatch(ctx, manager, name, paths); err != nil || !isTerminal(os.Stderr) {
				return err
			}
		}
		changes, err := manager.Changes(ctx, name, stat, paths...)
		switch {
		case err != nil:
		case asJSON:
			return printJSON(changes)
		case stat:
			err = writeStat(os.Stdout, changes.Changes)
		case nameStatus:
			err = writeNameStatus(os.Stdout, changes.Changes)
		}
		reportHeld(os.Stderr, changes.Held, changes.Summary.Held, few)
		reportConflicts(os.Stderr, changes.Changes)
		return err
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "name-status", "stat") }
	cmd.Flags().BoolVar(&nameStatus, "name-status", false, "print A, M or D and the path of each change")
	cmd.Flags().BoolVar(&stat, "stat", false, "count the lines of each change")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printPatch(ctx context.Context, manager *client.Client, name string, paths []string) error {
	if !isTerminal(os.Stdout) {
		return manager.Diff(ctx, name, os.Stdout, paths...)
	}
	view := &patchView{to: os.Stdout, colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if err := manager.Diff(ctx, name, view, paths...); err != nil {
		return err
	}
	return view.flush()
}

func applyCommand() *cobra.Command {
	var asJSON bool
	cmd := draftCommand("apply", "Write a draft's changes to the project", `  draftbox apply work
  draftbox apply work src/main.go docs`, func(ctx context.Context, manager *client.Client, name string, paths []string) error {
		result, err := manager.Apply(ctx, name, paths...)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(result)
		}
		err = writeNameStatus(os.Stdout, result.Applied)
		reportApply(os.Stderr, result)
		return err
	})
	jsonFlag(cmd, &asJSON)
	flags := cmd.Flags()
	flags.BoolP("patch", "p", false, "")
	later(flags, "patch", "Apply whole files, by naming their paths.")
	flags.String("branch", "", "")
	later(flags, "branch", "Apply the files, and commit them on the host.")
	return cmd
}

func reportApply(w io.Writer, result api.ApplyResult) {
	reportDone(w, len(result.Applied), "apply", "applied")
	reportHeld(w, result.Held, result.Summary.Held, len(result.Held))
	if result.Summary.Ignored > 0 {
		say(w, "left out %s", count(result.Summary.Ignored, "git-ignored file"))
	}
	if result.Summary.Commits {
		say(w, "the draft's commits stay in the sandbox: apply writes only files")
	}
}

func reportDone(w io.Writer, changes int, verb, done string) {
	if changes == 0 {
		say(w, "nothing to %s", verb)
	} else {
		say(w, "%s %s", done, count(changes, "change"))
	}
}

func discardCommand() *cobra.Command {
	var asJSON bool
	cmd := draftCommand("discard", "Take changes out of a draft", `  draftbox discard work package-lock.json
  draftbox discard work`, func(ctx context.Context, manager *client.Client, name string, paths []string) error {
		result, err := manager.Discard(ctx, name, paths...)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(result)
		}
		err = writeNameStatus(os.Stdout, result.Discarded)
		reportDone(os.Stderr, len(result.Discarded), "discard", "discarded")
		return err
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}
