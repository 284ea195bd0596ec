//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var noVolume = api.Warning{Code: api.WarningNoVolume, Message: "it has no volume", Hint: "Apply early.", Repeated: true}

const saidOfNoVolume = "draftbox: warning: it has no volume\nhint: Apply early.\n"

func TestMachineAddSendsItsAddress(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/machines", api.Machine{Warnings: []api.Warning{noVolume}})
	add := func(line string) api.AddMachine {
		p := w.command(strings.Fields("machine add m " + line)...)
		p.Env = append(p.Env, "KUBECONFIG=a::~/b")
		equal(t, "stderr", p.start().exits(0).stderr.String(), saidOfNoVolume)
		return sent[api.AddMachine](w, "/v1/machines")
	}
	equal(t, "host", *add("--ssh me@h --ssh-config ../c --dir ~/d").SSH, api.SSHAddress{Host: "me@h", Config: w.project + "/c", Dir: "~/d"})
	kube := add("--kube c --per-pod 1 --volume None --node-selector a=1,2 --node-selector b= --toleration t:NoSchedule").Kube
	equal(t, "cluster", fmt.Sprintln(kube.Kubeconfig, kube.PerPod, kube.Volume, kube.NodeSelector, kube.Tolerations),
		fmt.Sprintf("[%s/src/a %s/b] 1 none map[a:1,2 b:] [t:NoSchedule]\n", w.project, w.home))
	equal(t, "named kubeconfig", fmt.Sprint(add("--kube c --kubeconfig /k").Kube.Kubeconfig), "[/k]")
	equal(t, "the VM's address", add("--cpu 2").MachineAddress, api.MachineAddress{})
}

func TestMachinesAreShownAsText(t *testing.T) {
	w := newWorld(t).serve()
	pending := []api.MachineStep{{Name: "schedule", Title: "Find a node", State: api.StepRunning, Detail: "no\x1b room"}}
	pod := api.Machine{Name: "farm.a", Kind: "kube", Pool: "farm", State: api.MachineStarting, Where: "pod \x1b[2J", Steps: pending, Warnings: []api.Warning{noVolume}}
	w.answer("GET /v1/machines/farm.a", pod)
	w.answer("GET /v1/machines", []api.Machine{
		{Name: "lima", Kind: "lima", State: api.MachineAbsent, Problem: &api.Warning{Message: "no limactl"}},
		{Name: "build", Kind: "ssh", State: api.MachineAbsent, Problem: &api.Warning{Message: "no ssh"}},
		{Name: "farm", Kind: "kube", State: api.MachineStarting, Members: []string{pod.Name}, Steps: pending, Warnings: pod.Warnings}, pod,
	})
	ls := w.command("machine", "ls").start().exits(0)
	contains(t, ls.stdout.String(), "\n  farm.a  starting", `kube  pod \x1b[2J`)
	equal(t, "stderr", ls.stderr.String(),
		"draftbox: build: no ssh\ndraftbox: farm: warning: it has no volume\nhint: Apply early.\ndraftbox: farm.a: Find a node: no\\x1b room\n")
	contains(t, w.command("machine", "inspect", "farm.a").start().exits(0).stdout.String(), `pod \x1b[2J`, `Find a node: no\x1b room`, "it has no volume")
	equal(t, "completion", w.command("__complete", "run", "--machine", "f").start().exits(0).stdout.String(), "farm\tstarting\n:4\n")

	// Its start is refused, so the warning cannot have come after it.
	w.answer("POST /v1/previews", api.Preview{Sandbox: api.Sandbox{Machine: "farm"}})
	w.answer("POST /v1/coding-agents", api.Errorf(api.CodeConflict, "refused"))
	contains(t, w.command("agent", "claude", "-d").start().exits(125).stderr.String(), saidOfNoVolume+"draftbox: refused")
}

func TestNoVolumeIsSaidEachTime(t *testing.T) {
	var said strings.Builder
	reportStart(&said, api.Sandbox{Warnings: []api.Warning{{Message: "old news", Repeated: true}, noVolume}}, false)
	equal(t, "said", said.String(), saidOfNoVolume)
}

func TestEachReasonOfAPendingPodIsGivenOnceAndWhole(t *testing.T) {
	long := strings.Repeat("no room; ", 20) + "end"
	for _, terminal := range []bool{false, true} {
		var out strings.Builder
		view := &startView{out: &out, terminal: terminal, told: map[string]string{}}
		for _, reason := range []string{long, long, "tainted", long} {
			step := api.MachineStep{Name: "schedule", State: api.StepRunning, Detail: api.Text(reason)}
			view.show(api.Machine{State: api.MachineStarting, Steps: []api.MachineStep{step}}, time.Now())
		}
		equal(t, "times said", fmt.Sprint(strings.Count(out.String(), long+"\n"), strings.Count(out.String(), "tainted\n")), "1 1")
	}
}

func TestCompletionOffersContexts(t *testing.T) {
	w := newWorld(t)
	const config = `clusters:
- name: no
contexts:
- context:
    extensions:
    - name: nested
  name: one
# A comment.
- name: "two"
  context: {}
users:
- name: nor
`
	must(t, os.WriteFile(w.home+"/k", []byte(strings.ReplaceAll(config, "\n", "\r\n")), 0o600))
	equal(t, "contexts", w.command("__complete", "machine", "add", "m", "--kubeconfig", "~/k", "--kube", "").start().exits(0).stdout.String(), "one\ntwo\n:4\n")
}
