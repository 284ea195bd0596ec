package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

type pool struct {
	*cluster
	spec machine.Spec
	dir  string
	// log has what went wrong. It outlasts the members, which are let go when their first start fails.
	log      *steps.Tracker
	patience patience
}

// patience is how long a start waits for each thing.
type patience struct {
	// step is for each step, which may take an autoscaler or a large image.
	step time.Duration
	// silence is for the cluster, or a guest, to answer.
	silence time.Duration
	// poll is the pause between looks at a pod of which the watch tells nothing.
	poll time.Duration
}

// OpenPool implements machine.PoolOpener.
func (Kind) OpenPool(spec machine.Spec, dir string) machine.Pool {
	return &pool{
		cluster: newCluster(spec), spec: spec, dir: dir, log: steps.New(func() string { return filepath.Join(dir, "log") }, nil),
		patience: patience{step: 10 * time.Minute, silence: 30 * time.Second, poll: time.Second},
	}
}

func (p *pool) persistent() bool { return p.address.Volume == volumePersistent }

// Status implements machine.Pool.
func (p *pool) Status(context.Context) api.Machine {
	m := api.Machine{
		Kind: api.MachineKube, Arch: p.address.NodeSelector[core.LabelArchStable], MachineSize: p.spec.Size, Steps: []api.MachineStep{},
		Where: api.Text(p.address.Context + ", namespace " + p.address.Namespace),
	}
	if !p.persistent() {
		m.Warnings = []api.Warning{{
			Code:    api.WarningNoVolume,
			Message: fmt.Sprintf("machine %s has no persistent volume, so unapplied work is lost if its pod is evicted or deleted", p.spec.Name),
			Hint:    "Apply your work early, or add a machine with --storage-class.",
		}}
	}
	return m
}

// Log implements machine.Pool.
func (p *pool) Log() []string { return p.log.Lines() }

func plainRoom(spec machine.Spec) machine.Room {
	return machine.Room{Sandboxes: spec.Address.Kube.PerPod, Need: machine.Need{
		CPUs: float64(spec.Size.CPUs), MemoryBytes: spec.Size.MemoryBytes, DiskBytes: spec.Size.DiskBytes,
	}}
}

// Plan implements machine.Pool.
func (p *pool) Plan(need machine.Need) (machine.Room, error) {
	room := plainRoom(p.spec)
	most, hint := room.Need, "Ask for less, or add a machine with larger pods or with --per-pod 1."
	if room.Sandboxes == 1 {
		most, hint = machine.Need{CPUs: maxCPUs, MemoryBytes: maxMemory, DiskBytes: maxDisk}, "Ask for less."
	}
	refuse := func(asked, has string) (machine.Room, error) {
		return machine.Room{}, api.Errorf(api.CodeInvalidRequest, "the sandbox asks for %s, and a pod of machine %s has at most %s", asked, p.spec.Name, has).Hintf("%s", hint)
	}
	switch {
	case need.CPUs > most.CPUs:
		return refuse(fmt.Sprint(need.CPUs, " CPUs"), fmt.Sprint(most.CPUs))
	case need.MemoryBytes > most.MemoryBytes:
		return refuse(inUnits(need.MemoryBytes)+" of memory", inUnits(most.MemoryBytes))
	case need.DiskBytes > most.DiskBytes:
		return refuse(inUnits(need.DiskBytes)+" of disk", inUnits(most.DiskBytes))
	case room.Sandboxes == 1:
		room.CPUs, room.MemoryBytes = cmp.Or(need.CPUs, room.CPUs), cmp.Or(need.MemoryBytes, room.MemoryBytes)
		// A disk limit counts only the sandbox's writes, and the volume holds its layers too.
		room.DiskBytes = max(room.DiskBytes, need.DiskBytes+room.DiskBytes/2)
	}
	return room, nil
}

// Member implements machine.Pool.
func (p *pool) Member(id, name string, room machine.Room) machine.Managed {
	return p.member(id, name, room)
}

// made lists what the machine has in the cluster.
func (p *pool) made(ctx context.Context) (_ []core.Pod, _ []core.PersistentVolumeClaim, err error) {
	var podList core.PodList
	var claimList core.PersistentVolumeClaimList
	if err = p.call(ctx, p.listing(pods), &podList); err == nil && p.persistent() {
		err = p.call(ctx, p.listing(claims), &claimList)
	}
	return podList.Items, claimList.Items, p.explain("list the machine's pods and claims", err)
}

// Collect implements machine.Pool.
func (p *pool) Collect(ctx context.Context, known func(id string) bool) (map[string]machine.Room, error) {
	allPods, allClaims, err := p.made(ctx)
	if err != nil {
		return nil, err
	}
	orphan := func(object meta.ObjectMeta) bool {
		id := object.Labels[labelMember]
		return len(id) <= 8 && validation.IsDNS1123Label(id) == nil && object.Name == objectName(p.spec, id) && object.DeletionTimestamp == nil && !known(id)
	}
	found := map[string]machine.Room{}
	keep := func(object meta.ObjectMeta, r record) error {
		id, room := object.Labels[labelMember], p.roomOf(object)
		found[id] = room
		return p.member(id, "", room).record.Observe(func(kept *record) { *kept = r })
	}
	for _, pod := range allPods {
		if !orphan(pod.ObjectMeta) {
			continue
		}
		if !p.persistent() && hasRun(&pod) {
			err = keep(pod.ObjectMeta, record{Made: true, On: isRunning(&pod), Pod: pod.UID, Restarts: guestStatus(&pod).RestartCount})
		} else if err = p.explain("delete a pod", p.remove(ctx, pods, pod.ObjectMeta)); err == nil {
			p.tell("pod " + pod.Name + " was an orphan, and is deleted")
		}
		if err != nil {
			return nil, err
		}
	}
	for _, claim := range allClaims {
		if orphan(claim.ObjectMeta) {
			if err := keep(claim.ObjectMeta, record{Made: true}); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// roomOf reads an annotation that anybody may have edited.
func (p *pool) roomOf(object meta.ObjectMeta) machine.Room {
	var note roomNote
	if json.Unmarshal([]byte(object.Annotations[annotationRoom]), &note) != nil || note.Version != roomVersion ||
		note.Sandboxes < 1 || note.Sandboxes > maxPerPod || note.CPUs <= 0 || note.CPUs > maxCPUs ||
		note.MemoryBytes <= 0 || note.MemoryBytes > maxMemory || note.DiskBytes <= 0 || note.DiskBytes > 2*maxDisk {
		return plainRoom(p.spec)
	}
	return note.Room
}

func (p *pool) tell(line string) {
	p.log.Note(line)
	if os.MkdirAll(p.dir, 0o700) == nil {
		p.log.Save()
	}
}

// Delete implements machine.Pool.
func (p *pool) Delete(ctx context.Context) error {
	allPods, allClaims, err := p.made(ctx)
	for _, pod := range allPods {
		if err == nil {
			err = p.explain("delete a pod", p.remove(ctx, pods, pod.ObjectMeta))
		}
	}
	for _, claim := range allClaims {
		if err == nil {
			err = p.explain("delete a volume claim", p.remove(ctx, claims, claim.ObjectMeta))
		}
	}
	return err
}
