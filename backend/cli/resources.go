package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// statsSpan is the time over which the CPU's load is measured.
const statsSpan = 500 * time.Millisecond

func statsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "stats NAME", Short: "Show what a sandbox uses, beside its limits", SuggestFor: []string{"top"},
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			before, err := manager.Stats(ctx, args[0])
			if err != nil {
				return err
			} else if asJSON {
				return printJSON(before)
			}
			now := before
			if before.Pids > 0 {
				time.Sleep(statsSpan)
				if now, err = manager.Stats(ctx, args[0]); err != nil {
					return err
				}
			}
			return describeStats(before, now).write(os.Stdout)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func describeStats(before, now api.Stats) *table {
	load := max(now.CPUSeconds-before.CPUSeconds, 0) / max(now.Time.Sub(before.Time), statsSpan).Seconds()
	t, limits := new(table), now.Limits
	row := func(name, used string, limited bool, limit, remark string) {
		if limited {
			used += " of " + limit
		}
		t.field(name, used+remark)
	}
	var throttled, killed string
	if now.ThrottledSeconds > before.ThrottledSeconds {
		throttled = ", throttled"
	}
	if now.OOMKills > 0 {
		killed = ", " + count(now.OOMKills, "kill") + " for lack of memory"
	}
	row("cpu", fmt.Sprintf("%.2f", load), limits.CPU > 0, strconv.FormatFloat(limits.CPU, 'f', -1, 64), throttled)
	row("mem", formatSize(now.MemoryBytes), limits.MemoryBytes > 0, formatSize(limits.MemoryBytes), killed)
	row("pids", strconv.Itoa(now.Pids), limits.Pids > 0, strconv.Itoa(limits.Pids), "")
	row("disk", formatSize(now.DiskBytes), limits.DiskBytes > 0, formatSize(limits.DiskBytes), "")
	return t
}

func psCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ps NAME", Short: "List a sandbox's processes", Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			processes, err := manager.Processes(ctx, args[0])
			if err != nil {
				return err
			}
			header := []string{"PID", "PARENT", "STATE", "MEM", "CPU TIME", "RUN", "COMMAND"}
			return printList(processes, asJSON, "no processes", header, func(p api.Process) []string {
				return []string{
					strconv.Itoa(p.PID), strconv.Itoa(p.Parent), p.State, formatSize(p.MemoryBytes),
					fmt.Sprintf("%.2fs", p.CPUSeconds), cmp.Or(p.Run, "-"), commandLine(api.Strings(p.Command)),
				}
			})
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func updateCommand() *cobra.Command {
	var request api.UpdateSandbox
	var serial bool
	cmd := &cobra.Command{
		Use: "update NAME", Short: "Change a sandbox's limits, while it runs", Example: "  draftbox update work --cpu 2 --mem 4g",
		Long: `Change a sandbox's limits, while it runs. Memory cannot go below what is in use,
and /dev/shm follows at the next start.`,
		Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		if cmd.Flags().Changed("serial") {
			request.Serial = &serial
		}
		if request == (api.UpdateSandbox{}) || cmd.Flags().Changed("pids") && request.Pids < 1 {
			return usageError(cmd, "update needs --cpu, --mem, --serial or a positive --pids")
		}
		_, err := manager.Update(ctx, args[0], request)
		return err
	})
	cmd.Flags().StringVar(&request.CPU, "cpu", "", "at most `N` cores, such as 1.5")
	cmd.Flags().StringVar(&request.Memory, "mem", "", "at most this `SIZE` of memory, such as 256m")
	cmd.Flags().IntVar(&request.Pids, "pids", 0, "at most `N` processes and threads")
	cmd.Flags().BoolVar(&serial, "serial", false, "run one command at a time, and queue the rest; --serial=false ends that")
	return cmd
}

func mountCommand() *cobra.Command {
	var readOnly, writable []string
	cmd := &cobra.Command{
		Use: "mount NAME --ro|--rw HOST:GUEST", Short: "Show a file or folder of the host in a sandbox",
		Long: `Show a file or folder of the host in a sandbox. That takes a restart, so it is
refused while the sandbox has processes.`,
		Example: "  draftbox mount work --ro ~/datasets:/mnt/data", Args: takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
	}
	cmd.RunE = withManager(func(ctx context.Context, manager *client.Client, args []string) error {
		var request api.AddMounts
		for i, spec := range append(readOnly, writable...) {
			mode := ":ro"
			if i >= len(readOnly) {
				mode = ":rw"
			}
			mount, err := absoluteMount(spec + mode)
			if err != nil {
				return err
			}
			request.Mounts = append(request.Mounts, api.Text(mount))
		}
		if len(request.Mounts) == 0 {
			return usageError(cmd, "mount needs --ro or --rw")
		}
		_, err := manager.AddMounts(ctx, args[0], request)
		return err
	})
	cmd.Flags().StringArrayVar(&readOnly, "ro", nil, "mount `HOST:GUEST` read-only")
	cmd.Flags().StringArrayVar(&writable, "rw", nil, "mount `HOST:GUEST` so that writes go straight to the host")
	return cmd
}
