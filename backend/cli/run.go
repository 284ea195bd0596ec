package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func runCommand() *cobra.Command {
	var options sandboxOptions
	var tty ttyOptions
	var remove, keep, apply bool
	cmd := &cobra.Command{
		Use: "run [flags] -- CMD...", Short: "Run one command in a new sandbox",
		Long: `Run one command in a new sandbox, on a draft of the project.

If the draft then holds a change or a commit, the sandbox is kept, stopped, for
you to diff and apply. Otherwise it is removed. Without CMD, the profile's
entrypoint runs.`,
		Example: `  draftbox run -- npm test
  draftbox run --apply -- gofmt -w .
  draftbox run --allow packages -- sh -c 'npm ci && npm run build'
  draftbox run --rm --mem 256m --timeout 30s -- python3 job.py`,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, argv []string) error {
		if err := exclusive(cmd, "rm", "keep", "apply"); err != nil {
			return err
		}
		console, err := tty.console(cmd, true)
		if err != nil {
			return err
		}
		request, err := options.request(cmd)
		if err != nil {
			return err
		}
		switch {
		case remove:
			request.AfterRun = api.AfterRemove
		case keep:
			request.AfterRun = api.AfterKeep
		case apply:
			request.AfterRun = api.AfterApply
		default:
			request.AfterRun = api.AfterReview
		}
		return runOnce(ctx, newOwner(manager, console), request, argv)
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&remove, "rm", false, "remove the sandbox afterwards, changes and all")
	flags.BoolVar(&keep, "keep", false, "keep the sandbox, even with nothing to review")
	flags.BoolVar(&apply, "apply", false, "apply the changes if the command succeeds")
	tty.register(cmd)
	options.register(cmd)
	return cmd
}

func runOnce(ctx context.Context, o *owner, request api.CreateSandbox, argv []string) error {
	var name string
	go warmUp(new(api.Sandbox), new(api.CreateRun))
	run, err := o.supervise(ctx, func(ctx context.Context) (api.Run, error) {
		sandbox, err := createSandbox(ctx, o.manager, request)
		if err != nil {
			return api.Run{}, err
		}
		name = sandbox.Name
		if err := o.interrupted(); err != nil {
			// Should this fail, the manager removes a sandbox whose run never came.
			_ = o.manager.Remove(ctx, sandbox.ID, true)
			return api.Run{}, err
		}
		reportStart(os.Stderr, sandbox, isTerminal(os.Stderr))
		return o.run(ctx, name, api.CreateRun{Command: api.Texts(argv), Env: o.console.env(request.Env)})
	})
	if err != nil {
		return err
	}
	reportEnd(os.Stderr, run)
	return reportOutcome(os.Stderr, name, request.AfterRun, run)
}
