package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

func endpointCommand() *cobra.Command {
	var asJSON, forE2B bool
	var ceiling string
	cmd := &cobra.Command{
		Use: "endpoint [--e2b]", Short: "Print the manager's base URL, starting it if need be",
		Long: `Print the manager's base URL, starting it if need be.

With --e2b, print the variables that point E2B's SDK at it. Their key is an
agent's token, the same one each time until you revoke it. That role holds only
for a program that cannot run draftbox itself, as any program of yours can.`,
		Example: `  curl -H "Authorization: Bearer $TOKEN" "$(draftbox endpoint)/v1/sandboxes"
  eval "$(draftbox endpoint --e2b)"`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
		if ceiling != "" && !forE2B {
			return usageError(cmd, "--profile goes only with --e2b")
		}
		switch info, err := manager.Info(ctx); {
		case err != nil:
			return err
		case forE2B:
			return printE2B(ctx, manager, info.Endpoint, ceiling, asJSON)
		case asJSON:
			return printJSON(info)
		default:
			return printLine(info.Endpoint)
		}
	})
	cmd.Flags().BoolVar(&forE2B, "e2b", false, "print export lines for E2B's SDK")
	cmd.Flags().StringVar(&ceiling, "profile", "", "with --e2b: the key's default and widest `PROFILE` (default: standard)")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve [--port N | --at-login | --no-at-login]", Short: "Run the manager in the foreground",
		Long: `Run the manager, draftboxd, in the foreground, with these arguments.
Other commands start it on demand, so you rarely need this.

An agent that connects over HTTP cannot start it. --at-login has your system
start it each time that you log in, and --no-at-login undoes that.`,
		DisableFlagParsing: true, DisableFlagsInUseLine: true, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Contains(args, "--help") || slices.Contains(args, "-h") {
				return cmd.Help()
			}
			if slices.ContainsFunc(args, isLoginFlag) {
				return serveAtLogin(cmd, args)
			}
			program, err := paths.Program("draftboxd")
			if err != nil {
				return err
			}
			err = become(program, args)
			if _, ran := errors.AsType[exitCode](err); ran {
				return err
			}
			return api.Errorf(api.CodeUnavailable, "%s cannot be run: %v", program, err).Hintf("Build or install Draftbox again.")
		},
	}
}

func shutdownCommand() *cobra.Command {
	return &cobra.Command{
		Use: "shutdown", Short: "Stop every sandbox, every machine and the manager; drafts are kept",
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := paths.Find()
			if err != nil {
				return err
			}
			return shutdown(cmd.Context(), home)
		},
	}
}

func shutdown(ctx context.Context, home paths.Home) error {
	manager := client.IfRunning(home)
	// A guest or a machine outlives a killed manager, and only a manager can stop it.
	for _, trace := range []string{filepath.Join(home.Guest(), "guest.sock"), home.Machine("")} {
		if _, err := os.Lstat(trace); err == nil {
			manager = client.Local(home)
		}
	}
	defer manager.Close()
	if err := manager.Shutdown(ctx); errors.Is(err, client.ErrNotRunning) {
		return nil
	} else if err != nil {
		return err
	}

	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The manager holds this lock until it has closed its database.
	lock := flock.New(home.Lock())
	defer lock.Close()
	if _, err := lock.TryRLockContext(ctx, 5*time.Millisecond); err != nil {
		return api.Errorf(api.CodeUnavailable, "a manager still runs after %s", patience).Hintf("Another command may have started it again. See %s.", home.Log())
	}
	return nil
}

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version",
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return printJSON(map[string]string{"version": api.Version})
			}
			return printVersion()
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printVersion() error { return printLine("draftbox " + api.Version) }
