package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func snapCommand() *cobra.Command {
	cmd := parent("snap", "Save a sandbox's draft and home, and go back to them",
		snapCreateCommand(), snapLsCommand(), snapDiffCommand(), snapRestoreCommand(), snapRmCommand(),
	)
	cmd.SuggestFor = []string{"snapshot", "snapshots", "restore", "checkpoint"}
	cmd.Example = `  draftbox snap create work before-upgrade
  draftbox snap restore work before-upgrade`
	return cmd
}

// takesSecond is [takes] for a command that needs another argument after the sandbox.
func takesSecond(what string, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return usageError(cmd, "`%s` needs %s too", cmd.CommandPath(), what)
		}
		return takes(aSandbox, most)(cmd, args)
	}
}

const aSnapshot = "the name of a snapshot"

func snapCreateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "create NAME [SNAP]", Short: "Take a snapshot that stays until it is removed, and print its name", SuggestFor: []string{"take", "save"},
		Args: takes(aSandbox, 2), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			snapshot, err := manager.CreateSnapshot(ctx, args[0], strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(snapshot)
			}
			return printLine(visible(snapshot.Name))
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func snapLsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ls NAME", Short: "List a sandbox's snapshots, newest first", SuggestFor: []string{"list"},
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			snapshots, err := manager.Snapshots(ctx, args[0])
			if err != nil {
				return err
			}
			header := []string{"SNAPSHOT", "TAKEN", "WHY", "ADDED"}
			return printList(snapshots, asJSON, "no snapshots; `draftbox snap create` takes one", header, func(s api.Snapshot) []string {
				return []string{s.Name, ago(s.CreatedAt), whyTaken(s), formatSize(s.Bytes)}
			})
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func whyTaken(s api.Snapshot) string {
	switch s.Reason {
	case api.SnapshotRun:
		return "after " + s.Run
	case api.SnapshotRestore, api.SnapshotSync, api.SnapshotDiscard:
		return "before a " + s.Reason
	}
	return s.Reason
}

func snapRestoreCommand() *cobra.Command {
	var force, asJSON bool
	cmd := &cobra.Command{
		Use: "restore NAME SNAP", Short: "Put a sandbox back as it was at a snapshot",
		Long: `Put a sandbox's base, draft and home back as they were at a snapshot, with
untracked and git-ignored files. It ends the sandbox's processes, and first
takes a snapshot with which to undo it. The project is not touched.`,
		Args: takesSecond(aSnapshot, 2), ValidArgsFunction: completeSnapshots(1),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			name, snap := args[0], args[1]
			snapshots, err := manager.Snapshots(ctx, name)
			// One that does not exist is for the manager to refuse.
			if slices.ContainsFunc(snapshots, func(s api.Snapshot) bool { return s.Name == snap || s.ID == snap }) {
				err = confirmStop(ctx, manager, name, "restore", force)
			}
			if err != nil {
				return err
			}
			result, err := manager.Restore(ctx, name, snap)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(result)
			}
			say(os.Stderr, "restored %s to %s; to undo it: draftbox snap restore %s %s", name, snap, name, result.Before.Name)
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "do not ask before ending what runs")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// confirmStop says what an action will end in a sandbox, and asks a person at a terminal.
func confirmStop(ctx context.Context, manager *client.Client, name, action string, force bool) error {
	runs, err := manager.LiveRuns(ctx, name)
	if err != nil {
		return err
	}
	what := count(len(runs), "run")
	if len(runs) == 0 {
		// A stopped sandbox has none to list.
		if processes, _ := manager.Processes(ctx, name); len(processes) == 0 {
			return nil
		}
		what = "the background processes"
	}
	say(os.Stderr, "the %s stops %s in %s", action, what, name)
	if force || !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		return nil
	}
	_, _ = fmt.Fprint(os.Stderr, "Go on? [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
		return nil
	}
	say(os.Stderr, "nothing was changed")
	return exitCode(1)
}

func snapRmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME SNAP...", Short: "Remove snapshots", SuggestFor: []string{"remove", "delete"},
		Args: takesSecond(aSnapshot, many), ValidArgsFunction: completeSnapshots(many),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			return forEach(args[1:], func(snap string) error { return manager.RemoveSnapshot(ctx, args[0], snap) })
		}),
	}
}

// removeSandbox says which named snapshots go with a sandbox.
func removeSandbox(ctx context.Context, manager *client.Client, name string, force bool) error {
	// Whatever is wrong with the sandbox is for the removal to tell.
	snapshots, _ := manager.Snapshots(ctx, name)
	var named []string
	for _, s := range snapshots {
		if s.Reason == api.SnapshotNamed {
			named = append(named, s.Name)
		}
	}
	err := manager.Remove(ctx, name, force)
	if len(named) > 0 && err == nil {
		say(os.Stderr, "removed with %s: %s (%s)", name, count(len(named), "named snapshot"), some(named, len(named)))
	} else if len(named) > 0 && api.IsCode(err, api.CodeUnapplied) {
		say(os.Stderr, "removing %s would also delete %s (%s)", name, count(len(named), "named snapshot"), some(named, len(named)))
	}
	return err
}
