package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func lsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "ls", Short: "List sandboxes", SuggestFor: []string{"list", "status"},
		Long: `List sandboxes. Each one's machine, or its pod, is named unless all are on local or all on lima.`,
		Args: takes("", 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withManager(func(ctx context.Context, manager *client.Client, _ []string) error {
			sandboxes, err := manager.Sandboxes(ctx)
			if err != nil {
				return err
			}
			// One machine needs no naming, unless it is far away.
			named := slices.ContainsFunc(sandboxes, func(s api.Sandbox) bool {
				return s.Machine != sandboxes[0].Machine || s.Machine != api.MachineLocal && s.Machine != api.MachineLima
			})
			agentHeader, agentCells := agentColumns(ctx, manager, sandboxes, asJSON)
			cells := func(agent []string, all ...string) []string {
				if !named {
					all = slices.Delete(all, 2, 3)
				}
				return slices.Insert(all, 2, agent...)
			}
			header := cells(agentHeader, "NAME", "STATE", "MACHINE", "PROFILE", "CREATED", "PROJECT")
			return printList(sandboxes, asJSON, "no sandboxes; `draftbox create` makes one", header, func(s api.Sandbox) []string {
				return cells(agentCells(s), s.Name, string(s.State), cmp.Or(s.Member, s.Machine), cmp.Or(s.Profile, "-"), ago(s.CreatedAt), cmp.Or(string(s.Project), "-"))
			})
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func inspectCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "inspect NAME", Short: "Show a sandbox's settings and limits", SuggestFor: []string{"show", "info"},
		Example: `  draftbox inspect work --json`,
		Args:    takes(aSandbox, 1), ValidArgsFunction: completeSandbox,
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			sandbox, err := manager.Sandbox(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(sandbox)
			}
			return describeSandbox(sandbox).write(os.Stdout)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func describeSandbox(s api.Sandbox) *table {
	t := new(table)
	t.field("name", s.Name)
	t.field("id", s.ID)
	t.field("state", string(s.State))
	if s.Agent != nil {
		t.field("agent", fmt.Sprintf("%s, %s since %s", s.Agent.Preset, s.Agent.Status, formatTime(&s.Agent.Since)))
	}
	t.field("project", string(s.Project))
	t.field("workdir", string(s.Workdir))
	t.field("profile", s.Profile)
	t.field("machine", s.Machine)
	t.field("member", s.Member)
	t.field("base", s.Base)
	t.field("fork of", s.ForkOf)
	t.field("image", s.Image)
	t.field("net", s.Net)
	t.field("allow", strings.Join(s.Allow, ", "))
	t.field("add hosts", strings.Join(s.AddHosts, ", "))
	t.field("draft", draftMode(s.ReadOnly))
	t.field("seccomp", s.Seccomp)
	describeLimits(t, s.Limits, "no limit")
	if s.Serial {
		t.field("serial", "yes, with "+count(s.Queued, "command")+" waiting")
	}
	describeMounts(t, s.Mounts)
	t.field("env", strings.Join(s.EnvNames, ", "))
	t.field("secrets", strings.Join(secretEntries(s.Secrets), ", "))
	describeTools(t, s.Tools)
	t.field("hidden", some(api.Strings(s.Hidden), s.Hides))
	t.field("created", formatTime(&s.CreatedAt))
	t.field("created by", s.CreatedBy)
	t.field("shared with", strings.Join(s.SharedWith, ", "))
	t.field("expires", formatTime(s.ExpiresAt))
	for _, warning := range s.Warnings {
		t.field("warning", warning.Message, warning.Hint)
	}
	return t
}

func draftMode(readOnly bool) string {
	if readOnly {
		return "read-only"
	}
	return "writable"
}

func describeLimits(t *table, l api.Limits, unset string) {
	limit := func(name string, set bool, value string) {
		if !set {
			value = unset
		}
		t.field(name, value)
	}
	seconds := func(s float64) string { return time.Duration(s * float64(time.Second)).String() }
	limit("cpu", l.CPU > 0, strconv.FormatFloat(l.CPU, 'f', -1, 64))
	limit("mem", l.MemoryBytes > 0, formatSize(l.MemoryBytes))
	limit("pids", l.Pids > 0, strconv.Itoa(l.Pids))
	limit("disk", l.DiskBytes > 0, formatSize(l.DiskBytes))
	limit("timeout", l.TimeoutSeconds > 0, seconds(l.TimeoutSeconds))
	limit("lifetime", l.LifetimeSeconds > 0, seconds(l.LifetimeSeconds))
}

func describeMounts(t *table, mounts []api.Mount) {
	lines := make([]string, len(mounts))
	for i, m := range mounts {
		lines[i] = fmt.Sprintf("%s:%s:%s", m.Host, m.Guest, m.Mode)
	}
	t.field("mounts", lines...)
}

func eachSandbox(use, short string, do func(context.Context, *client.Client, string) error) *cobra.Command {
	return eachCommand(use, short, aSandbox, completeSandboxes, func(manager *client.Client, ctx context.Context, name string) error {
		return withNearestSandbox(ctx, do(ctx, manager, name))
	})
}

func stopCommand() *cobra.Command {
	return eachSandbox("stop NAME...", "End the processes of sandboxes, and keep their drafts", func(ctx context.Context, manager *client.Client, name string) error {
		sandbox, err := manager.Stop(ctx, name)
		for _, warning := range sandbox.Warnings {
			if warning.Code == api.NoteNotBack {
				say(os.Stderr, "%s", warning.Message)
				sayHint(os.Stderr, warning.Hint)
			}
		}
		return err
	})
}

func startCommand() *cobra.Command {
	return eachSandbox("start NAME...", "Start stopped sandboxes", func(ctx context.Context, manager *client.Client, name string) error {
		_, err := manager.Start(ctx, name)
		return err
	})
}

func rmCommand() *cobra.Command {
	var force bool
	cmd := eachSandbox("rm NAME...", "Remove sandboxes with their drafts", func(ctx context.Context, manager *client.Client, name string) error {
		if err := removeSandbox(ctx, manager, name, force); !force || !api.IsCode(err, api.CodeNotFound) {
			return err
		}
		return nil
	})
	cmd.Flags().BoolVarP(&force, "force", "f", false, "remove unapplied changes too, and pass over a missing sandbox")
	cmd.Long = `Remove sandboxes with their drafts. One that holds unapplied changes is refused, unless you force it.`
	cmd.Example = `  draftbox rm work`
	return cmd
}

// agentColumns returns what ls adds to its header and its rows, which is nothing unless a sandbox has an agent.
func agentColumns(ctx context.Context, manager *client.Client, sandboxes []api.Sandbox, asJSON bool) (header []string, row func(api.Sandbox) []string) {
	if asJSON || !slices.ContainsFunc(sandboxes, func(s api.Sandbox) bool { return s.Agent != nil }) {
		return nil, func(api.Sandbox) []string { return nil }
	}
	// The list is worth showing without the counts.
	glances, _ := manager.Overview(ctx)
	changes := map[string]string{}
	for _, g := range glances {
		if g.Summary != nil {
			if changes[g.ID] = count(g.Summary.Changes, "file"); g.Summary.Commits {
				changes[g.ID] += ", commits"
			}
		}
	}
	return []string{"AGENT", "STATUS", "CHANGES"}, func(s api.Sandbox) []string {
		cells := []string{"-", "-", "-"}
		if s.Agent != nil {
			cells[0], cells[1] = s.Agent.Preset, string(s.Agent.Status)
		}
		if counted, ok := changes[s.ID]; ok {
			cells[2] = counted
		}
		return cells
	}
}
