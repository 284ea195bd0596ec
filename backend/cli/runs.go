package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func runsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "runs NAME", Short: "List a sandbox's runs, newest first",
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			runs, err := manager.Runs(ctx, args[0])
			if err != nil {
				return err
			}
			return printList(runs, asJSON, "no runs; `draftbox exec` starts one", []string{"RUN", "STATE", "STARTED", "TOOK", "COMMAND"}, runRow)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func runRow(run api.Run) []string {
	state, took := string(run.State), "-"
	if run.ExitCode != nil {
		state = fmt.Sprintf("%s (%d)", run.Reason, *run.ExitCode)
	}
	if run.EndedAt != nil {
		took = run.EndedAt.Sub(run.StartedAt).Round(time.Millisecond).String()
	}
	const widest = 80
	command := []rune(visible(cmp.Or(commandLine(api.Strings(run.Command)), "(shell)")))
	if len(command) > widest {
		command = append(command[:widest-1], '…')
	}
	return []string{run.ID, state, ago(run.StartedAt), took, string(command)}
}

// findRun checks a run's id, and for a sandbox finds its newest run.
func findRun(ctx context.Context, manager *client.Client, arg string) (id string, _ error) {
	if isRunID(arg) {
		// A stream would go on trying for a manager that cannot start.
		_, err := manager.Run(ctx, arg)
		return arg, err
	}
	runs, err := manager.Runs(ctx, arg)
	if err != nil {
		return "", err
	} else if len(runs) == 0 {
		return "", api.Errorf(api.CodeNotFound, "sandbox %s has no runs", arg).Hintf("`draftbox exec %s -- CMD...` starts one.", arg)
	}
	return runs[0].ID, nil
}

func logsCommand() *cobra.Command {
	var follow, raw, asJSON bool
	cmd := &cobra.Command{
		Use: "logs RUN|NAME", Short: "Print a run's output, with keys of known formats masked",
		Long: `Print the output of a run, or of a sandbox's newest one, with keys of known formats masked.`,
		Example: `  draftbox logs work
  draftbox logs --follow "$(draftbox exec work -d -- make)"`,
		Args: takes(aRun+" or "+aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			id, err := findRun(ctx, manager, args[0])
			if err != nil {
				return err
			}
			masking, read := api.MaskOn, manager.Output
			if raw {
				masking, read = api.MaskOff, manager.RawOutput
			}
			if !asJSON {
				_, err := manager.Attach(ctx, id, client.AttachOptions{Stdout: os.Stdout, Stderr: os.Stderr, Follow: follow, Mask: masking, OnGap: reportGap, OnUnreachable: awaitMachine(nil)})
				return err
			}
			if follow {
				if _, err := manager.Wait(ctx, id); err != nil {
					return err
				}
			}
			output, err := read(ctx, id)
			if err != nil {
				return err
			}
			return printJSON(output)
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	cmd.Flags().BoolVar(&raw, "raw", false, "print the exact bytes, keys included")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func killCommand() *cobra.Command {
	return eachCommand("kill RUN...", "End runs and all that they started, with TERM and then KILL", aRun, cobra.NoFileCompletions,
		func(manager *client.Client, ctx context.Context, id string) error {
			if !isRunID(id) {
				return api.Errorf(api.CodeNotFound, "%s is not the id of a run", id).
					Hintf("Ids start with run_. If it is a sandbox, `draftbox runs %[1]s` lists its runs, and `draftbox stop %[1]s` ends them all.", commandLine([]string{id}))
			}
			_, err := manager.Kill(ctx, id)
			return err
		})
}
