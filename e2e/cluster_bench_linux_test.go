//go:build cluster

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// BenchmarkClusterStart times the whole CLI, on each machine in turn, and logs medians beside the local ones.
func BenchmarkClusterStart(b *testing.B) {
	c := harness.NewCluster(b)
	w := c.World()
	w.Setenv("DRAFTBOX_MEMBER_IDLE", "1s")
	clusterAdd(c, w).Must()
	w.MustDraftbox("machine", "add", "sole", "--kube", "test", "--cpu", "1", "--mem", "512m", "--per-pod", "1")
	w.MustDraftbox("machine", "add", "bare", "--kube", "test", "--cpu", "1", "--mem", "512m", "--per-pod", "1", "--volume", "none")
	w.Repo(map[string]string{"a.txt": "one\n"})
	for _, machine := range []string{api.MachineLocal, harness.Pool} {
		w.MustDraftbox("create", "--name", machine, "--machine", machine)
	}
	sandbox := func(machine string) []string {
		return []string{"run", "--keep", "--name", "timed", "--machine", machine, "--", "true"}
	}
	rows := []struct {
		name  string
		args  []string
		local int
		times []time.Duration
	}{
		{name: "a local sandbox", args: sandbox(api.MachineLocal)},
		{name: "a local command", args: []string{"exec", api.MachineLocal, "--", "true"}, local: 1},
		{name: "a sandbox in a pod that is there", args: sandbox(harness.Pool)},
		{name: "a command in a pod", args: []string{"exec", harness.Pool, "--", "true"}, local: 1},
		{name: "a sandbox in a new pod", args: sandbox("sole")},
		{name: "a sandbox in a new pod with no volume", args: sandbox("bare")},
	}
	for b.Loop() {
		for i, row := range rows {
			// No pod may be there for the taking, or be busy going.
			w.Eventually("only the shared pod is left", func() bool { return strings.Count(clusterHolds(c), "pod/") == 1 })
			began := time.Now()
			w.MustDraftbox(row.args...)
			rows[i].times = append(rows[i].times, time.Since(began))
			if row.args[0] == "run" {
				w.MustDraftbox("rm", "-f", "timed")
			}
		}
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	for _, row := range rows {
		b.Logf("%-40s %8.1f ms %6.1f times local", row.name, median(row.times), median(row.times)/median(rows[row.local].times))
	}
	load, _ := os.ReadFile("/proc/loadavg")
	b.Logf("medians of %d, at a load of %.4s", len(rows[0].times), load)
}
