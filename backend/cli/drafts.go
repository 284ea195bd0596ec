package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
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

// diffFormat is the flags that choose a list in place of a patch.
type diffFormat struct{ nameStatus, stat, json bool }

func (f *diffFormat) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.nameStatus, "name-status", false, "print A, M or D, a tab and the path of each change")
	cmd.Flags().BoolVar(&f.stat, "stat", false, "count the lines of each change")
	jsonFlag(cmd, &f.json)
}

func (f *diffFormat) isPatch() bool { return *f == diffFormat{} }

func (f *diffFormat) list(changes api.Changes) error {
	switch {
	case f.json:
		return printJSON(changes)
	case f.stat:
		return writeStat(os.Stdout, changes.Changes)
	}
	return writeNameStatus(os.Stdout, changes.Changes)
}

func diffCommand() *cobra.Command {
	var (
		format    diffFormat
		review    string
		conflicts bool
		cmd       *cobra.Command
	)
	cmd = draftCommand("diff", "Show how a draft differs from the project", `  draftbox diff work
  draftbox diff work --name-status src
  draftbox diff work --conflicts
  draftbox diff work > work.patch`, func(ctx context.Context, manager *client.Client, name string, paths []string) error {
		pin := review == "" && format.isPatch() && !conflicts && isTerminal(os.Stdout)
		if pin {
			review = api.NewReview
		}
		changes, err := manager.ChangesAt(ctx, name, review, format.stat, paths...)
		if err != nil && pin {
			// On a full disk, say, the draft can still be read.
			failure := err
			if changes, err = manager.ChangesAt(ctx, name, "", false, paths...); err == nil {
				say(os.Stderr, "warning: this is not pinned as a review: %v", failure)
			}
		}
		switch {
		case err != nil:
			return err
		case conflicts:
			return printConflicts(ctx, manager, name, changes, format.json)
		case format.json:
			return format.list(changes)
		case format.isPatch():
			err = printPatch(func(w io.Writer) error { return manager.DiffAt(ctx, name, changes.Review, w, paths...) })
		default:
			err = format.list(changes)
		}
		if err != nil {
			return err
		}
		reportCutOff(ctx, manager, name)
		reportLeftOut(os.Stderr, changes)
		reportCautions(os.Stderr, changes.Changes)
		reportConflicts(os.Stderr, changes.Changes)
		if review == api.NewReview && changes.Review != "" && len(changes.Changes) > 0 {
			say(os.Stderr, "to apply exactly this, whatever the sandbox writes next:")
			_, _ = fmt.Fprintln(os.Stderr, " ", visible(applyLine(changes.Review, cmd.Flags().Args())))
		}
		return nil
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "name-status", "stat", "conflicts") }
	cmd.Long = `Show how a draft differs from the project, as a patch that git apply takes.

The patch is exact in a pipe or a file. At a terminal it is coloured, its control
characters are made visible, and it is pinned as a review that you can apply.`
	format.flags(cmd)
	cmd.Flags().StringVar(&review, "review", "", "show the review with this `ID`, or with new pin the draft as one")
	cmd.Flags().BoolVar(&conflicts, "conflicts", false, "show each conflict, with markers")
	return cmd
}

// applyLine takes NAME and each PATH as they were typed.
func applyLine(review string, args []string) string {
	words := []string{"draftbox", verbApply, args[0], "--review", review}
	if slices.ContainsFunc(args[1:], func(path string) bool { return strings.HasPrefix(path, "-") }) {
		words = append(words, "--")
	}
	return commandLine(append(words, args[1:]...))
}

func colourful(file *os.File) bool {
	return isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func printPatch(fetch func(io.Writer) error) error {
	if !isTerminal(os.Stdout) {
		return fetch(os.Stdout)
	}
	view := &patchView{to: os.Stdout, colour: colourful(os.Stdout)}
	if err := fetch(view); err != nil {
		return err
	}
	return view.flush()
}

const (
	verbApply   = "apply"
	verbDiscard = "discard"
)

func applyCommand() *cobra.Command {
	var (
		asJSON, pick bool
		review, take string
	)
	cmd := draftCommand(verbApply, "Write a draft's changes to the project", `  draftbox apply work
  draftbox apply work src/main.go docs
  draftbox apply work -p
  draftbox apply work --branch fix/login
  draftbox apply work --take draft README.md`, func(ctx context.Context, manager *client.Client, name string, paths []string) (err error) {
		selection, chosen := api.Selection{Paths: api.Texts(paths), Review: review}, true
		if pick {
			selection, chosen, err = choose(ctx, manager, verbApply, name, cmp.Or(review, api.NewReview), paths)
		} else if take != "" {
			err = settle(ctx, manager, name, &selection, take)
		}
		var result api.ApplyResult
		if err == nil && chosen {
			result, err = manager.ApplySelection(ctx, name, selection)
		}
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(result)
		}
		err = writeNameStatus(os.Stdout, result.Applied)
		if take == api.TakeProject && len(selection.Resolutions) > 0 {
			say(os.Stderr, "kept the project's side of %s", count(len(selection.Resolutions), "conflict"))
		}
		reportCutOff(ctx, manager, name)
		reportApply(os.Stderr, name, result)
		return err
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case take != "" && take != api.TakeDraft && take != api.TakeProject:
			return usageError(cmd, "--take is %s or %s, not %q", api.TakeDraft, api.TakeProject, take)
		case review == api.NewReview:
			return usageError(cmd, "--review needs the id that `draftbox diff NAME --review new` prints")
		}
		return exclusive(cmd, "patch", "take")
	}
	jsonFlag(cmd, &asJSON)
	flags := cmd.Flags()
	flags.BoolVarP(&pick, "patch", "p", false, "ask about each hunk, and apply those chosen")
	flags.StringVar(&review, "review", "", "apply the draft as the review with this `ID` pinned it")
	flags.StringVar(&take, "take", "", "settle each conflict with one `SIDE`'s whole file: draft or project")
	addBranchFlags(cmd, &asJSON)
	cmd.Long = `Write a draft's changes to the project, all or nothing, and list them.

Your own edits are merged in where the base is frozen, and a conflict stops the
apply. Hidden and git-ignored files, and all under .git, are never written.
` + "`draftbox undo`" + ` takes an apply back.`
	return cmd
}

func reportApply(w io.Writer, name string, result api.ApplyResult) {
	reportDone(w, len(result.Applied), verbApply, "applied")
	for _, path := range result.Overwritten {
		say(w, "overwrote your version of %q", path)
	}
	if len(result.Overwritten) > 0 {
		say(w, "to undo it: %s", commandLine([]string{"draftbox", "undo", name}))
	}
	reportLostModes(w, hostpath.This, result.Applied)
	reportCautions(w, result.Applied)
	reportHeld(w, result.Held, result.Summary.Held, len(result.Held))
	if result.Summary.Ignored > 0 {
		say(w, "left out %s", count(result.Summary.Ignored, "git-ignored file"))
	}
	if result.Summary.Commits {
		say(w, "the draft's commits stay in the sandbox: `apply --branch BRANCH` brings them over")
	}
}

// reportLostModes names the changes of mode that only git's index can keep.
func reportLostModes(w io.Writer, system hostpath.System, applied []api.Change) {
	var lines []string
	for _, c := range applied {
		if before, after, _ := strings.Cut(c.Modes, " "); system == hostpath.Windows && c.Kind == api.KindFile && after != "" && (before[0]^after[0])&1 != 0 {
			lines = append(lines, "Windows keeps no execute bit; to record it: "+commandLine([]string{"git", "add", "--chmod=" + [2]string{"-x", "+x"}[after[0]&1], "--", string(c.Path)}))
		}
	}
	sayFirst(w, lines, few, "more execute bit")
}

func reportDone(w io.Writer, changes int, verb, done string) {
	if changes == 0 {
		say(w, "nothing to %s", verb)
	} else {
		say(w, "%s %s", done, count(changes, "change"))
	}
}

func discardCommand() *cobra.Command {
	var asJSON, pick bool
	cmd := draftCommand(verbDiscard, "Take changes out of a draft", `  draftbox discard work package-lock.json
  draftbox discard work -p
  draftbox discard work`, func(ctx context.Context, manager *client.Client, name string, paths []string) (err error) {
		selection, chosen := api.Selection{Paths: api.Texts(paths)}, true
		if pick {
			selection, chosen, err = choose(ctx, manager, verbDiscard, name, "", paths)
		}
		var result api.DiscardResult
		if err == nil && chosen {
			result, err = manager.DiscardSelection(ctx, name, selection)
		}
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(result)
		}
		err = writeNameStatus(os.Stdout, result.Discarded)
		if len(result.Discarded) > 0 || !result.Commits && result.Ignored == 0 {
			reportDone(os.Stderr, len(result.Discarded), verbDiscard, "discarded")
		}
		if result.Ignored > 0 {
			say(os.Stderr, "discarded %s", count(result.Ignored, "git-ignored file"))
		}
		if result.Commits {
			say(os.Stderr, "discarded the draft's commits")
		}
		if result.Snapshot != "" {
			say(os.Stderr, "to undo it: %s", commandLine([]string{"draftbox", "snap", "restore", name, result.Snapshot}))
		}
		return err
	})
	jsonFlag(cmd, &asJSON)
	cmd.Flags().BoolVarP(&pick, "patch", "p", false, "ask about each hunk, and discard those chosen")
	cmd.Long = `Take changes out of a draft, and list them. Without PATH, reset the
whole draft, with its commits and git-ignored files.`
	return cmd
}
