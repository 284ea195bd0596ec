package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func dial(t *testing.T, m *member) io.ReadWriteCloser {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	link, err := m.Dial(ctx)
	must(t, err)
	t.Cleanup(func() { _ = link.Close() })
	return link
}

func isOff(t *testing.T, m *member, state api.MachineState, cause string) {
	t.Helper()
	_, err := m.Dial(t.Context())
	fails(t, err, api.CodeMachineOff, cause)
	is(t, m, state, cause)
}

// shows reports whether the step that is running has a detail.
func shows(m *member, step, detail string) bool {
	return slices.ContainsFunc(m.progress.Snapshot(), func(s api.MachineStep) bool {
		return s.Name == step && s.State == api.StepRunning && strings.Contains(string(s.Detail), detail)
	})
}

func startLater(ctx context.Context, m *member) <-chan error {
	done := make(chan error, 1)
	go func() { done <- m.Start(ctx) }()
	return done
}

func oomKilled(pod *core.Pod) {
	status := &pod.Status.ContainerStatuses[0]
	status.RestartCount++
	status.LastTerminationState.Terminated = &core.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}
}

func TestDraftsOutlastPodsOnAClaim(t *testing.T) {
	t.Parallel()
	s, ctx := newServer(t), t.Context()
	m := s.pool(api.KubeAddress{}).plain("a")
	isOff(t, m, api.MachineAbsent, "")
	must(t, m.Start(ctx))
	is(t, m, api.MachineRunning, "")
	claim := s.peek(claims, m).GetUID()

	link, sent := dial(t, m), bytes.Repeat([]byte("\x00\xff\r\n"), 50_000)
	go func() { _, _ = link.Write(sent) }()
	got := make([]byte, len(sent))
	if _, err := io.ReadFull(link, got); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("the stream is not clean: %v", err)
	}
	must(t, link.Close())
	s.await("the relay and the watch end", func() bool { return s.relays+s.watches == 0 })

	// Only the watch hears why an evicted pod went.
	link = dial(t, m)
	s.await("the pod is watched", func() bool { return s.watches == 1 })
	s.editPod(m, func(pod *core.Pod) {
		pod.DeletionTimestamp = new(meta.Now())
		pod.Status.Conditions = []core.PodCondition{{Type: core.DisruptionTarget, Status: core.ConditionTrue, Reason: "EvictionByEvictionAPI"}}
	})
	if _, err := link.Read(got); err == nil {
		t.Fatal("the link outlasts its pod")
	}
	s.drop(pods, m)
	isOff(t, m, api.MachineStopped, "was evicted (EvictionByEvictionAPI)")

	for cause, end := range map[string]func(*core.Pod){
		"was evicted (The node was low on memory)": func(pod *core.Pod) {
			pod.Status = core.PodStatus{Phase: core.PodFailed, Reason: "Evicted", Message: "The node was low on memory"}
		},
		"was evicted (Preempted: by another)": func(pod *core.Pod) {
			s.events = []core.Event{{InvolvedObject: core.ObjectReference{UID: pod.UID}, Reason: "Preempted", Message: "by another"}}
			delete(s.objects, pods+"/"+pod.Name)
		},
		"no manager":        func(pod *core.Pod) { pod.Status = core.PodStatus{Phase: core.PodSucceeded} },
		"ran out of memory": oomKilled,
	} {
		must(t, m.Start(ctx))
		is(t, m, api.MachineRunning, "")
		s.editPod(m, end)
		isOff(t, m, api.MachineStopped, cause)
	}

	must(t, m.Start(ctx))
	s.editPod(m, func(pod *core.Pod) { pod.DeletionTimestamp = new(meta.Now()) })
	isOff(t, m, api.MachineStopped, "was deleted")
	old, done := s.peek(pods, m).GetUID(), startLater(ctx, m)
	s.await("the old pod is waited for", func() bool { return shows(m, stepVolume, "has yet to go") })
	s.drop(pods, m)
	must(t, <-done)
	if s.peek(pods, m).GetUID() == old {
		t.Error("the pod is not replaced")
	}

	must(t, m.Stop(ctx))
	must(t, m.Stop(ctx))
	isOff(t, m, api.MachineStopped, "")
	if s.peek(pods, m) != nil || s.peek(claims, m).GetUID() != claim {
		t.Error("a stop must leave the first claim, and no pod")
	}

	s.drop(claims, m)
	for range 2 {
		m = m.anew()
		fails(t, m.Start(ctx), CodeDraftsGone, "volume")
		is(t, m, api.MachineAbsent, "volume")
	}
	s.await("nothing is remade", func() bool { return len(s.objects) == 0 })
	must(t, m.Delete(ctx))
	must(t, m.Start(ctx))
	must(t, m.Delete(ctx))
	must(t, m.Delete(ctx))
	is(t, m, api.MachineAbsent, "")
	s.await("nothing is left", func() bool { return len(s.objects) == 0 })
}

func TestAPodWithNoVolumeIsKept(t *testing.T) {
	t.Parallel()
	s, ctx := newServer(t), t.Context()
	m := s.pool(api.KubeAddress{Volume: volumeNone}).plain("a")
	must(t, m.Start(ctx))
	first := s.peek(pods, m).GetUID()
	s.edit(func() { s.outage = http.StatusBadGateway })
	fails(t, m.Stop(ctx), api.CodeMachineUnreachable)
	s.edit(func() { s.outage, s.guest = 0, true })
	must(t, m.Stop(ctx))
	s.await("the guest is dismissed", func() bool { return s.dismissed })
	is(t, m, api.MachineStopped, "")
	must(t, m.Start(ctx))

	s.editPod(m, func(pod *core.Pod) {
		oomKilled(pod)
		pod.Status.ContainerStatuses[0].State = core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	})
	isOff(t, m, api.MachineStopped, "ran out of memory")
	forgetful := open(m.spec, t.TempDir()).plain("a")
	must(t, forgetful.Stop(ctx))
	fails(t, forgetful.Start(ctx), CodePodFailed, "ran out of memory")
	if s.peek(pods, m) == nil {
		t.Fatal("with its record lost, a pod between restarts was deleted")
	}
	m.patience.step = 0
	fails(t, m.Start(ctx), CodePodFailed, "did not start within")
	m.patience.step = time.Minute
	s.editPod(m, func(pod *core.Pod) {
		pod.Status.ContainerStatuses[0].State = core.ContainerState{Running: &core.ContainerStateRunning{}}
	})
	must(t, m.Start(ctx))
	must(t, dial(t, m).Close())

	s.edit(func() { s.mute = true })
	m.patience.silence = time.Millisecond
	fails(t, m.Start(ctx), CodePodFailed, "does not answer")
	if s.peek(pods, m).GetUID() != first {
		t.Error("the pod that holds the drafts was replaced")
	}
	s.drop(pods, m)
	isOff(t, m, api.MachineAbsent, "was deleted, and had no persistent volume")
	fails(t, m.Start(ctx), CodeDraftsGone, "no persistent volume")
}

func TestOnlyAPodThatHangsIsReplaced(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	m := s.pool(api.KubeAddress{}).plain("a")
	must(t, m.Start(t.Context()))
	first := s.peek(pods, m).GetUID()
	must(t, m.Start(t.Context()))
	if s.peek(pods, m).GetUID() != first {
		t.Error("a pod that answers was replaced")
	}
	s.edit(func() { s.mute = true })
	m.patience.silence = time.Millisecond
	must(t, m.Start(t.Context()))
	if s.peek(pods, m).GetUID() == first {
		t.Error("a pod that hangs was kept")
	}
}

func TestDoubtIsNeverTakenForLoss(t *testing.T) {
	t.Parallel()
	s, other, ctx := newServer(t), newServer(t), t.Context()
	m := s.pool(api.KubeAddress{}).plain("a")
	must(t, m.Start(ctx))
	doubts := func(why string) {
		t.Helper()
		_, err := m.Dial(ctx)
		fails(t, err, api.CodeMachineUnreachable, why)
		if status := m.Status(ctx); status.State != api.MachineUnreachable || !strings.Contains(status.Problem.Message, why) || strings.Contains(err.Error(), "cannot be reached") {
			t.Errorf("it is %s: %v", status.State, status.Problem)
		}
		if _, err := m.Collect(ctx, func(string) bool { return false }); err == nil || m.Stop(ctx) == nil || m.Delete(ctx) == nil {
			t.Error("something succeeded")
		}
	}
	for _, status := range []int{http.StatusNotFound, http.StatusBadGateway, http.StatusUnauthorized, http.StatusForbidden} {
		s.edit(func() { s.outage = status })
		doubts("")
	}
	s.edit(func() { s.outage = 0 })
	m.most, m.last = 100, nil
	doubts("larger than")
	m.most = maxAnswer
	other.point(s.kubeconfig, "{token: made-up}")
	doubts("another cluster")
	must(t, os.Remove(s.kubeconfig))
	doubts("no kubeconfig")

	// The same cluster at a new address is known by its pods.
	other.edit(func() { other.objects[pods+"/"+m.object] = s.peek(pods, m) })
	other.point(s.kubeconfig, "{token: made-up}")
	dial(t, m)
	is(t, m, api.MachineRunning, "")
}

func TestARecordThatCannotBeReadEndsNoRun(t *testing.T) {
	t.Parallel()
	for _, volume := range []string{volumePersistent, volumeNone} {
		s, ctx := newServer(t), t.Context()
		m := s.pool(api.KubeAddress{Volume: volume}).plain("a")
		must(t, m.Start(ctx))
		first := s.peek(pods, m).GetUID()
		rewrite := func(content string) {
			must(t, os.WriteFile(m.file(".json"), []byte(content), 0o600))
			m = m.anew()
		}

		rewrite(`{"version": 2}`)
		is(t, m, api.MachineUnreachable, "")
		_, err := m.Dial(ctx)
		fails(t, err, api.CodeMachineUnreachable, "newer Draftbox")
		fails(t, m.Delete(ctx), api.CodeUnsupported, "newer Draftbox")

		rewrite(`{"vers`)
		is(t, m, api.MachineRunning, "")
		s.edit(func() { s.outage = http.StatusBadGateway })
		_, err = m.Dial(ctx)
		fails(t, err, api.CodeMachineUnreachable)
		s.edit(func() { s.outage = 0 })
		must(t, dial(t, m).Close())
		if r, err := m.anew().record.Get(); err != nil || !r.On || r.Pod != first {
			t.Errorf("%s: the next manager has %+v: %v", volume, r, err)
		}

		rewrite(`{"vers`)
		s.drop(pods, m)
		isOff(t, m, api.MachineStopped, "")
	}
}

func TestAWatchTellsHowThePodIsAndThenEachChange(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pool(api.KubeAddress{})
	m := p.plain("a")
	for _, id := range []string{"a", "other"} {
		must(t, p.create(t.Context(), pods, newPod(p.spec, id, m.room), nil, false))
	}
	told := make(chan string, 16)
	go m.watch(t.Context(), m.object, func(pod *core.Pod, deleted bool) { told <- fmt.Sprintln(pod.Name, pod.Status.Phase, deleted) })
	hears := func(phase core.PodPhase, deleted bool) {
		t.Helper()
		select {
		case got := <-told:
			if want := fmt.Sprintln(m.object, phase, deleted); got != want {
				t.Fatalf("heard %q, want %q", got, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("never heard of %s", phase)
		}
	}
	hears(core.PodRunning, false)
	s.editPod(m, func(pod *core.Pod) { pod.Status.Phase = core.PodFailed })
	hears(core.PodFailed, false)
	s.drop(pods, m)
	hears(core.PodFailed, true)
}

func TestAPendingPodShowsTheClustersReason(t *testing.T) {
	t.Parallel()
	unschedulable := func(pod *core.Pod) {
		pod.Status.Conditions = []core.PodCondition{{Type: core.PodScheduled, Reason: "Unschedulable", Message: "Insufficient cpu\x1b[2J" + strings.Repeat("x", 1<<16)}}
	}
	in := func(state core.ContainerState) func(*core.Pod) {
		return func(pod *core.Pod) {
			pod.Spec.NodeName, pod.Status.ContainerStatuses = "node", []core.ContainerStatus{{Name: container, State: state}}
		}
	}
	waits := func(reason, message string) func(*core.Pod) {
		return in(core.ContainerState{Waiting: &core.ContainerStateWaiting{Reason: reason, Message: message}})
	}
	s := newServer(t)
	p := s.pool(api.KubeAddress{Image: "example.com/guest:1"})
	told := func(resource, reason, message string, then func(*core.Pod)) func(*core.Pod) {
		return func(pod *core.Pod) {
			uid := pod.UID
			if claim, ok := s.objects[resource+"/"+pod.Name].(*core.PersistentVolumeClaim); ok {
				uid, claim.Status.Phase = claim.UID, core.ClaimPending
			}
			s.events = []core.Event{{InvolvedObject: core.ObjectReference{UID: uid}, Type: core.EventTypeWarning, Reason: reason, Message: message}}
			then(pod)
		}
	}
	creating := waits("ContainerCreating", "")
	for _, c := range []struct {
		state func(*core.Pod)
		// A start that does not wait in step fails at once, with hint.
		step, reason, hint string
	}{
		{unschedulable, stepSchedule, "Unschedulable: Insufficient cpu\ufffd[2J", ""},
		{told(claims, "ProvisioningFailed", "no such class", unschedulable), stepVolume, "no such class", ""},
		{told(claims, "WaitForFirstConsumer", "", unschedulable), stepSchedule, "Insufficient cpu", ""},
		{told(pods, "FailedAttachVolume", "Multi-Attach error", creating), stepPull, "Multi-Attach error", ""},
		{waits("ErrImagePull", "i/o timeout"), stepPull, "i/o timeout", ""},
		{waits("ImagePullBackOff", "guest:1: not found"), "", "not found", "make image"},
		{func(pod *core.Pod) {
			told(pods, "Failed", "Failed to pull image", waits("ErrImagePull", "no such host"))(pod)
			s.events[0].Count = maxPulls
		}, "", "no such host", "--image"},
		{waits("ErrImageNeverPull", "absent"), "", "ErrImageNeverPull", "--image"},
		{waits("InvalidImageName", ""), "", "InvalidImageName", "--image"},
		{waits("CreateContainerConfigError", "bad user"), "", "bad user", "describe"},
		{told(pods, "FailedCreatePodSandBox", "does not support user namespaces", creating), "", "does not support", "--privileged"},
		{in(core.ContainerState{Terminated: &core.ContainerStateTerminated{Reason: "Error", ExitCode: 1, Message: "usage: x"}}), "", "exit code 1", "make image"},
		{func(pod *core.Pod) { pod.Status = core.PodStatus{Phase: core.PodFailed, Reason: "OutOfcpu"} }, "", "OutOfcpu", "again"},
	} {
		s.edit(func() { s.admit = func(pod *core.Pod) *apierrors.StatusError { c.state(pod); return nil } })
		m := p.plain("a")
		ctx, cancel := context.WithCancel(t.Context())
		done := startLater(ctx, m)
		if c.step == "" {
			fails(t, <-done, CodePodFailed, c.reason, c.hint)
		} else {
			s.await(c.reason, func() bool { return shows(m, c.step, c.reason) })
			if cancel(); !errors.Is(<-done, context.Canceled) {
				t.Errorf("%s did not wait", c.reason)
			}
		}
		cancel()
		if log := strings.Join(p.Log(), "\n"); s.peek(pods, m) != nil || !strings.Contains(log, c.reason) || len(log) > 20_000 {
			t.Errorf("after %s the pod is left, or the log is wrong: %.2000s", c.reason, log)
		}
		is(t, m, api.MachineAbsent, "")
	}

	s.edit(func() { s.admit = func(pod *core.Pod) *apierrors.StatusError { unschedulable(pod); return nil } })
	m := p.plain("a")
	done := startLater(t.Context(), m)
	s.await("it waits for a node", func() bool { return shows(m, stepSchedule, "Insufficient") })
	s.editPod(m, func(pod *core.Pod) { _ = runs(pod) })
	must(t, <-done)

	// The limit is past as soon as the reason has been shown.
	m = p.plain("b")
	late := &start{member: m, order: []string{stepSchedule}, since: time.Now().Add(-time.Hour)}
	must(t, late.make(t.Context()))
	err := late.run(t.Context())
	fails(t, err, CodePodFailed, "within 10m", "Insufficient cpu", "more nodes")
	if late.tidy(t.Context(), err); s.peek(pods, m) != nil {
		t.Error("a pod that found no node is left")
	}
}

func TestCollectNeverDeletesADraft(t *testing.T) {
	t.Parallel()
	for _, volume := range []string{volumePersistent, volumeNone} {
		s, ctx := newServer(t), t.Context()
		p := s.pool(api.KubeAddress{Volume: volume})
		foreign := p.spec
		foreign.ID = "ffffffffffff"
		known, orphan, failed, others := p.plain("known"), p.plain("orphan"), p.plain("failed"), open(foreign, t.TempDir()).plain("orphan")
		orphan.room.CPUs = 0.5
		for _, m := range []*member{known, orphan, failed, others} {
			must(t, m.Start(ctx))
		}
		s.editPod(failed, func(pod *core.Pod) { pod.Status = core.PodStatus{Phase: core.PodFailed} })
		s.drop(claims, failed)

		p = open(p.spec, t.TempDir())
		found, err := p.Collect(ctx, func(id string) bool { return id == "known" })
		if err != nil || len(found) != 1 || found["orphan"] != orphan.room {
			t.Fatalf("%s: found %v: %v", volume, found, err)
		}
		if s.peek(pods, known) == nil || s.peek(pods, others) == nil || s.peek(pods, failed) != nil {
			t.Errorf("%s: the wrong pods went", volume)
		}
		if volume == volumeNone {
			is(t, p.plain("orphan"), api.MachineRunning, "")
			must(t, dial(t, p.plain("orphan")).Close())
		} else if is(t, p.plain("orphan"), api.MachineStopped, ""); s.peek(pods, orphan) != nil || s.peek(claims, orphan) == nil {
			t.Error("an orphan's pod must go, and its claim stay")
		}

		s.editPod(known, func(pod *core.Pod) { pod.Labels = nil })
		fails(t, known.Start(ctx), api.CodeConflict, "left alone")
		must(t, known.Delete(ctx))
		must(t, p.Delete(ctx))
		if s.peek(pods, known) == nil || s.peek(pods, others) == nil || s.peek(pods, orphan) != nil || s.peek(claims, orphan) != nil {
			t.Errorf("%s: deleting took what is not its own, or left what is", volume)
		}
	}
}
