package cli

import (
	"context"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

func openCommand() *cobra.Command {
	var printOnly, closeIt, asJSON bool
	cmd := &cobra.Command{
		Use: "open NAME", Short: "Open a draft in your editor",
		Long: `Keep a folder on this computer the same as the draft, both ways, print its path
and open it in your editor: DRAFTBOX_EDITOR, VISUAL, EDITOR, or one found on PATH.
The project is not touched.`,
		Example: `  draftbox open work
  cd "$(draftbox open work --print)"`,
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "print", "close", "json") },
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			if closeIt {
				return manager.CloseMirror(ctx, args[0])
			}
			mirror, err := manager.OpenMirror(ctx, args[0], api.OpenMirror{})
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(mirror)
			}
			reportHeld(os.Stderr, mirror.Held, 0, 4*few)
			if err := printLine(string(mirror.Path)); err != nil || printOnly {
				return err
			}
			sandbox, err := manager.Sandbox(ctx, args[0])
			if err != nil {
				return err
			}
			return edit(string(sandbox.Project), string(mirror.Path))
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the folder's path")
	cmd.Flags().BoolVar(&closeIt, "close", false, "bring in the last edits, and remove the folder")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// edit runs the editor here, where the user's terminal and variables are.
func edit(project, dir string) error {
	program.CompletePath()
	editor, err := program.Finder{project, dir}.Editor(dir, true)
	if err != nil {
		return err
	}
	editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
	// Ctrl-C is the editor's to answer.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := editor.Run(); err != nil {
		return program.EditorFailed(editor, err)
	}
	return nil
}
