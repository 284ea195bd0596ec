//go:build linux && cluster

package harness

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// clusterVar is how build/cluster/run.sh names the node's folder.
const clusterVar = "DRAFTBOX_TEST_CLUSTER"

// apiServer is on the loopback of the node's network namespace, which the tests share.
const apiServer = "127.0.0.1:6443"

// Pool is the name that the tests give their cluster.
const Pool = "pods"

const kubeconfig = `apiVersion: v1
kind: Config
contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority-data: %s}}]
users: [{name: test, user: {client-certificate-data: %s, client-key-data: %s}}]
`

// A Cluster is a namespace of the test node, with build/kube applied. Its methods act as the administrator.
type Cluster struct {
	Namespace   string
	t           testing.TB
	dir, server string
}

// OnCluster gives each world of t's subtests a namespace, and a pool that is added with flags.
func OnCluster(t *testing.T, flags ...string) {
	place(t, func(t testing.TB, options []Option) *World {
		c := NewCluster(t)
		w := c.World(options...)
		c.Add(w, flags...).Must()
		if strings.Contains(strings.Join(flags, " ")+" ", "--per-pod 1 ") {
			// Its first pod would only take up the node.
			w.MustDraftbox("machine", "stop", Pool)
		}
		return w
	})
}

// NewCluster makes a namespace. The test fails if a pod or a claim is left there at its end.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{Namespace: "test-" + randomWord(), t: t, dir: os.Getenv(clusterVar), server: apiServer}
	if c.dir == "" {
		t.Fatalf("%s is not set: run `make test-cluster`", clusterVar)
	}
	// Tests run in e2e.
	files, _ := filepath.Glob("../build/kube/*.yaml")
	var manifests []string
	for _, file := range files {
		manifests = append(manifests, readOrEmpty(file))
	}
	c.Create(strings.NewReplacer(
		"kind: Namespace\nmetadata:\n  name: draftbox\n", "kind: Namespace\nmetadata:\n  name: "+c.Namespace+"\n",
		"namespace: draftbox\n", "namespace: "+c.Namespace+"\n",
	).Replace(strings.Join(manifests, "---\n")))
	t.Cleanup(func() {
		defer c.Kubectl("delete", "namespace", c.Namespace, "--wait=false")
		c.Kubectl("wait", "--for=delete", "pods,persistentvolumeclaims", "--all", "--timeout", Patience.String())
	})
	c.Kubectl("wait", "--for=create", "serviceaccount/default")
	return c
}

// Link puts a proxy between the API server and later worlds.
func (c *Cluster) Link() *Link {
	c.t.Helper()
	link, err := newLink(apiServer)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(link.close)
	c.server = fmt.Sprint("127.0.0.1:", link.port())
	return link
}

// World returns the world of an ordinary user, whose kubeconfig gives only the Role.
func (c *Cluster) World(options ...Option) *World {
	c.t.Helper()
	w := newWorld(c.t, User, options...)
	encoded := func(file string) string {
		return base64.StdEncoding.EncodeToString([]byte(readOrEmpty(filepath.Join(c.dir, file))))
	}
	w.Write(filepath.Join(w.Home, ".kube/config"), fmt.Sprintf(kubeconfig, c.Namespace, c.server, encoded("ca.pem"), encoded("user.pem"), encoded("user-key.pem")))
	w.outpost = c
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Logf("--- the namespace\n%s\n--- the guests' logs\n%s", tail(c.Kubectl("get", "events,pods,persistentvolumeclaims")),
				tail(w.OnMachine("for dir in "+c.guestDir()+"; do tail -v $dir/log; done").Run().Stdout))
		}
		var machines []api.Machine
		w.CLI("machine", "ls", "--json").In("/").JSON(&machines)
		for _, m := range machines {
			if m.Kind == api.MachineKube && m.Pool == "" {
				w.CLI("machine", "rm", "-f", m.Name).In("/").Must()
			}
		}
	})
	return w
}

// Add prepares the command that adds [Pool], and makes that the world's machine.
func (c *Cluster) Add(w *World, flags ...string) *Command {
	w.Setenv(api.MachineVar, Pool)
	return w.CLI(append([]string{"machine", "add", Pool, "--kube", "test"}, flags...)...)
}

func (*Cluster) limiting(w *World) string {
	const name = "sole"
	w.MustDraftbox("machine", "add", name, "--kube", "test", "--per-pod", "1", "--cpu", "1", "--mem", "256m")
	w.MustDraftbox("machine", "stop", name)
	return name
}

// Kubectl returns what kubectl prints, and fails the test if that fails.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	return c.kubectl("", args...)
}

// Create makes the objects of a manifest.
func (c *Cluster) Create(manifest string) {
	c.t.Helper()
	c.kubectl(manifest, "create", "--validate=false", "-f", "-")
}

// Evict asks a pod to leave, as the draining of its node would.
func (c *Cluster) Evict(pod string) {
	c.t.Helper()
	c.kubectl(fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, pod),
		"create", "--raw", "/api/v1/namespaces/"+c.Namespace+"/pods/"+pod+"/eviction", "-f", "-")
}

func (c *Cluster) kubectl(input string, args ...string) string {
	c.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(c.dir, "kubectl"), append([]string{"--namespace", c.Namespace}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{"PATH=" + SystemPath}, strings.NewReader(input), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("kubectl %q: %v\n%s", args, err, &stderr)
	}
	return string(stdout)
}

// Pods lists the pods that are not on their way out.
func (c *Cluster) Pods() []core.Pod {
	c.t.Helper()
	var list core.PodList
	if err := json.Unmarshal([]byte(c.Kubectl("get", "--raw", "/api/v1/namespaces/"+c.Namespace+"/pods")), &list); err != nil {
		c.t.Fatal(err)
	}
	return slices.DeleteFunc(list.Items, func(pod core.Pod) bool { return pod.DeletionTimestamp != nil })
}
