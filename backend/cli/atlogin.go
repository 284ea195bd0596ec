package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/cli/login"
	"github.com/draftbox-dev/draftbox/backend/paths"
	"github.com/draftbox-dev/draftbox/backend/paths/program"
)

// isLoginFlag picks out those arguments of serve that are not draftboxd's.
func isLoginFlag(arg string) bool {
	return strings.HasPrefix(arg, "--at-login") || strings.HasPrefix(arg, "--no-at-login")
}

func serveAtLogin(cmd *cobra.Command, args []string) error {
	if len(args) > 1 || args[0] != "--at-login" && args[0] != "--no-at-login" {
		return usageError(cmd, "--at-login and --no-at-login take no value and no other argument").
			Hintf("The manager keeps to its last port. To choose one, run `draftbox serve --port N` once.")
	}
	home, err := paths.Find()
	if err != nil {
		return err
	}
	entry := login.Entry{Env: home.Vars()}
	if args[0] == "--no-at-login" {
		found, err := entry.Disable()
		if err == nil && found {
			say(os.Stderr, "the manager no longer starts at login")
		} else if err == nil {
			say(os.Stderr, "the manager was not set to start at login")
		}
		return err
	}
	if entry.Program, err = paths.Command(); err != nil {
		return err
	}
	// A login's PATH lacks the user's toolchains, and must not get a project's programs.
	var finder program.Finder
	if project, err := findProject(""); err == nil && !isTooWide(project) {
		finder = program.Finder{project}
	}
	if path := finder.Path(); path != "" {
		entry.Env["PATH"] = path
	}
	where, err := entry.Enable()
	if err == nil {
		say(os.Stderr, "the manager starts at each login from the next one on: %s", where)
		sayHint(os.Stderr, "`draftbox endpoint` starts it now, and `draftbox serve --no-at-login` undoes this.")
	}
	return err
}
