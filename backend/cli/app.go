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
			return api.Errorf(api.CodeUnavailable, "%v", err).Hintf("Build it with `make app`. %s", useBrowser)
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
			if err == nil {
				return nil
			}
			said, _ := io.ReadAll(io.NewSectionReader(log, start, 2<<10))
			return appFailure(string(said), err)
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
	hint, _, _ = strings.Cut(hint, "\n")
	return api.Errorf(api.CodeUnavailable, "the app did not start: %s", cmp.Or(strings.Join(strings.Fields(said), " "), err.Error())).
		Hintf("%s", cmp.Or(hint, "`make app` builds it again, with the libraries that it needs. "+useBrowser))
}
