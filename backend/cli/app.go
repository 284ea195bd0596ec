package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/launch"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

const useBrowser = "`draftbox ui` opens the same UI in a browser."

func appCommand() *cobra.Command {
	var tab string
	cmd := &cobra.Command{
		Use: "app [NAME]", Short: "Open the desktop app, or bring it to the front",
		Long: `Open the desktop app, or bring it to the front, on the sandbox NAME or else
offering the current project.

It returns when the window is open. Each DRAFTBOX_HOME has one window.
` + "`draftbox-app ROUTE`" + ` runs it in the foreground, on a route such as
/sandboxes/NAME/changes. Closing the window leaves sandboxes and runs going.
After ` + "`draftbox shutdown`" + `, an open window starts the manager only when you ask.

The app holds an owner's token named app, for 12 hours at a time, and revokes it
when it quits. In the state folder, window.json keeps the window's size and place,
and app.log the app's output. On Linux, DRAFTBOX_APP_CONSOLE=1 adds the page's
console to that.`,
		Example: `  draftbox app
  draftbox app NAME --tab changes`,
		Args: takes("", 1), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if err := launch.CheckDisplay(); err != nil {
			return err
		}
		program, err := paths.Program("draftbox-app")
		if err != nil {
			return api.Errorf(api.CodeUnavailable, "%v", err).Hintf("This install has no app; in a checkout, `make app` builds it. %s", useBrowser)
		}
		route, err := routeFor(cmd, manager, args, tab)
		if err != nil {
			return err
		}
		home, err := paths.Find()
		if err != nil {
			return err
		}
		app := exec.Command(program)
		if route != "" {
			app.Args = append(app.Args, route)
		}
		return startApp(ctx, home, app)
	})
	tabFlag(cmd, &tab)
	return cmd
}

// startApp returns once the app has its window, or has handed its route to one that is open.
func startApp(ctx context.Context, home paths.Home, app *exec.Cmd) error {
	open := appListens(ctx, home)
	log, start, err := openAppLog(home, open)
	if err != nil {
		return api.Errorf(api.CodeUnavailable, "the app's log cannot be written: %v", err).Hintf("Check that you own %s and can write to it.", home.State)
	}
	defer log.Close()
	app.Stdout, app.Stderr = log, log
	ended, err := launch.Detached(app)
	if err != nil {
		return appFailure("", err)
	}
	const patience = time.Minute
	overdue := time.After(patience)
	for open || !appListens(ctx, home) {
		select {
		case err := <-ended:
			said, _ := io.ReadAll(io.NewSectionReader(log, start, 2<<10))
			if err != nil {
				return appFailure(string(said), err)
			}
			// Such as that the open window is an older one.
			for line := range strings.Lines(string(said)) {
				if note, ok := strings.CutPrefix(strings.TrimSpace(line), "draftbox-app: "); ok {
					say(os.Stderr, "%s", note)
				}
			}
			return nil
		case <-overdue:
			return api.Errorf(api.CodeUnavailable, "the app has not opened after %s", patience).Hintf("See %s. %s", home.AppLog(), useBrowser)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func appListens(ctx context.Context, home paths.Home) bool {
	conn, err := paths.Dial(ctx, home.AppSocket())
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// openAppLog starts the log afresh unless an app is writing to it, and returns its size.
func openAppLog(home paths.Home, inUse bool) (*os.File, int64, error) {
	if err := os.MkdirAll(home.State, 0o700); err != nil {
		return nil, 0, err
	}
	if !inUse {
		_ = os.Remove(home.AppLog())
	}
	log, err := os.OpenFile(home.AppLog(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, _ := log.Seek(0, io.SeekEnd)
	return log, size, nil
}

// appFailure passes on what the app said as it died, which may end in a hint of its own.
func appFailure(said string, err error) error {
	said, hint, _ := strings.Cut(said, "\nhint: ")
	if _, own, found := strings.Cut(said, "draftbox-app: "); found {
		said = own
	}
	if hint, _, _ = strings.Cut(hint, "\n"); hint == "" && strings.Contains(said, "error while loading shared libraries") {
		hint = "The app needs WebKitGTK: `sudo apt install libwebkit2gtk-4.1-0`, or `sudo dnf install webkit2gtk4.1`. In a checkout, `make app` installs it. " + useBrowser
	}
	return api.Errorf(api.CodeUnavailable, "the app did not start: %s", cmp.Or(strings.Join(strings.Fields(said), " "), err.Error())).
		Hintf("%s", cmp.Or(hint, "Install it again, or in a checkout run `make app`. "+useBrowser))
}
