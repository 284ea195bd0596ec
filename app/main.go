// Command draftbox-app is the desktop window around the UI. Its one optional
// argument is the route to open, such as /sandboxes/example/changes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/wailsapp/wails/v2"

	"github.com/draftbox-dev/draftbox/app/webview"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/cli/launch"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/frontend"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		failure := asProblem(err)
		fmt.Fprintf(os.Stderr, "draftbox-app: %s\nhint: %s\n", failure.Detail, failure.Hint)
		os.Exit(1)
	}
}

func run(args []string) error {
	route, err := routeOf(args)
	if err != nil {
		return err
	}
	if err := launch.CheckDisplay(); err != nil {
		return err
	}
	if _, err := fs.Stat(frontend.Files(), "index.html"); err != nil {
		return api.Errorf(api.CodeUnavailable, "the app was built without its UI").Hintf("Build it with `make app`.")
	}
	home, err := paths.Find()
	if err != nil {
		return err
	}
	only, open, err := claim(context.Background(), home, route)
	if only == nil {
		if err == nil && api.Supersedes(api.Version, open) {
			yieldToOlder(home, open)
		}
		return err
	}
	defer only.release()
	shell := newShell(home, only, route)
	defer shell.session.close()
	return show(shell)
}

// yieldToOlder leaves an older window open, since it may hold an edit that is not saved.
// Its page tells of the upgrade once the manager has been replaced.
func yieldToOlder(home paths.Home, version string) {
	fmt.Fprintf(os.Stderr, "draftbox-app: the open window is %s. Close it and open the app again for %s; sandboxes go on.\n", api.DescribeVersion(version), api.Version)
	ctx, cancel := context.WithTimeout(context.Background(), managerTime)
	defer cancel()
	s := session{home: home, kept: func(why error) { fmt.Fprintf(os.Stderr, "draftbox-app: %v. %s\n", why, asProblem(why).Hint) }}
	if err := s.start(ctx); err != nil {
		s.kept(err)
	}
}

func show(shell *shell) (err error) {
	defer func() {
		// Wails has no other way to say this.
		if cause := recover(); fmt.Sprint(cause) == "failed to init GTK" {
			err = api.Errorf(api.CodeUnavailable, "the display cannot be opened (DISPLAY=%q, WAYLAND_DISPLAY=%q)", os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")).
				Hintf("Start the app from a desktop session, or use `draftbox ui` and a browser.")
		} else if cause != nil {
			panic(cause)
		}
	}()
	webview.Confine()
	return wails.Run(shell.options())
}

// asProblem gives any error a code and a hint.
func asProblem(err error) *api.Error {
	if known, ok := errors.AsType[*api.Error](err); ok {
		return known
	}
	return api.Errorf(api.CodeInternal, "%v", err).Hintf("Try again. If that fails too, run `draftbox doctor`.")
}
