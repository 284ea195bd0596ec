package cli

import (
	"context"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/cli/launch"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func uiCommand() *cobra.Command {
	var tab string
	var printOnly bool
	cmd := &cobra.Command{
		Use: "ui [NAME]", Short: "Open the UI in a browser, by a one-time sign-in link",
		Long: `Print a link to the UI and, where there is a display, open it. The UI opens on
the sandbox NAME, or else offers the current project.

The link signs one browser in as you, within ten minutes. Opening it puts it on a
command line that other users can read, so on a shared computer use --print and
paste it.`,
		Example: `  draftbox ui
  draftbox ui NAME --tab changes --print`,
		Args: takes("", 1), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		route, err := routeFor(cmd, manager, args, tab)
		if err != nil {
			return err
		}
		signIn, err := manager.CreateSignIn(ctx)
		if err != nil {
			return err
		}
		link := signIn.URL
		if route != "" {
			link += "&next=" + escapeValue(route)
		}
		if err := printLine(link); err != nil || printOnly || launch.CheckDisplay() != nil {
			return err
		}
		// The link is printed, so the command has done its work.
		if err := launch.Browser(link); err != nil {
			printError(os.Stderr, err)
		}
		return nil
	})
	cmd.Flags().BoolVar(&printOnly, "print", false, "only print the link")
	tabFlag(cmd, &tab)
	return cmd
}

func tabs() []string {
	return []string{"terminals", "changes", "files", "snapshots", "resources", "activity", "network", "settings"}
}

func tabFlag(cmd *cobra.Command, tab *string) {
	cmd.Flags().StringVar(tab, "tab", "", "the sandbox's `TAB` to open: "+strings.Join(tabs(), ", "))
	completeFlag(cmd, "tab", completeWords(tabs()...))
}

// routeFor returns where the UI opens: on the named sandbox, or else offering the current project.
func routeFor(cmd *cobra.Command, manager *client.Client, args []string, tab string) (string, error) {
	switch {
	case tab != "" && !slices.Contains(tabs(), tab):
		return "", suggest(usageError(cmd, "unknown tab %q", tab), "--tab ", tab, tabs())
	case len(args) > 0:
		sandbox, err := manager.Sandbox(cmd.Context(), args[0])
		return path.Join("/sandboxes", url.PathEscape(sandbox.Name), tab), err
	case tab != "":
		return "", usageError(cmd, "--tab needs %s", aSandbox)
	}
	// The UI needs no project, so one that cannot be found or named is just not offered.
	project, _ := findProject("")
	if project == "" || isTooWide(project) || !utf8.ValidString(project) {
		return "", nil
	}
	return "/?project=" + escapeValue(project), nil
}

// escapeValue leaves no "+", which only some decoders take for a space.
func escapeValue(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
