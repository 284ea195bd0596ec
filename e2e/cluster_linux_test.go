//go:build cluster

package e2e

import (
	"reflect"
	"slices"
	"testing"

	core "k8s.io/api/core/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// soleScenarios need limits on CPU or memory, which a pod of least privilege has only for all that is in it.
var soleScenarios = []scenario{TestDoctorPasses, TestLimitsMemory, TestLimitsCPU}

// privilegedScenarios change limits while they are in force, or read the kernel's count of
// refused forks. clusterLimitsAreThePods has what a pod of least privilege does instead.
var privilegedScenarios = []scenario{TestLimitsProcesses, TestStatsAndUpdateFollowALoad}

func TestClusterShared(t *testing.T) {
	t.Parallel()
	harness.OnCluster(t, "--per-pod", "16", "--cpu", "1", "--mem", "2g")
	runScenarios(t, slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
		return slices.ContainsFunc(slices.Concat(soleScenarios, privilegedScenarios), func(other scenario) bool {
			return reflect.ValueOf(s).Pointer() == reflect.ValueOf(other).Pointer()
		})
	}))
}

// Its pods request all of their CPUs, so on a node with two no other test can run beside it.
func TestClusterSole(t *testing.T) {
	harness.OnCluster(t, "--per-pod", "1", "--cpu", "1", "--mem", "512m")
	runScenarios(t, soleScenarios)
}

func TestClusterPrivileged(t *testing.T) {
	t.Parallel()
	harness.OnCluster(t, "--privileged", "--cpu", "2", "--mem", "1g")
	runScenarios(t, privilegedScenarios)
}

func TestClusterItself(t *testing.T) {
	t.Parallel()
	for _, step := range []struct {
		name string
		test func(*testing.T, *harness.Cluster)
	}{
		{"PodsComeAndGo", clusterPodsComeAndGo},
		{"LimitsAreThePods", clusterLimitsAreThePods},
		{"OptionsArrive", clusterOptionsArrive},
		{"AMissingImage", clusterMissingImage},
		{"OrphansAreCollected", clusterOrphansAreCollected},
		{"RunsOutliveTheLink", clusterRunsOutliveTheLink},
		{"TransfersAreCut", clusterTransfersAreCut},
		{"DraftsOutliveThePod", clusterDraftsOutliveThePod},
		{"NoVolume", clusterNoVolume},
	} {
		t.Run(step.name, func(t *testing.T) { step.test(t, harness.NewCluster(t)) })
	}
}

// clusterWorld has a pool of small pods.
func clusterWorld(c *harness.Cluster, flags ...string) *harness.World {
	w := c.World()
	clusterAdd(c, w, flags...).Must()
	return w
}

func clusterAdd(c *harness.Cluster, w *harness.World, flags ...string) *harness.Command {
	return c.Add(w, append([]string{"--cpu", "1", "--mem", "512m"}, flags...)...)
}

func clusterSandbox(w *harness.World, name string) (sandbox api.Sandbox) {
	w.CLI("inspect", name, "--json").JSON(&sandbox)
	return sandbox
}

func clusterMachine(w *harness.World, name string) api.Machine {
	var machines []api.Machine
	w.CLI("machine", "ls", "--json").JSON(&machines)
	for _, m := range machines {
		if m.Name == name {
			return m
		}
	}
	return api.Machine{}
}

// clusterPod returns the pod that Draftbox says a sandbox is in.
func clusterPod(t *testing.T, c *harness.Cluster, w *harness.World, sandbox string) core.Pod {
	t.Helper()
	where := clusterMachine(w, clusterSandbox(w, sandbox).Member).Where
	for _, pod := range c.Pods() {
		if string(where) == "pod "+pod.Name {
			return pod
		}
	}
	t.Fatalf("%s is in %q, which is not there", sandbox, where)
	return core.Pod{}
}

// clusterHolds lists all that Draftbox could have made in the namespace.
func clusterHolds(c *harness.Cluster) string {
	return c.Kubectl("get", "pods,persistentvolumeclaims", "-o", "name")
}
