package kube

import (
	"cmp"
	"context"
	"io"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Dial implements machine.Driver.
func (m *member) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	r, err := m.record.Get()
	if err == nil && r.On && r.Pod == "" {
		r, err = m.relearn(ctx)
	}
	if err == nil && !r.On {
		return nil, m.errOff(r)
	}
	if err == nil {
		err = m.checkOn(ctx, r)
	}
	var link *stream
	if err == nil {
		if link, err = m.exec(ctx); err != nil {
			// It may have gone just now.
			err = cmp.Or(m.checkOn(ctx, r), err)
		}
	}
	switch {
	case err == nil:
		m.set(func() { m.silence = nil })
		go m.mind(link, r)
		return link, nil
	case api.IsCode(err, api.CodeMachineOff):
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	err = m.unreachable(err)
	m.set(func() { m.silence = err })
	return nil, err
}

func (m *member) errOff(r record) error {
	if r.Cause != "" {
		return api.Errorf(api.CodeMachineOff, "%s", r.Cause).Hintf("%s", r.hint())
	}
	return api.Errorf(api.CodeMachineOff, "machine %s is not running", m.name).Hintf("Run `draftbox machine start %s`.", m.name)
}

// checkOn fails with api.CodeMachineOff if the cluster says that the container that was left running is no more.
func (m *member) checkOn(ctx context.Context, r record) error {
	pod, err := m.pod(ctx)
	if err != nil || pod != nil && pod.UID == r.Pod && ending(pod) == "" && !restarted(pod, r) {
		return err
	}
	if r, err = m.wentOff(ctx, pod); err != nil {
		return err
	}
	return m.errOff(r)
}

func restarted(pod *core.Pod, r record) bool {
	status := guestStatus(pod)
	return status.RestartCount > r.Restarts || status.State.Running == nil && lastExit(pod) != ""
}

// wentOff records why the guest no longer runs, and whether its drafts are left. pod is nil if there is none.
func (m *member) wentOff(ctx context.Context, pod *core.Pod) (record, error) {
	r, err := m.record.Get()
	if err != nil {
		return r, err
	}
	var what string
	gone := !m.persistent()
	switch {
	case pod == nil || pod.UID != r.Pod:
		if m.set(func() { what = m.parting }); what == "" && r.Pod != "" {
			what = evictionIn(m.eventsOf(ctx, meta.ObjectMeta{UID: r.Pod}))
		}
		what = cmp.Or(what, wasDeleted)
	case ending(pod) != "":
		what = ending(pod)
	default:
		what, gone = "was restarted ("+cmp.Or(lastExit(pod), "the cluster gives no reason")+")", false
	}
	cause := "pod " + m.object + " " + what
	if gone {
		cause += ", and had no persistent volume"
	} else if m.persistent() {
		claim, err := m.claim(ctx)
		if err != nil {
			return r, err
		}
		if gone = !isKept(claim) && (pod == nil || ending(pod) != ""); gone {
			cause = "the volume of pod " + m.object + " was deleted"
		}
	}
	if r.Gone && gone {
		return r, nil
	}
	m.tell(cause)
	m.set(func() { m.silence = nil })
	// If the disk is full, the next manager finds out for itself.
	_ = m.record.Observe(func(r *record) { r.On, r.Gone, r.Cause = false, gone, cause })
	return m.record.Get()
}

// mind watches the pod while link lasts. An evicted pod takes the cause with it, and one on a dead node never hangs up.
func (m *member) mind(link *stream, r record) {
	m.watch(link.life, m.object, func(pod *core.Pod, deleted bool) {
		switch what := ending(pod); {
		case pod.UID != r.Pod:
			_ = link.Close()
		case what != "" || deleted:
			m.set(func() { m.parting = what })
			_ = link.Close()
		case isRunning(pod) && link.life.Err() == nil:
			// A restart that this link has outlived came before it, and was told late.
			_ = m.record.Observe(func(r *record) { r.Restarts = guestStatus(pod).RestartCount })
		}
	})
}
