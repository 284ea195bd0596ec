package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// execOptions are the flags of exec, and those that shell shares.
type execOptions struct {
	tty              ttyOptions
	timeout, workdir string
	env              []string
	detach, asJSON   bool
}

func (o *execOptions) register(cmd *cobra.Command) {
	o.tty.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.timeout, "timeout", "", "end the run after this `DURATION`, such as 10m")
	flags.StringVarP(&o.workdir, "workdir", "w", "", "the `DIR` to start in: absolute, or relative to the current folder")
	flags.StringArrayVarP(&o.env, "env", "e", nil, "set a variable as `K=V`, or pass yours on as K (repeatable)")
}

func execCommand() *cobra.Command {
	var options execOptions
	cmd := &cobra.Command{
		Use: "exec NAME [flags] -- CMD...", Short: "Run a command in a sandbox, starting it if need be",
		Example: `  draftbox exec work -- go test ./...
  draftbox exec work -d -- npm run dev
  draftbox exec work --json --timeout 30s -- make lint`,
		ValidArgsFunction: completeFirstSandbox,
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errNoSandboxNamed(cmd)
		} else if args[0] == "" || cmd.ArgsLenAtDash() == 0 {
			return usageError(cmd, "`draftbox exec` needs %s", aSandbox).Hintf("Write `draftbox exec NAME -- CMD...`, or use `draftbox run` for a new sandbox.")
		}
		// Parsing stopped at NAME, and goes on up to the command's first word.
		if err := cmd.Flags().Parse(args[1:]); err != nil {
			return flagError(cmd, err)
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		return withManager(func(ctx context.Context, manager *client.Client, argv []string) error {
			return options.exec(ctx, cmd, manager, args[0], api.CreateRun{Command: api.Texts(argv)})
		})(cmd, cmd.Flags().Args())
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVarP(&options.detach, "detach", "d", false, "print the run's id and return at once")
	cmd.Flags().BoolVar(&options.asJSON, "json", false, "print the result and the output as JSON")
	options.register(cmd)
	return cmd
}

func shellCommand() *cobra.Command {
	var options execOptions
	cmd := &cobra.Command{
		Use: "shell NAME", Short: "Open your shell in a sandbox",
		Example: `  draftbox shell work
  echo ls | draftbox shell work`,
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		return options.exec(ctx, cmd, manager, args[0], api.CreateRun{Shell: true})
	})
	options.register(cmd)
	return cmd
}

func (o *execOptions) exec(ctx context.Context, cmd *cobra.Command, manager *client.Client, name string, request api.CreateRun) error {
	console, err := o.tty.console(cmd, !o.detach && !o.asJSON)
	if err != nil {
		return err
	}
	// A current folder that is gone lies in no project.
	dir, _ := currentDir()
	request.CallerDir, request.Workdir, request.Timeout = api.Text(dir), api.Text(o.workdir), o.timeout
	request.Env = callerEnv(o.env)
	request.Env = append(console.env(request.Env), request.Env...)
	if o.detach {
		console.describe(&request)
		return o.startDetached(ctx, manager, name, request)
	}

	owner := newOwner(manager, console)
	if o.asJSON {
		owner.stdout, owner.stderr = io.Discard, io.Discard
	}
	run, err := owner.supervise(ctx, func(ctx context.Context) (api.Run, error) { return owner.run(ctx, name, request) })
	if err != nil {
		return err
	}
	if o.asJSON {
		owner.release()
		output, err := manager.RawOutput(ctx, run.ID)
		if err != nil {
			return err
		}
		if err := printJSON(api.RunResult{Run: run, Output: output}); err != nil {
			return err
		}
	}
	reportEnd(os.Stderr, run)
	return codeOf(run)
}

func (o *execOptions) startDetached(ctx context.Context, manager *client.Client, name string, request api.CreateRun) error {
	// Whoever attaches later can type.
	request.Stdin = true
	result, err := whenUnlocked(ctx, manager, func() (api.RunResult, error) { return manager.CreateRun(ctx, name, request) })
	if err != nil {
		return err
	}
	if o.asJSON {
		err = printJSON(result)
	} else {
		err = printLine(visible(result.ID))
	}
	if err == nil && result.State == api.RunEnded && len(result.Notes)+len(result.Blocked) > 0 {
		// The command could not start.
		reportEnd(os.Stderr, result.Run)
		return codeOf(result.Run)
	}
	return err
}

// callerEnv gives each bare name our own value. One that is not set is left out.
func callerEnv(list []string) (env []api.Text) {
	for _, item := range list {
		if strings.Contains(item, "=") {
			env = append(env, api.Text(item))
		} else if value, ok := os.LookupEnv(item); ok {
			env = append(env, api.Text(item+"="+value))
		}
	}
	return env
}
