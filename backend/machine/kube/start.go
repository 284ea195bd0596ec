package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// tidyWithin bounds the deleting of a pod whose start failed or was cut short.
const tidyWithin = 10 * time.Second

// Start implements machine.Managed.
func (m *member) Start(ctx context.Context) error {
	before, err := m.record.Get()
	if err != nil {
		return err
	}
	s := &start{member: m, before: before, order: []string{stepVolume, stepSchedule, stepPull, stepGuest}}
	if !m.persistent() {
		s.order = s.order[1:]
	}
	m.progress.Plan(s.order...)
	s.reach(verdict{step: s.order[0]})
	began := time.Now()
	if err = s.run(ctx); err == nil {
		m.progress.Plan()
		m.progress.Note(fmt.Sprint("Running after ", time.Since(began).Round(10*time.Millisecond)))
	} else {
		why := err.Error()
		if ctx.Err() != nil {
			why = "the start of pod " + m.object + " was cut short (" + cmp.Or(s.at.reason, stepTitles[s.at.step]) + ")"
		}
		m.progress.Fail(why)
		m.tell(why)
		s.tidy(ctx, err)
	}
	m.progress.Save()
	return err
}

// A start looks at the pod again and again, and each time does the one thing that is due.
type start struct {
	*member
	before record
	order  []string
	// at is the step under way, since when, and the last reason that was given for it.
	at    verdict
	since time.Time
	// furthest is the index of the furthest step so far.
	furthest int
	// asked says that a pod was requested, and made is that pod.
	asked bool
	made  types.UID
	// answered says that the cluster has, during this start.
	answered bool
	// What events there were when they were last read.
	heard, ofClaim []core.Event
	heardAt        time.Time
}

func (s *start) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan struct{}, 1)
	go s.watch(ctx, s.object, func(*core.Pod, bool) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for contact := time.Now(); ; {
		ready, err := s.look(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && ready:
			return nil
		case err == nil:
			contact = time.Now()
		case !api.IsCode(err, api.CodeMachineUnreachable) || !s.answered || time.Since(contact) > s.patience.silence:
			return err
		}
		if time.Since(s.since) > s.patience.step {
			return s.failure(fmt.Sprintf("did not start within %v", s.patience.step), s.at)
		}
		select {
		case <-changed:
		case <-time.After(s.patience.poll):
		case <-ctx.Done():
		}
	}
}

func (s *start) look(ctx context.Context) (ready bool, _ error) {
	pod, err := s.pod(ctx)
	if err != nil {
		return false, err
	}
	s.answered = true
	// Without a record to say which pod served, any may hold drafts.
	served := pod != nil && s.before.Made && (pod.UID == s.before.Pod || s.before.Pod == "" && !s.persistent())
	switch {
	case s.made != "" && (pod == nil || pod.UID != s.made):
		return false, s.failure(wasDeleted+" while it started", verdict{hint: "Try again."})
	case s.made != "" && ending(pod) != "":
		return false, s.failure(ending(pod)+" while it started", verdict{hint: "Try again."})
	case s.before.Made && !s.persistent() && (!served || ending(pod) != ""):
		return false, s.lost(ctx, pod)
	case pod == nil:
		return false, s.make(ctx)
	case ending(pod) != "":
		s.reach(verdict{step: s.order[0], reason: "the last pod, which " + ending(pod) + ", has yet to go", hint: fmt.Sprintf(
			"If its node is off for good, run `kubectl -n %s delete pod %s --force`.", s.address.Namespace, s.object)})
		return false, s.explain("delete a pod", s.remove(ctx, pods, pod.ObjectMeta))
	case isRunning(pod) && served && s.before.On && s.hangs(ctx):
		if !s.persistent() {
			return false, s.failure("does not answer", verdict{hint: "Try again later. Its drafts are in it, so it is not replaced."})
		}
		s.progress.Note("the guest does not answer, so its pod is replaced")
		return false, s.replace(ctx, pod)
	case isRunning(pod) && (s.made == "" || lastExit(pod) == ""):
		s.set(func() { s.silence, s.parting = nil, "" })
		return true, s.record.Observe(func(r *record) { *r = running(pod) })
	case served && s.persistent():
		// A new pod is quicker than the kubelet's pause before a restart.
		return false, s.replace(ctx, pod)
	}
	s.listen(ctx, pod)
	v := judge(pod, s.heard, s.ofClaim, served)
	if s.reach(v); v.hopeless {
		return false, s.failure("cannot start", v)
	}
	return false, nil
}

// make asks for the claim, unless it has one, and then for the pod.
func (s *start) make(ctx context.Context) error {
	if s.persistent() {
		claim, err := s.claim(ctx)
		switch {
		case err != nil:
			return err
		case s.before.Made && !isKept(claim):
			return s.lost(ctx, nil)
		case claim == nil:
			if err := s.create(ctx, claims, newClaim(s.spec, s.id, s.room), nil, false); err != nil {
				return s.explain("make a volume claim", err)
			}
		case claim.DeletionTimestamp != nil:
			s.reach(verdict{step: stepVolume, reason: "an earlier claim of this name has yet to go", hint: "Try again."})
			return nil
		}
	}
	var pod core.Pod
	s.asked = true
	if err := s.create(ctx, pods, newPod(s.spec, s.id, s.room), &pod, false); apierrors.IsAlreadyExists(err) {
		// The reply to an earlier request was lost.
		return nil
	} else if err != nil {
		return s.explain("make a pod", err)
	}
	s.made = pod.UID
	s.reach(verdict{step: stepSchedule, hint: hintRoom})
	return checkAdmitted(s.spec, &pod)
}

// replace deletes a pod, so that a later look makes another.
func (s *start) replace(ctx context.Context, pod *core.Pod) error {
	claim, err := s.claim(ctx)
	if err != nil {
		return err
	}
	if !isKept(claim) {
		return s.failure("does not answer, and its claim is being deleted", verdict{hint: "Try again later. Its drafts would go with it, so it is not replaced."})
	}
	return s.explain("delete a pod", s.remove(ctx, pods, pod.ObjectMeta))
}

// lost refuses to give old sandboxes an empty volume.
func (s *start) lost(ctx context.Context, pod *core.Pod) error {
	r, err := s.wentOff(ctx, pod)
	if err != nil {
		return err
	}
	return api.Errorf(CodeDraftsGone, "%s", r.Cause).Hintf("%s", r.hint())
}

// hangs reports whether the guest can be reached, and yet does not answer.
func (s *start) hangs(ctx context.Context) bool {
	link, err := s.exec(ctx)
	if err != nil {
		return false
	}
	defer link.Close()
	impatient := time.AfterFunc(s.patience.silence, func() { _ = link.Close() })
	defer context.AfterFunc(ctx, func() { _ = link.Close() })()
	if session, _, err := wire.Dial(link); err == nil {
		_ = session.Close()
	}
	return !impatient.Stop() && ctx.Err() == nil
}

// listen reads events, which cost the cluster more than a pod does, once a poll at most.
func (s *start) listen(ctx context.Context, pod *core.Pod) {
	if s.heardAt.IsZero() {
		s.heardAt = time.Now()
	}
	if time.Since(s.heardAt) < s.patience.poll {
		return
	}
	s.heard, s.ofClaim, s.heardAt = s.eventsOf(ctx, pod.ObjectMeta), nil, time.Now()
	if s.persistent() && pod.Spec.NodeName == "" {
		if claim, _ := s.claim(ctx); claim != nil && claim.Status.Phase == core.ClaimPending {
			s.ofClaim = s.eventsOf(ctx, claim.ObjectMeta)
		}
	}
}

// reach shows how far the pod has got. Only a step further than any before earns more time.
func (s *start) reach(v verdict) {
	if !slices.Contains(s.order, v.step) {
		v.step = s.order[0]
	}
	if slices.Index(s.order, v.step) > s.furthest || s.since.IsZero() {
		s.furthest, s.since = slices.Index(s.order, v.step), time.Now()
	}
	s.progress.Begin(v.step)
	if v.reason != "" && (v.reason != s.at.reason || v.step != s.at.step) {
		s.progress.Say(v.reason)
	}
	s.at = v
}

func (s *start) failure(what string, v verdict) error {
	if v.reason != "" {
		what += ": " + v.reason
	}
	if v.hint == "" {
		v.hint = "Check that the cluster's scheduler and nodes are running."
	}
	return api.Errorf(CodePodFailed, "pod %s %s", s.object, what).Hintf("%s", v.hint)
}

// tidy leaves no pod that would take a node later, when nobody wants it. One that has served stays.
func (s *start) tidy(ctx context.Context, cause error) {
	if !s.answered || !s.asked && !errors.Is(cause, context.Canceled) && !api.IsCode(cause, CodePodFailed) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWithin)
	defer cancel()
	pod, err := s.pod(ctx)
	if err == nil && pod != nil && pod.UID != s.before.Pod && (s.asked || s.persistent() || !s.before.Made && !hasRun(pod)) {
		err = s.remove(ctx, pods, pod.ObjectMeta)
	}
	if err != nil {
		s.tell("pod " + s.object + " could not be deleted: " + err.Error())
	} else if s.asked {
		_ = s.record.Observe(func(r *record) { r.On = false })
	}
}
