package kube

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"sync"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/recordfile"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// member is one pod, and the claim that outlasts it.
type member struct {
	*pool
	// name is the fleet's, and object the cluster's.
	id, name, object string
	room             machine.Room
	progress         *steps.Tracker
	record           *recordfile.File[record]

	mu sync.Mutex
	// silence is why the last dial learnt nothing.
	silence error
	// parting is what the watch heard of the pod's end, which goes with the pod.
	parting string
}

func (p *pool) member(id, name string, room machine.Room) *member {
	m := &member{pool: p, id: id, name: name, object: objectName(p.spec, id), room: room}
	m.record = m.openRecord()
	m.progress = steps.New(func() string { return m.file(".log") }, stepTitles)
	return m
}

func (m *member) set(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// Status implements machine.Managed.
func (m *member) Status(ctx context.Context) api.Machine {
	status := m.pool.Status(ctx)
	status.MachineSize = api.MachineSize{CPUs: int(math.Ceil(m.room.CPUs)), MemoryBytes: m.room.MemoryBytes, DiskBytes: m.room.DiskBytes}
	status.Where, status.Steps = api.Text("pod "+m.object), m.progress.Snapshot()
	r, problem := m.record.Get()
	var silence error
	m.set(func() { silence = m.silence })
	switch {
	case problem != nil:
		// Nothing is known of it, so its runs stay live.
		status.State = api.MachineUnreachable
	case r.On && silence != nil:
		status.State, problem = api.MachineUnreachable, silence
	case r.On:
		status.State = api.MachineRunning
	case r.Made && !r.Gone:
		status.State = api.MachineStopped
	default:
		status.State = api.MachineAbsent
	}
	if problem != nil {
		status.Problem = machine.ProblemOf(problem)
	}
	if r.Cause != "" {
		status.Warnings = append(status.Warnings, api.Warning{Code: api.WarningWentOff, Message: r.Cause, Hint: r.hint()})
	}
	return status
}

func (r record) hint() string {
	if r.Gone {
		return "Its drafts are gone with it. Remove its sandboxes, and make new ones."
	}
	return "Its drafts are kept, and the next command starts it again."
}

// Log implements machine.Managed.
func (m *member) Log() []string { return m.progress.Lines() }

// CheckSize implements machine.Managed.
func (m *member) CheckSize(api.MachineSize) error {
	return api.Errorf(api.CodeUnsupported, "a pod keeps the size that it was made with").Hintf("Add another machine with --cpu, --mem or --disk.")
}

// Resize implements machine.Managed.
func (m *member) Resize(_ context.Context, size api.MachineSize) error { return m.CheckSize(size) }

// pod returns nil if there is none.
func (m *member) pod(ctx context.Context) (*core.Pod, error) {
	pod, err := get[core.Pod](ctx, m.cluster, pods, m.object)
	if pod == nil {
		return nil, m.explain("show a pod", err)
	}
	return pod, m.checkOurs("pod", pod.ObjectMeta)
}

// claim returns nil if there is none.
func (m *member) claim(ctx context.Context) (*core.PersistentVolumeClaim, error) {
	claim, err := get[core.PersistentVolumeClaim](ctx, m.cluster, claims, m.object)
	if claim == nil {
		return nil, m.explain("show a volume claim", err)
	}
	return claim, m.checkOurs("volume claim", claim.ObjectMeta)
}

func (m *member) checkOurs(what string, object meta.ObjectMeta) error {
	if object.Labels[labelOwner] == m.owner {
		return nil
	}
	return api.Errorf(api.CodeConflict, "%s %s lacks the label %s=%s, so it is left alone", what, m.object, labelOwner, m.owner).
		Hintf("Put the label back if it is Draftbox's, or else delete it.")
}

// isKept reports whether a claim would outlast its pod.
func isKept(claim *core.PersistentVolumeClaim) bool {
	return claim != nil && claim.DeletionTimestamp == nil && claim.Status.Phase != core.ClaimLost
}

// Stop implements machine.Managed. A pod stays if the drafts would go with it.
func (m *member) Stop(ctx context.Context) error {
	r, err := m.record.Get()
	if err != nil {
		return err
	}
	stays, err := m.release(ctx, r)
	if err == nil && stays && r.On {
		err = m.dismiss(ctx)
	}
	if err != nil {
		return err
	}
	m.set(func() { m.silence = nil })
	return m.record.Observe(func(r *record) {
		if r.On = false; !r.Gone {
			r.Cause = ""
		}
	})
}

// release deletes the pod, unless that would destroy drafts.
func (m *member) release(ctx context.Context, r record) (stays bool, _ error) {
	holds := r.Made && !r.Gone
	if holds && !m.persistent() {
		return true, nil
	}
	pod, err := m.pod(ctx)
	if err != nil || pod == nil {
		return false, err
	}
	if hasRun(pod) && !m.persistent() {
		// The record may have been lost.
		return true, nil
	} else if hasRun(pod) && holds {
		if claim, err := m.claim(ctx); err != nil || !isKept(claim) {
			return true, err
		}
	}
	return false, m.explain("delete a pod", m.remove(ctx, pods, pod.ObjectMeta))
}

// dismiss makes sure that nothing runs in a pod that stays, since the fleet may have had no link to say so by.
func (m *member) dismiss(ctx context.Context) error {
	link, err := m.Dial(ctx)
	if api.IsCode(err, api.CodeMachineOff) {
		return nil
	} else if err != nil {
		return err
	}
	defer link.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, m.patience.silence, errors.New("the guest does not answer"))
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = link.Close() })()
	session, _, err := wire.Dial(link)
	if _, spoke := errors.AsType[*wire.Error](err); err == nil {
		// Its only answer is to exit.
		_, _ = wire.Shutdown.Call(ctx, session, wire.Nothing{})
		_ = session.Close()
	} else if spoke {
		err = nil
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return m.unreachable(err)
	}
	return nil
}

// Delete implements machine.Managed. The cluster finishes it, and keeps the claim until the pod has gone.
func (m *member) Delete(ctx context.Context) error {
	if _, err := m.record.Get(); err != nil {
		return err
	}
	resources := []string{pods}
	if m.persistent() {
		resources = append(resources, claims)
	}
	for _, resource := range resources {
		object, err := get[meta.PartialObjectMetadata](ctx, m.cluster, resource, m.object)
		if object != nil {
			err = m.remove(ctx, resource, object.ObjectMeta)
		}
		if err != nil {
			return m.explain("delete "+m.object, err)
		}
	}
	m.set(func() { m.silence = nil })
	m.progress.Plan()
	_ = os.Remove(m.file(".log"))
	return m.record.Remove()
}
