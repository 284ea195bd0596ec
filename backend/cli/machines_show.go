package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

func machineLsCommand() *cobra.Command {
	cmd := listing[api.Machine]{
		short: "List the machines, with a cluster's pods beneath it", fetch: (*client.Client).Machines, none: "no machines",
		header: []string{"NAME", "STATE", "DEFAULT", "CPUS", "MEMORY", "DISK", "SANDBOXES", "KIND", "WHERE"},
		row:    machineRow, after: func(machines []api.Machine) { sayTroubles(os.Stderr, machines) },
	}.command()
	cmd.Long = `List the machines, with a cluster's pods beneath it. Problems, warnings and why
a pod is pending go to stderr.`
	return cmd
}

func machineRow(m api.Machine) []string {
	row := []string{
		only(m.Pool != "", "  ") + m.Name, string(m.State), only(m.Default, "yes"), only(m.CPUs > 0, strconv.Itoa(m.CPUs)),
		only(m.MemoryBytes > 0, formatSize(m.MemoryBytes)), only(m.DiskBytes > 0, formatSize(m.DiskBytes)), sandboxesOf(m), m.Kind, string(m.Where),
	}
	for i := range row {
		row[i] = cmp.Or(row[i], "-")
	}
	return row
}

func sandboxesOf(m api.Machine) string { return fmt.Sprintf("%d (%d running)", m.Sandboxes, m.Running) }

// sayTroubles tells of problems, warnings and what a start waits for. A pod does not repeat its cluster.
func sayTroubles(w io.Writer, machines []api.Machine) {
	said := map[[2]string]bool{}
	for _, m := range machines {
		tell := func(prefix, key string, trouble api.Warning) {
			if said[[2]string{m.Name, key}] = true; !said[[2]string{m.Pool, key}] {
				say(w, "%s: %s%s", m.Name, prefix, trouble.Message)
				sayHint(w, trouble.Hint)
			}
		}
		// A tool that is missing for a VM which nobody uses is no news.
		if m.Problem != nil && (m.Default || m.State != api.MachineAbsent || m.Kind != api.MachineLima) {
			tell("", cmp.Or(only(m.State == api.MachineUnreachable, m.Problem.Code), m.Problem.Message), *m.Problem)
		}
		for _, warning := range m.Warnings {
			tell("warning: ", warning.Code, warning)
		}
		for _, step := range m.Steps {
			if m.State == api.MachineStarting && len(m.Members) == 0 && givesReason(step) {
				say(w, "%s: %s: %s", m.Name, step.Title, step.Detail)
			}
		}
	}
}

func machineInspectCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "inspect NAME", Short: "Show where a machine is, its settings and what ails it", SuggestFor: []string{"show", "info", "describe"},
		Args: takes(aMachine, 1), ValidArgsFunction: completeMachine(true),
		RunE: withManager(func(ctx context.Context, manager *client.Client, args []string) error {
			machine, err := manager.Machine(ctx, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(machine)
			}
			return describeMachine(machine).write(os.Stdout)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func describeMachine(m api.Machine) *table {
	t := new(table)
	t.field("name", m.Name)
	t.field("kind", m.Kind)
	t.field("state", string(m.State))
	t.field("default", only(m.Default, "yes"))
	t.field("where", string(m.Where))
	t.field("pod of", m.Pool)
	t.field("vm type", m.VMType)
	t.field("arch", m.Arch)
	t.field("cpus", only(m.CPUs > 0, strconv.Itoa(m.CPUs)))
	t.field("memory", only(m.MemoryBytes > 0, formatSize(m.MemoryBytes)))
	t.field("disk", only(m.DiskBytes > 0, formatSize(m.DiskBytes)))
	t.field("sandboxes", sandboxesOf(m))
	describeAddress(t, m.MachineAddress)
	t.field("pods", m.Members...)
	for i, step := range m.Steps {
		t.row(only(i == 0, "steps"), describeStep(step, time.Now()))
	}
	if m.Problem != nil {
		t.field("problem", m.Problem.Message, m.Problem.Hint)
	}
	for _, warning := range m.Warnings {
		t.field("warning", warning.Message, warning.Hint)
	}
	return t
}

func describeAddress(t *table, address api.MachineAddress) {
	if ssh := address.SSH; ssh != nil {
		t.field("ssh config", ssh.Config)
		t.field("dir", ssh.Dir)
	}
	kube := address.Kube
	if kube == nil {
		return
	}
	t.field("context", kube.Context)
	t.field("kubeconfig", kube.Kubeconfig...)
	t.field("namespace", kube.Namespace)
	t.field("image", kube.Image)
	t.field("per pod", only(kube.PerPod > 0, strconv.Itoa(kube.PerPod)))
	t.field("volume", kube.Volume)
	t.field("storage class", kube.StorageClass)
	t.field("runtime class", kube.RuntimeClass)
	for i, key := range slices.Sorted(maps.Keys(kube.NodeSelector)) {
		t.row(only(i == 0, "node selector"), key+"="+kube.NodeSelector[key])
	}
	t.field("tolerations", kube.Tolerations...)
	t.field("privileged", only(kube.Privileged, "yes"))
}

// warnAhead prints the warnings of the machine that a request would go to, for a call that starts
// its command before it answers. It returns their codes. That call reports any failure.
func warnAhead(ctx context.Context, manager *client.Client, request api.CreateSandbox) (codes []string) {
	machines, _ := manager.Machines(ctx)
	if !slices.ContainsFunc(machines, func(m api.Machine) bool { return len(m.Warnings) > 0 }) {
		return nil
	}
	preview, _ := manager.Preview(ctx, request)
	for _, m := range machines {
		if m.Name == preview.Sandbox.Machine {
			sayWarnings(os.Stderr, m.Warnings)
			for _, warning := range m.Warnings {
				codes = append(codes, warning.Code)
			}
		}
	}
	return codes
}
