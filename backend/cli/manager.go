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
Other commands start it on demand, so you rarely need this. ` + "`man draftboxd`" + ` lists its flags.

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

func restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Replace the manager with this version's; runs go on",
		Long: `Replace the manager with this version's, which gets this shell's variables.
Sandboxes and their runs go on. Requests that are under way fail, and so do the
sandboxes' open connections and what waits for an approval.

After an upgrade any command does this by itself, unless it would lose something.`,
		Example: "  draftbox restart",
		Args:    takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := paths.Find()
			if err != nil {
				return err
			}
			return restart(cmd.Context(), home)
		},
	}
}

func restart(ctx context.Context, home paths.Home) error {
	if err := client.Restart(ctx, home); err != nil {
		return err
	}
	manager := client.IfRunning(home)
	defer manager.Close()
	info, err := manager.Info(ctx)
	if err != nil {
		return err
	}
	say(os.Stderr, "the manager is now version %s", info.Version)
	if key, err := manager.SecretKey(ctx); err == nil && key.Locked {
		sayHint(os.Stderr, "The secrets are locked until you run `draftbox secret unlock`.")
	}
	return nil
}

// sayOlderManager takes one line, since each command says it until the manager is replaced.
func sayOlderManager(why error) {
	var hint string
	if known, ok := errors.AsType[*api.Error](why); ok {
		hint = known.Hint
	}
	say(os.Stderr, "%v. %s", why, hint)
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
	left, err := manager.ShutdownAll(ctx)
	if errors.Is(err, client.ErrNotRunning) {
		return nil
	} else if err != nil {
		return err
	}
	sayWarnings(os.Stderr, left)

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
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer sayOtherManager(cmd.Context())
			if asJSON {
				return printJSON(map[string]string{"version": api.Version})
			}
			return printVersion()
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// sayOtherManager tells of a running manager whose version is not ours. It neither starts nor replaces one.
func sayOtherManager(ctx context.Context) {
	home, err := paths.Find()
	if err != nil {
		return
	}
	manager := client.IfRunning(home)
	defer manager.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if info, err := manager.Info(ctx); err == nil && info.Version != api.Version {
		say(os.Stderr, "the running manager is version %s", info.Version)
	}
}

func printVersion() error { return printLine("draftbox " + api.Version) }
