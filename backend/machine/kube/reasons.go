package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	core "k8s.io/api/core/v1"
)

// The steps of a start, in order.
const (
	stepVolume   = "volume"
	stepSchedule = "schedule"
	stepPull     = "pull"
	stepGuest    = "guest"
)

var stepTitles = map[string]string{
	stepVolume:   "Claim a volume",
	stepSchedule: "Find a node",
	stepPull:     "Pull the image",
	stepGuest:    "Start the guest",
}

const (
	hintImage = "No registry has the guest's image until you put it there: run `make image`, push or load the result, and name it with --image when you add the machine."
	hintRoom  = "Remove sandboxes that you no longer need, ask for less, or give the cluster more nodes. Check the machine's node selector and tolerations."
	hintClaim = "Check that the machine's storage class exists and can make a volume of this size, or add the machine with --volume none."
)

func guestStatus(pod *core.Pod) core.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			return status
		}
	}
	return core.ContainerStatus{}
}

func isRunning(pod *core.Pod) bool { return guestStatus(pod).State.Running != nil }

// hasRun reports whether a pod may have drafts in an emptyDir, as it does between restarts of its container.
func hasRun(pod *core.Pod) bool { return ending(pod) == "" && pod.Status.Phase != core.PodPending }

func condition(pod *core.Pod, kind core.PodConditionType) core.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return core.PodCondition{}
}

// saying joins a reason and its message, either of which may be missing.
func saying(reason, message string) string {
	if reason != "" && strings.TrimSpace(message) != "" {
		reason += ": "
	}
	return clean(reason + strings.TrimSpace(message))
}

// ending says what became of a pod that will never run again, or returns "".
func ending(pod *core.Pod) string {
	phase, disruption := pod.Status.Phase, condition(pod, core.DisruptionTarget)
	switch {
	case pod.DeletionTimestamp == nil && phase != core.PodFailed && phase != core.PodSucceeded:
		return ""
	case pod.Status.Reason == "Evicted":
		return "was evicted (" + clean(pod.Status.Message) + ")"
	case disruption.Status == core.ConditionTrue:
		return "was evicted (" + saying(disruption.Reason, disruption.Message) + ")"
	case pod.DeletionTimestamp != nil:
		return wasDeleted
	case phase == core.PodSucceeded:
		return "ended, since no manager was using it"
	}
	return "failed (" + cmp.Or(saying(pod.Status.Reason, pod.Status.Message), lastExit(pod), "the cluster gives no reason") + ")"
}

const wasDeleted = "was deleted"

// evictionIn finds what is left to tell of a pod that has gone.
func evictionIn(all []core.Event) string {
	for _, e := range slices.Backward(all) {
		if e.Reason == "Evicted" || e.Reason == "Preempted" || e.Reason == "TaintManagerEviction" && !mentions(e.Message, "Cancelling") {
			return "was evicted (" + saying(e.Reason, e.Message) + ")"
		}
	}
	return ""
}

// lastExit says how the guest's container last ended, or returns "" if it never has.
func lastExit(pod *core.Pod) string {
	status := guestStatus(pod)
	exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	switch {
	case exit == nil:
		return ""
	case exit.Reason == "OOMKilled":
		return "OOMKilled: it ran out of memory"
	}
	return saying(fmt.Sprintf("%s, exit code %d", exit.Reason, exit.ExitCode), exit.Message)
}

// A verdict is where a pod that is not running has got to.
type verdict struct {
	step, reason, hint string
	hopeless           bool
}

// judge reads a pod's status, its events and those of a claim that is pending. A pod that has served is given time to restart.
func judge(pod *core.Pod, heard, ofClaim []core.Event, served bool) verdict {
	latest := func(all []core.Event) (e core.Event) {
		if len(all) > 0 {
			e = all[len(all)-1]
		}
		return e
	}
	last := latest(heard)
	if pod.Spec.NodeName == "" {
		scheduled := condition(pod, core.PodScheduled)
		v := verdict{step: stepSchedule, reason: saying(scheduled.Reason, scheduled.Message), hint: hintRoom}
		// A claim that waits for its first pod is not what holds that up.
		if e := latest(ofClaim); e.Reason != "" && !strings.HasPrefix(e.Reason, "WaitFor") {
			return verdict{step: stepVolume, reason: saying(e.Reason, e.Message), hint: hintClaim}
		} else if mentions(v.reason, "PersistentVolumeClaim", "persistent volumes") {
			v.step, v.hint = stepVolume, hintClaim
		} else if mentions(last.Reason, "ScaleUp") {
			v.reason = clean(v.reason + " " + saying(last.Reason, last.Message))
		}
		return v
	}

	status := guestStatus(pod)
	waiting := cmp.Or(status.State.Waiting, &core.ContainerStateWaiting{})
	v := verdict{step: stepPull, reason: saying(waiting.Reason, waiting.Message), hint: "Look at `kubectl describe pod " + pod.Name + "` during the next start."}
	if v.reason == "ContainerCreating" {
		// Every pod says so.
		v.reason = ""
	}
	switch exit := lastExit(pod); {
	case exit != "":
		v.step, v.reason, v.hopeless = stepGuest, exit, !served
		if mentions(exit, guestProgram, "exec format error", "usage:") {
			v.hint = "The image must be one that this version's `make image` made, for the nodes' architecture."
		}
	case waiting.Reason == "ErrImageNeverPull" || waiting.Reason == "InvalidImageName":
		v.hint, v.hopeless = hintImage, true
	case waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff":
		// A registry that has said no will say so again, and the default image is in none.
		v.hint = hintImage
		v.hopeless = pod.Spec.Containers[0].Image == defaultImage() || failedPulls(heard) >= maxPulls ||
			mentions(strings.ToLower(v.reason), "not found", "denied", "unauthorized", "forbidden", "manifest unknown", "no match for platform")
	case slices.Contains([]string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}, waiting.Reason):
		v.step, v.hopeless = stepGuest, !served && !mentions(v.reason, "deadline exceeded", "timed out", "is reserved for")
	case last.Reason == "Pulled" || last.Reason == "Created" || last.Reason == "Started":
		v.step = stepGuest
	case last.Type == core.EventTypeWarning && last.Reason != "FailedScheduling" || last.Reason == "Pulling":
		v.reason = saying(last.Reason, last.Message)
		// Other failures to make the sandbox, such as the network's, pass.
		v.hopeless = !served && last.Reason == "FailedCreatePodSandBox" && (lacksUserNamespaces(v.reason) || mentions(v.reason, "no runtime for", "RuntimeHandler"))
	}
	if lacksUserNamespaces(v.reason) {
		v.hint = hintPrivileged
	}
	return v
}

// maxPulls takes the kubelet most of a minute, which outlasts a registry's hiccup.
const maxPulls = 3

func failedPulls(heard []core.Event) (n int32) {
	for _, e := range heard {
		if strings.HasPrefix(e.Message, "Failed to pull image") {
			n += max(e.Count, 1)
		}
	}
	return n
}

func lacksUserNamespaces(reason string) bool {
	return mentions(strings.ToLower(reason), "user namespace", "userns", "hostusers", "idmap", "id-map")
}
