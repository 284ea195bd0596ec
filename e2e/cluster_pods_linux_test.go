//go:build cluster

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func clusterPodsComeAndGo(t *testing.T, c *harness.Cluster) {
	w := c.World()
	w.Setenv("DRAFTBOX_MEMBER_IDLE", "2s")
	clusterAdd(c, w, "--per-pod", "2").Must()
	w.Repo(map[string]string{"a.txt": "one\n"})
	for i, name := range []string{"box", "two", "three"} {
		w.MustDraftbox("create", "--name", name)
		if pods := c.Pods(); len(pods) != i/2+1 {
			t.Fatalf("%d sandboxes have %d pods", i+1, len(pods))
		}
	}
	first := clusterPod(t, c, w, "box")
	if clusterPod(t, c, w, "two").UID != first.UID || clusterPod(t, c, w, "three").UID == first.UID || clusterSandbox(w, "box").Machine != harness.Pool {
		t.Errorf("the sandboxes are placed as %s", w.MustDraftbox("ls"))
	}
	runsWant(t, w.Draftbox("exec", "three", "--", "cat", "a.txt"), 0, "one\n", "")

	// The kernel says what the pod was given, and the sandbox what it can find of the cluster.
	status := c.Kubectl("exec", first.Name, "--", "sh", "-c", "cat /proc/1/status /proc/1/uid_map /proc/1/mounts")
	for text, want := range map[string]bool{"CapBnd:\t0000000000000000": true, "NoNewPrivs:\t1": true, "Uid:\t1000": true, "4294967295": false, "serviceaccount": false} {
		if strings.Contains(status, text) != want {
			t.Errorf("want %q to be there: %v, in\n%s", text, want, status)
		}
	}
	runsWant(t, runsSh(w, `cat /proc/[0-9]*/environ 2>/dev/null | tr '\0' '\n' | grep -i kubernetes; env | grep -i kubernetes
		ls -d /var/run/secrets/kubernetes.io /var/lib/draftbox/* 2>/dev/null; echo nothing`).Run(), 0, "nothing\n", "")

	wantChecks(t, w,
		api.Check{Name: "cpu limit", Status: api.CheckWarn, Message: "not enforced", Hint: "--per-pod 1"},
		api.Check{Name: "memory limit", Status: api.CheckWarn, Message: "not enforced", Hint: "--per-pod 1"},
		api.Check{Name: "pids limit", Status: api.CheckOK, Message: "RLIMIT_NPROC"},
	)
	wallsMentions(t, w.Draftbox("run", "--mem", "64m", "--", "true"), 125, "cannot enforce", "--per-pod 1")

	w.MustDraftbox("rm", "three")
	kept := fmt.Sprintf("pod/%s\npersistentvolumeclaim/%[1]s\n", first.Name)
	w.Eventually("the empty pod goes with its claim", func() bool { return clusterHolds(c) == kept })
	runsSh(w, "echo only >copy").Must()
	wallsMentions(t, w.Draftbox("machine", "rm", harness.Pool), 1, "box", "hint:")
	w.MustDraftbox("machine", "rm", "-f", harness.Pool)
	w.Eventually("nothing is left in the namespace", func() bool { return clusterHolds(c) == "" })
}

func clusterLimitsAreThePods(t *testing.T, c *harness.Cluster) {
	w := clusterWorld(c, "--per-pod", "1")
	wantChecks(t, w,
		api.Check{Name: "cpu limit", Status: api.CheckOK, Message: "by the pod"},
		api.Check{Name: "memory limit", Status: api.CheckOK, Message: "by the pod"},
		api.Check{Name: "pids limit", Status: api.CheckOK, Message: "RLIMIT_NPROC"},
	)
	// The doctor's pod has half of a small node.
	w.MustDraftbox("machine", "stop", harness.Pool)
	b := limitsCreate(w, "--name", "box", "--profile", w.Write("../p.yaml", "cpu: 0.5\nmem: 200m\npids: 24\n"))
	limits := clusterPod(t, c, w, "box").Spec.Containers[0].Resources.Limits
	if limits.Cpu().MilliValue() != 500 || limits.Memory().Value() != 200<<20+wire.SoleOverhead {
		t.Errorf("the pod has %v CPUs and %v of memory", limits.Cpu(), limits.Memory())
	}
	wantRefusal(t, w.Draftbox("fork", "box", "copy"), 1, "no room")
	for _, change := range [][2]string{{"--mem", "96m"}, {"--mem", "400m"}, {"--cpu", "0.25"}, {"--cpu", "1"}} {
		wantRefusal(t, w.Draftbox("update", "box", change[0], change[1]), 1, "is the pod's")
	}
	if now := clusterSandbox(w, "box").Limits; now != b.Limits {
		t.Errorf("the limits went from %+v to %+v", b.Limits, now)
	}
	b.require(t, 200<<20, 200<<20, "memory.limit_in_bytes")
	b.require(t, 50000, 50000, "cpu.cfs_quota_us")

	// The threads of PID 1 are counted too.
	most, err := strconv.Atoi(strings.TrimSpace(b.sh.allows(t, "bash -c 'ulimit -Hu'")))
	if err != nil || most < 24 || most > 39 {
		t.Fatalf("a run may have %d tasks, %v", most, err)
	}
	wallsMentions(t, b.sh("for i in $(seq 40); do sleep 600 & done"), 2, "limit of 24 processes", "--pids")
	b.works(t)
	if t.Failed() {
		return
	}
	bomb := runsDetach(w, `exec perl -e 'fork or select undef, undef, undef, 0.01 while 1'`)
	w.Eventually("the bomb hits the limit", func() bool { return usageStats(w, "box").Pids >= 24 })
	wallsMentions(t, b.sh("true"), 125, "limit of processes", "draftbox kill")
	if n := usageStats(w, "box").Pids; n > most {
		t.Errorf("the bomb has %d processes", n)
	}
	wantRefusal(t, w.Draftbox("update", "box", "--pids", "100"), 1, "cannot change")
	w.MustDraftbox("kill", bomb)
	b.works(t)
}

func clusterOptionsArrive(t *testing.T, c *harness.Cluster) {
	// The class and the label belong to the whole cluster, so they are named after the namespace.
	own := c.Namespace
	w := c.World()
	flags := []string{"--runtime-class", own, "--node-selector", own + "=yes", "--toleration", "agents=only:NoSchedule", "--toleration", "spot", "--storage-class", "folders"}
	wallsMentions(t, clusterAdd(c, w, flags...).Run(), 1, "RuntimeClass", own, "hint:")
	c.Create("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: other, metadata: {name: " + own + "}}")

	add := clusterAdd(c, w, flags...).Start()
	add.ExpectStderr("didn't match Pod's node affinity/selector")
	if listed := w.Draftbox("machine", "ls"); !strings.Contains(listed.Stdout+listed.Stderr, "didn't match") {
		t.Errorf("the list does not say why the pod is pending: %s", listed)
	}
	c.Kubectl("label", "node", "node", own+"=yes")
	wallsMentions(t, add.Wait(), 0, "Find a node")
	w.MustDraftbox("create", "--name", "box")
	spec := clusterPod(t, c, w, "box").Spec
	if spec.RuntimeClassName == nil || *spec.RuntimeClassName != own || spec.NodeSelector[own] != "yes" ||
		!slices.Contains(spec.Tolerations, core.Toleration{Key: "agents", Operator: core.TolerationOpEqual, Value: "only", Effect: core.TaintEffectNoSchedule}) ||
		!slices.Contains(spec.Tolerations, core.Toleration{Key: "spot", Operator: core.TolerationOpExists}) {
		t.Errorf("the pod is %+v", spec)
	}

	// A command that waits for a pod tells the reason too, and can be given up.
	c.Kubectl("label", "node", "node", own+"-")
	w.MustDraftbox("machine", "stop", harness.Pool)
	waiting := runsSh(w, "true").Start()
	waiting.ExpectStderr("didn't match Pod's node affinity/selector")
	waiting.Signal(syscall.SIGINT)
	if got := waiting.Wait(); got.Code == 0 {
		t.Error(got)
	}
}

func clusterMissingImage(t *testing.T, c *harness.Cluster) {
	w := c.World()
	w.Setenv("DRAFTBOX_MEMBER_IDLE", "1s")
	image := registryServe(t) + "/absent:1"
	wallsMentions(t, clusterAdd(c, w, "--image", image).Run(), 1, image, "not found", "make image")
	w.Eventually("nothing is left in the namespace", func() bool { return clusterHolds(c) == "" })
}

func clusterOrphansAreCollected(t *testing.T, c *harness.Cluster) {
	w, other := clusterWorld(c), clusterWorld(c)
	// orphan copies a home's pod, as one for a member that it never got to record. It waits for a node for good.
	orphan := func(home *harness.World) (own, copied string) {
		home.MustDraftbox("create", "--name", "box")
		pod := clusterPod(t, c, home, "box")
		own = pod.Name
		copied = strings.TrimSuffix(own, pod.Labels["draftbox/member"]) + "stray"
		pod.Labels["draftbox/member"] = "stray"
		pod.TypeMeta, pod.ObjectMeta = meta.TypeMeta{APIVersion: "v1", Kind: "Pod"}, meta.ObjectMeta{Name: copied, Labels: pod.Labels}
		pod.Spec.NodeName, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName = "", copied
		manifest, _ := json.Marshal(pod)
		c.Create(string(manifest))
		return own, copied
	}
	theirs, theirStray := orphan(other)
	other.EndManager()
	ours, ourStray := orphan(w)
	w.EndManager()

	runsSh(w, "true").Must()
	var left []string
	w.Eventually("the orphan is collected", func() bool {
		left = nil
		for _, pod := range c.Pods() {
			left = append(left, pod.Name)
		}
		return !slices.Contains(left, ourStray)
	})
	if len(left) != 3 || !slices.Contains(left, ours) || !slices.Contains(left, theirs) || !slices.Contains(left, theirStray) {
		t.Errorf("the pods that are left are %q", left)
	}
	w.MustDraftbox("machine", "rm", "-f", harness.Pool)
	if pods := c.Pods(); len(pods) != 2 {
		t.Errorf("another home's machine of the same name has %d pods left", len(pods))
	}
	runsSh(other, "true").Must()
}
