package kube

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

func TestCheckRefuses(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	check := func(a api.KubeAddress) error {
		_, err := Kind{}.Check(t.Context(), s.spec(a))
		return err
	}
	fails(t, check(api.KubeAddress{
		Namespace: "../x", Image: "a b", PerPod: -1, Volume: "nfs", StorageClass: "A", RuntimeClass: "_",
		NodeSelector: map[string]string{"a b": "c", core.LabelOSStable: "windows"}, Tolerations: []string{"gpu:Never", "=v"},
	}), api.CodeInvalidRequest, `"../x"`, `"a b"`, `"-1"`, `"nfs"`, `"A"`, `"_"`, `"a b=c"`, `"windows"`, `"gpu:Never"`, `"=v"`)
	fails(t, check(api.KubeAddress{Context: "prod"}), CodeConfig, "no context prod", "bare, test")
	fails(t, check(api.KubeAddress{Context: "bare"}), CodeConfig, "names no server")
	fails(t, check(api.KubeAddress{Namespace: "other"}), CodeRefused, "no namespace other", "build/kube")

	s.edit(func() { s.denied = "watch pods,create pods/exec,delete persistentvolumeclaims" })
	fails(t, check(api.KubeAddress{}), CodeRefused, "watch pods, create pods/exec, delete persistentvolumeclaims")
	s.edit(func() { s.denied = "" })
	for said, hint := range map[string]string{
		`violates PodSecurity "baseline:latest"`: "enforce=privileged", "exceeded quota: small": "--mem", `RuntimeClass "x" not found`: "--runtime-class",
	} {
		s.edit(func() {
			s.admit = func(*core.Pod) *apierrors.StatusError {
				return apierrors.NewForbidden(schema.GroupResource{Resource: pods}, "p", errors.New(said+"\x1b[2J"))
			}
		})
		fails(t, check(api.KubeAddress{}), CodeRefused, said+"\ufffd[2J", hint)
	}
	s.edit(func() { s.admit = func(pod *core.Pod) *apierrors.StatusError { pod.Spec.HostUsers = nil; return nil } })
	fails(t, check(api.KubeAddress{}), CodeRefused, "no user namespace", "--privileged")
	must(t, check(api.KubeAddress{Privileged: true}))

	s.edit(func() { s.outage = http.StatusUnauthorized })
	fails(t, check(api.KubeAddress{}), api.CodeMachineUnreachable, "Sign in")
	config, err := os.ReadFile(s.kubeconfig)
	must(t, err)
	must(t, os.WriteFile(s.kubeconfig, bytes.Replace(config, []byte("{cluster: c,"), []byte("{namespace: ../x, cluster: c,"), 1), 0o600))
	fails(t, check(api.KubeAddress{}), CodeConfig, `"../x"`)
	must(t, os.WriteFile(s.kubeconfig, []byte("{"), 0o600))
	fails(t, check(api.KubeAddress{}), CodeConfig, s.kubeconfig)
	must(t, os.Remove(s.kubeconfig))
	fails(t, check(api.KubeAddress{}), CodeConfig, "no kubeconfig")
	s.await("nothing is left", func() bool { return len(s.objects) == 0 })
}

func TestVolumeIsChosenOnceAndTold(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, c := range []struct{ defaultClass, volume, class, want string }{
		{"standard", "", "", volumePersistent},
		{"standard", " None ", "", volumeNone},
		{"", "", "", volumeNone},
		{"", "", "fast", volumePersistent},
		{"", "persistent", "", volumePersistent},
	} {
		s.edit(func() { s.class = c.defaultClass })
		p := s.pool(api.KubeAddress{Volume: c.volume, StorageClass: c.class})
		warnings := p.plain("a").Status(t.Context()).Warnings
		if p.address.Volume != c.want || (len(warnings) == 1 && warnings[0].Code == api.WarningNoVolume) != (c.want == volumeNone) {
			t.Errorf("%+v gives %s and %v", c, p.address.Volume, warnings)
		}
	}
}

func TestCredentialPluginIsNeverInteractive(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	const version = "client.authentication.k8s.io/v1"
	script := `case $KUBERNETES_EXEC_INFO in *'"interactive":false'*) echo '{"apiVersion":"` + version + `","kind":"ExecCredential","status":{"token":"made-up"}}';; esac`
	s.point(s.kubeconfig, fmt.Sprintf("{exec: {apiVersion: %s, interactiveMode: Always, command: sh, args: [-c, %q]}}", version, script))
	m := s.pool(api.KubeAddress{}).plain("a")
	must(t, m.Start(t.Context()))
	must(t, dial(t, m).Close())

	s.point(s.kubeconfig, fmt.Sprintf("{exec: {apiVersion: %s, interactiveMode: Never, command: 'false'}}", version))
	_, err := m.Dial(t.Context())
	fails(t, err, api.CodeMachineUnreachable, "credential plugin")
}

func TestRoleHasExactlyTheRightsUsed(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "build", "kube", "rbac.yaml"))
	must(t, err)
	var role struct {
		Rules []struct{ Resources, Verbs []string }
	}
	must(t, yaml.NewDecoder(bytes.NewReader(data)).Decode(&role))
	var granted []right
	for _, rule := range role.Rules {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				granted = append(granted, right{resource, verb})
			}
		}
	}
	if want := rights(volumePersistent); !reflect.DeepEqual(granted, want) {
		t.Errorf("the Role grants %v, want %v", granted, want)
	}
}

func TestPodsHaveWhatWasAskedAndNoMore(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pool(api.KubeAddress{
		PerPod: 1, Image: "example.com/guest:1", RuntimeClass: "kata", NodeSelector: map[string]string{"pool": "agents"},
		Tolerations: []string{"gpu", " spot = yes : noschedule "},
	})
	room, err := p.Plan(machine.Need{CPUs: 0.5, MemoryBytes: 256*mib + mib/3, DiskBytes: 30 * gib})
	must(t, err)
	m := p.member("a", "k8s.a", room)
	must(t, m.Start(t.Context()))
	pod, claim := s.peek(pods, m).(*core.Pod), s.peek(claims, m).(*core.PersistentVolumeClaim)
	guest, security := pod.Spec.Containers[0], pod.Spec.Containers[0].SecurityContext
	plain := newPod(s.pool(api.KubeAddress{Volume: volumeNone, Privileged: true}).spec, "b", plainRoom(s.pool(api.KubeAddress{}).spec)).Spec
	for _, c := range []struct {
		got  []any
		want string
	}{
		{[]any{*pod.Spec.AutomountServiceAccountToken, *pod.Spec.EnableServiceLinks, *pod.Spec.HostUsers, pod.Spec.HostNetwork}, "[false false false false]"},
		{[]any{security.Privileged, *security.AllowPrivilegeEscalation, *security.ReadOnlyRootFilesystem, security.Capabilities.Drop, security.Capabilities.Add}, "[<nil> false true [ALL] []]"},
		{[]any{*pod.Spec.SecurityContext.RunAsUser, *pod.Spec.SecurityContext.RunAsNonRoot, *pod.Spec.SecurityContext.FSGroupChangePolicy}, "[1000 true OnRootMismatch]"},
		{[]any{guest.Resources.Limits.Cpu(), guest.Resources.Requests.Cpu(), guest.Resources.Limits.Memory(), guest.Resources.Requests.Memory()}, "[500m 500m 384Mi 384Mi]"},
		{[]any{claim.Spec.Resources.Requests.Storage(), pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName == claim.Name}, "[40Gi true]"},
		{[]any{guest.Image, guest.Env[0].Name, guest.Command[1:], pod.Spec.RestartPolicy}, "[example.com/guest:1 DRAFTBOX_SOLE_SANDBOX [hold /var/lib/draftbox/guest --idle-exit 1h] OnFailure]"},
		{[]any{*pod.Spec.RuntimeClassName, pod.Spec.NodeSelector}, "[kata map[kubernetes.io/os:linux pool:agents]]"},
		{[]any{pod.Spec.Tolerations}, "[[{gpu Exists   <nil>} {spot Equal yes NoSchedule <nil>}]]"},
		{[]any{p.roomOf(claim.ObjectMeta) == room, pod.Labels[labelOwner], claim.Labels[labelMember]}, "[true 0123456789ab a]"},
		{[]any{*plain.Containers[0].SecurityContext.Privileged, plain.HostUsers, *plain.AutomountServiceAccountToken, *plain.Containers[0].SecurityContext.RunAsUser}, "[true <nil> false 0]"},
		{[]any{plain.Containers[0].Command[1:], plain.Containers[0].Env, plain.RestartPolicy, plain.Volumes[0].EmptyDir.SizeLimit == nil}, "[[hold /var/lib/draftbox/guest] [] Always true]"},
		{[]any{plain.Containers[0].Resources.Limits.Cpu(), plain.Containers[0].Resources.Requests.Cpu()}, "[2 500m]"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}

	shared := s.pool(api.KubeAddress{})
	if room, err := shared.Plan(machine.Need{MemoryBytes: gib}); err != nil || room != (machine.Room{Sandboxes: 4, Need: machine.Need{CPUs: 2, MemoryBytes: 4 * gib, DiskBytes: 20 * gib}}) {
		t.Errorf("a shared pod has %+v: %v", room, err)
	}
	for asked, need := range map[string]machine.Need{"2.5 CPUs": {CPUs: 2.5}, "5 GiB of memory": {MemoryBytes: 5 * gib}, "21 GiB of disk": {DiskBytes: 21 * gib}} {
		_, err := shared.Plan(need)
		fails(t, err, api.CodeInvalidRequest, asked, "--per-pod 1")
	}
}
