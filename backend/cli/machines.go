package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const aMachine = "the name of a machine"

func machineCommand() *cobra.Command {
	cmd := parent("machine", "Choose where sandboxes run: the VM, SSH hosts and clusters",
		machineLsCommand(), machineInspectCommand(), machineAddCommand(), machineStartCommand(), machineStopCommand(),
		machineResizeCommand(), machineLogsCommand(), machineRmCommand())
	cmd.Example = `  draftbox machine add build --ssh me@build.example.com
  draftbox run --machine build -- make`
	return cmd
}

// changeMachine returns a command that does something to one machine, and with --json prints it.
func changeMachine(use, short string, do func(ctx context.Context, manager *client.Client, name string) (api.Machine, error)) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: use, Short: short, Args: takes(aMachine, 1), ValidArgsFunction: completeMachine(true),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			machine, err := do(ctx, manager, args[0])
			if err != nil || !asJSON {
				return err
			}
			return printJSON(machine)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func sizeFlags(cmd *cobra.Command, size *api.ResizeMachine) {
	cmd.Flags().IntVar(&size.CPUs, "cpu", 0, "give it `N` cores")
	cmd.Flags().StringVar(&size.Memory, "mem", "", "give it this `SIZE` of memory, such as 8g")
	cmd.Flags().StringVar(&size.Disk, "disk", "", "give it a disk of this `SIZE`, such as 100g; a disk can only grow")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("cpu") && size.CPUs < 1 {
			return usageError(cmd, "--cpu is %d, but must be at least 1", size.CPUs)
		}
		return nil
	}
}

func machineStartCommand() *cobra.Command {
	return changeMachine("start NAME", "Start a machine, and make or mend it if need be", func(ctx context.Context, manager *client.Client, name string) (api.Machine, error) {
		return manager.StartMachine(ctx, name, true)
	})
}

func machineStopCommand() *cobra.Command {
	var force bool
	cmd := changeMachine("stop NAME", "Stop a machine and its sandboxes, and keep their drafts", func(ctx context.Context, manager *client.Client, name string) (api.Machine, error) {
		return manager.StopMachine(ctx, name, force)
	})
	cmd.Flags().BoolVarP(&force, "force", "f", false, "end live runs too")
	return cmd
}

func machineResizeCommand() *cobra.Command {
	var size api.ResizeMachine
	var force bool
	var cmd *cobra.Command
	cmd = changeMachine("resize NAME", "Change a machine's size, and restart it if it is on", func(ctx context.Context, manager *client.Client, name string) (api.Machine, error) {
		if size == (api.ResizeMachine{}) {
			return api.Machine{}, usageError(cmd, "`%s` needs --cpu, --mem or --disk", cmd.CommandPath())
		}
		return manager.ResizeMachine(ctx, name, size, force)
	})
	sizeFlags(cmd, &size)
	cmd.Flags().BoolVarP(&force, "force", "f", false, "end live runs too")
	cmd.Example = `  draftbox machine resize lima --cpu 8 --mem 16g`
	return cmd
}

func machineLogsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "logs NAME", Short: "Print what a machine's starts have said", SuggestFor: []string{"log"},
		Args: takes(aMachine, 1), ValidArgsFunction: completeMachine(true),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			log, err := manager.MachineLog(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(log)
			}
			out := bufio.NewWriter(os.Stdout)
			for _, line := range log.Lines {
				_, _ = fmt.Fprintln(out, visible(string(line)))
			}
			return out.Flush()
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func machineRmCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "rm NAME", Short: "Delete the VM or a pod, or remove a host or a cluster, with its sandboxes", SuggestFor: []string{"remove", "delete"},
		Args: takes(aMachine, 1), ValidArgsFunction: completeMachine(true),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			sandboxes, err := manager.Sandboxes(ctx)
			if err != nil {
				return err
			}
			removed, err := manager.DeleteMachine(ctx, args[0], force)
			if err != nil {
				return err
			}
			if removed.Left != nil {
				sayWarning(os.Stderr, *removed.Left)
			}
			var names []string
			for _, sandbox := range sandboxes {
				if name := strings.TrimSpace(args[0]); strings.EqualFold(sandbox.Machine, name) || strings.EqualFold(sandbox.Member, name) {
					names = append(names, sandbox.Name)
				}
			}
			if len(names) > 0 {
				say(os.Stderr, "removed with it: %s", strings.Join(names, ", "))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also if that drops unapplied changes, commits or named snapshots, or ends live runs")
	return cmd
}

// machineFlag names the machine. In its help, first is what comes before the variable.
func machineFlag(cmd *cobra.Command, name *string, first string) {
	cmd.Flags().StringVar(name, "machine", "", "the `MACHINE` (default: "+first+"$"+api.MachineVar+", else local on Linux and lima elsewhere)")
	completeFlag(cmd, "machine", completeMachine(false))
}

func preferredMachine() string { return strings.TrimSpace(os.Getenv(api.MachineVar)) }
