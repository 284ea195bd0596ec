package cli

import (
	"context"
	"io"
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
		Args: takesBoth(aSandbox, aSnapshot, 2), ValidArgsFunction: completeSnapshots(1),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			name, snap := args[0], args[1]
			snapshots, err := manager.Snapshots(ctx, name)
			stopped := func() {}
			// One that does not exist is for the manager to refuse.
			if slices.ContainsFunc(snapshots, func(s api.Snapshot) bool { return s.Name == snap || s.ID == snap }) {
				stopped, err = confirmStop(ctx, manager, name, "restore", force)
			}
			if err != nil {
				return err
			}
			result, err := manager.Restore(ctx, name, snap)
			if err != nil {
				return err
			}
			if stopped(); asJSON {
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

func snapRmCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME SNAP...", Short: "Remove snapshots", SuggestFor: []string{"remove", "delete"},
		Args: takesBoth(aSandbox, aSnapshot, many), ValidArgsFunction: completeSnapshots(many),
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

func snapDiffCommand() *cobra.Command {
	var format diffFormat
	cmd := &cobra.Command{
		Use: "diff NAME SNAP [SNAP]", Short: "Show how a snapshot differs from another, or from the present draft",
		Long: "Show how a snapshot differs from another, or from the present draft.\n\n" +
			"A SNAP can be of another sandbox, as OTHER@SNAP. OTHER@ is that sandbox's present draft.",
		Example: `  draftbox snap diff work before
  draftbox snap diff work before after --stat
  draftbox snap diff work retry@`,
		Args: takesBoth(aSandbox, aSnapshot, 3), ValidArgsFunction: completeSnapshots(2),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "name-status", "stat") },
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			states := [2]string{1: args[0]}
			for i, snap := range args[1:] {
				if states[i] = strings.TrimSuffix(snap, "@"); !strings.Contains(snap, "@") {
					states[i] = args[0] + "@" + snap
				}
			}
			if format.isPatch() {
				return printPatch(func(w io.Writer) error { return manager.CompareDiff(ctx, states[0], states[1], w) })
			}
			changes, err := manager.Compare(ctx, states[0], states[1], format.stat)
			if err != nil {
				return err
			}
			if err = format.list(changes); changes.Summary.Ignored > 0 && !format.json {
				say(os.Stderr, "left out %s", count(changes.Summary.Ignored, "git-ignored file"))
			}
			return err
		}),
	}
	format.flags(cmd)
	return cmd
}
