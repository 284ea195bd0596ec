package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// conflicting returns one change for each path that has a conflict.
func conflicting(changes []api.Change) []api.Change {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c api.Change) bool { return c.Conflict == "" })
	return slices.CompactFunc(changes, func(a, b api.Change) bool { return a.Path == b.Path })
}

func printConflicts(ctx context.Context, manager *client.Client, name string, changes api.Changes, asJSON bool) error {
	var all []api.Conflict
	for _, change := range conflicting(changes.Changes) {
		conflict, err := manager.Conflict(ctx, name, changes.Review, string(change.Path))
		if err == nil && asJSON {
			all = append(all, conflict)
		} else if err == nil {
			err = writeConflict(os.Stdout, conflict, isTerminal(os.Stdout))
		}
		if err != nil {
			return err
		}
	}
	if asJSON {
		return printJSON(all)
	}
	return nil
}

// writeConflict writes the lines in conflict between git's markers, with a few around them.
func writeConflict(w io.Writer, conflict api.Conflict, terminal bool) error {
	const around = 3
	var out strings.Builder
	write := func(lines ...string) {
		for _, line := range lines {
			if line = strings.TrimSuffix(line, "\n"); terminal {
				line = visibleLine(line)
			}
			out.WriteString(line + "\n")
		}
	}
	split := func(text api.Text) []string { return slices.Collect(strings.Lines(string(text))) }
	write(fmt.Sprintf("conflict at %s: %s", quotePath(string(conflict.Path)), visible(conflict.Reason)))
	for i, chunk := range conflict.Chunks {
		if chunk.Conflict {
			write(slices.Concat([]string{"<<<<<<< project"}, split(chunk.Project), []string{"||||||| base"}, split(chunk.Base),
				[]string{"======="}, split(chunk.Draft), []string{">>>>>>> draft"})...)
			continue
		}
		lines, head, tail := split(chunk.Text), min(i, 1)*around, min(len(conflict.Chunks)-1-i, 1)*around
		if left := len(lines) - head - tail; left > 1 {
			lines = slices.Replace(lines, head, head+left, "... "+count(left, "line"))
		}
		write(lines...)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// settle makes a selection take one side in each of its conflicts.
func settle(ctx context.Context, manager *client.Client, name string, selection *api.Selection, take string) error {
	changes, err := manager.ChangesAt(ctx, name, selection.Review, false, api.Strings(selection.Paths)...)
	selection.Resolutions = taking(take, changes.Changes)
	return err
}

// taking resolves each conflict with one side's whole file.
func taking(side string, changes []api.Change) (resolutions []api.Resolution) {
	for _, c := range conflicting(changes) {
		resolutions = append(resolutions, api.Resolution{Path: c.Path, Revision: c.Revision, Take: side})
	}
	return resolutions
}
