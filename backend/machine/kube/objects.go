package kube

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// What marks a pod or a claim. Only the owner, a machine.Spec's ID, is relied on to tell whose it is.
const (
	labelOwner     = "draftbox/owner"
	labelMachine   = "draftbox/machine"
	labelMember    = "draftbox/member"
	annotationRoom = "draftbox/room"
)

// What the guest's image is like.
const (
	container    = "guest"
	guestProgram = "/usr/local/bin/draftbox-guest"
	guestUser    = int64(1000)
	volumePath   = "/var/lib/draftbox"
	guestDir     = volumePath + "/guest"
)

const roomVersion = 1

type roomNote struct {
	Version int `json:"v"`
	machine.Room
}

// objectName is that of a member's pod and of its claim. Since it never changes, no two pods can share a claim.
func objectName(spec machine.Spec, id string) string { return "draftbox-" + spec.ID + "-" + id }

func newMeta(spec machine.Spec, id string, room machine.Room) meta.ObjectMeta {
	note, _ := json.Marshal(roomNote{roomVersion, room})
	return meta.ObjectMeta{
		Name: objectName(spec, id),
		Labels: map[string]string{
			"app.kubernetes.io/managed-by": "draftbox", labelOwner: spec.ID, labelMachine: spec.Name, labelMember: id,
		},
		Annotations: map[string]string{annotationRoom: string(note)},
	}
}

// inMiB rounds up, since a cluster shows other amounts as a long number of bytes.
func inMiB(n int64) resource.Quantity {
	return *resource.NewQuantity((n+mib-1)/mib*mib, resource.BinarySI)
}

func inCPUs(n float64) resource.Quantity {
	return *resource.NewMilliQuantity(int64(math.Ceil(n*1000)), resource.DecimalSI)
}

func newClaim(spec machine.Spec, id string, room machine.Room) *core.PersistentVolumeClaim {
	claim := &core.PersistentVolumeClaim{
		TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}, ObjectMeta: newMeta(spec, id, room),
		Spec: core.PersistentVolumeClaimSpec{
			AccessModes: []core.PersistentVolumeAccessMode{core.ReadWriteOnce},
			Resources:   core.VolumeResourceRequirements{Requests: core.ResourceList{core.ResourceStorage: inMiB(room.DiskBytes)}},
		},
	}
	if class := spec.Address.Kube.StorageClass; class != "" {
		claim.Spec.StorageClassName = &class
	}
	return claim
}

func newPod(spec machine.Spec, id string, room machine.Room) *core.Pod {
	a := spec.Address.Kube
	// It is rounded down, since the guest refuses a sandbox whose pod allows more than it asked for.
	memory := inMiB(room.MemoryBytes/mib*mib + wire.SoleOverhead)
	pod := &core.Pod{
		TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: newMeta(spec, id, room),
		Spec: core.PodSpec{
			AutomountServiceAccountToken:  new(false),
			DNSPolicy:                     core.DNSDefault,
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(int64(30)),
			NodeSelector:                  map[string]string{core.LabelOSStable: "linux"},
			SecurityContext:               &core.PodSecurityContext{RunAsUser: new(guestUser), RunAsGroup: new(guestUser), RunAsNonRoot: new(true)},
			Volumes:                       []core.Volume{{Name: "drafts"}, {Name: "tmp", VolumeSource: core.VolumeSource{EmptyDir: &core.EmptyDirVolumeSource{}}}},
			Containers: []core.Container{{
				Name: container, Image: cmp.Or(a.Image, defaultImage()), Command: []string{guestProgram, "hold", guestDir},
				VolumeMounts: []core.VolumeMount{{Name: "drafts", MountPath: volumePath}, {Name: "tmp", MountPath: "/tmp"}},
				// Agents mostly wait, so CPUs are shared. Memory is not, since a node that lacks it evicts.
				Resources: core.ResourceRequirements{
					Requests: core.ResourceList{core.ResourceCPU: inCPUs(room.CPUs / 4), core.ResourceMemory: memory},
					Limits:   core.ResourceList{core.ResourceCPU: inCPUs(room.CPUs), core.ResourceMemory: memory},
				},
				SecurityContext: privileges(a.Privileged),
				// This tells why it ended with no right to read logs.
				TerminationMessagePolicy: core.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
	pod.Annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "false"
	s, guest := &pod.Spec, &pod.Spec.Containers[0]
	maps.Copy(s.NodeSelector, a.NodeSelector)
	for _, text := range a.Tolerations {
		toleration, _ := parseToleration(text)
		s.Tolerations = append(s.Tolerations, toleration)
	}
	if a.RuntimeClass != "" {
		s.RuntimeClassName = &a.RuntimeClass
	}
	if !a.Privileged {
		s.HostUsers = new(false)
	}
	if room.Sandboxes == 1 {
		guest.Env = []core.EnvVar{{Name: wire.SoleVar, Value: "1"}}
		// Only in a Guaranteed pod does the kernel kill a run that fills the memory well before it would the guest.
		guest.Resources.Requests[core.ResourceCPU] = inCPUs(room.CPUs)
	}
	if a.Volume == volumePersistent {
		// A pod whose manager never comes back gives up its node, and leaves the drafts in its claim.
		s.RestartPolicy, guest.Command = core.RestartPolicyOnFailure, append(guest.Command, "--idle-exit", "1h")
		s.Volumes[0].PersistentVolumeClaim = &core.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}
		// The other policy would change the mode of every file in the drafts at each start.
		s.SecurityContext.FSGroup, s.SecurityContext.FSGroupChangePolicy = new(guestUser), new(core.FSGroupChangeOnRootMismatch)
	} else {
		// The drafts last as long as the pod, so it never ends, and has no disk limit for which it could be evicted.
		s.RestartPolicy = core.RestartPolicyAlways
		s.Volumes[0].EmptyDir = &core.EmptyDirVolumeSource{}
		guest.Resources.Requests[core.ResourceEphemeralStorage] = inMiB(room.DiskBytes)
	}
	return pod
}

// privileges are the least with which the guest can make namespaces and mount in them. The runtime's
// seccomp and AppArmor profiles forbid both, and a masked /proc cannot be mounted afresh.
func privileges(privileged bool) *core.SecurityContext {
	if privileged {
		// Only root can make cgroups beneath the container's. Its sandboxes run as an unused user.
		root := new(int64(0))
		return &core.SecurityContext{Privileged: new(true), ReadOnlyRootFilesystem: new(true), RunAsUser: root, RunAsGroup: root, RunAsNonRoot: new(false)}
	}
	return &core.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &core.Capabilities{Drop: []core.Capability{"ALL"}},
		ProcMount:                new(core.UnmaskedProcMount),
		SeccompProfile:           &core.SeccompProfile{Type: core.SeccompProfileTypeUnconfined},
		AppArmorProfile:          &core.AppArmorProfile{Type: core.AppArmorProfileTypeUnconfined},
	}
}
