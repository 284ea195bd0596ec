// Package kube is the pool of pods in a Kubernetes namespace. It links only the core
// types of client-go, and treats all that a cluster says as untrusted text.
package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
)

// The codes of this kind's own errors.
const (
	// CodeConfig says that the kubeconfig does not lead to the cluster.
	CodeConfig api.Code = "kube_config"
	// CodeRefused says that the cluster answered, and would not do what was asked.
	CodeRefused api.Code = "kube_refused"
	// CodePodFailed says that a pod did not start.
	CodePodFailed api.Code = "pod_failed"
	// CodeDraftsGone says that the volume that held a pod's drafts no longer exists.
	CodeDraftsGone api.Code = "drafts_gone"
)

const (
	hintManifests  = "Have the cluster's administrator apply build/kube, which holds the namespace and its Role, or name another namespace with --namespace."
	hintPrivileged = "A pod needs a user namespace and an unmasked /proc, as with Kubernetes 1.33, containerd 2 and Linux 6.3. " +
		"For other nodes, add the machine with --privileged."
)

// Kind adds clusters.
type Kind struct{}

var _ interface {
	machine.Kind
	machine.PoolOpener
} = Kind{}

// Reaches implements machine.Kind.
func (Kind) Reaches(address api.MachineAddress) bool { return address.Kube != nil }

// Check implements machine.Kind. All that it asks the cluster to make is a dry run.
func (Kind) Check(ctx context.Context, spec machine.Spec) (machine.Spec, error) {
	spec, err := withDefaults(spec)
	if err != nil {
		return spec, err
	}
	address := spec.Address.Kube
	found, err := loadContext(*address)
	if err != nil {
		return spec, err
	}
	address.Namespace, spec.Pin = found.namespace, found.pin
	c := newCluster(spec)
	if err := c.checkRights(ctx); err != nil {
		return spec, err
	}
	const id = "check"
	room := plainRoom(spec)
	if address.Volume != volumeNone {
		var claim core.PersistentVolumeClaim
		if err := c.create(ctx, claims, newClaim(spec, id, room), &claim, true); err != nil {
			return spec, c.explain("make a volume claim", err)
		}
		// Admission has filled in the default class, if there is one.
		if class := claim.Spec.StorageClassName; class != nil && *class != "" {
			address.Volume = volumePersistent
		} else if address.Volume == "" {
			address.Volume = volumeNone
		}
	}
	var pod core.Pod
	if err := c.create(ctx, pods, newPod(spec, id, room), &pod, true); err != nil {
		return spec, c.explain("make a pod", err)
	}
	return spec, checkAdmitted(spec, &pod)
}

// checkAdmitted refuses a pod from which the cluster dropped its user namespace, as one without the feature does in silence.
func checkAdmitted(spec machine.Spec, pod *core.Pod) error {
	if !spec.Address.Kube.Privileged && (pod.Spec.HostUsers == nil || *pod.Spec.HostUsers) {
		return api.Errorf(CodeRefused, "the cluster of context %s gives pods no user namespace", spec.Address.Kube.Context).Hintf(hintPrivileged)
	}
	return nil
}

// A right is a verb on a resource, as RBAC names them.
type right struct{ resource, verb string }

// rights lists all that the driver asks of a cluster. A test holds build/kube's Role to it.
func rights(volume string) (all []right) {
	add := func(resource string, verbs ...string) {
		for _, verb := range verbs {
			all = append(all, right{resource, verb})
		}
	}
	add(pods, "create", "delete", "get", "list", "watch")
	// A WebSocket begins as a GET, and SPDY as a POST.
	add(pods+"/exec", "create", "get")
	add(events, "list")
	if volume != volumeNone {
		add(claims, "create", "delete", "get", "list")
	}
	return all
}

func (c *cluster) checkRights(ctx context.Context) error {
	wanted := rights(c.address.Volume)
	missing := make([]string, len(wanted))
	group, asking := errgroup.WithContext(ctx)
	for i, r := range wanted {
		group.Go(func() error {
			resource, subresource, _ := strings.Cut(r.resource, "/")
			var review struct{ Status struct{ Allowed bool } }
			err := c.call(asking, request{method: http.MethodPost, path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body: map[string]any{
				"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
				"spec": map[string]any{"resourceAttributes": map[string]string{
					"namespace": c.address.Namespace, "verb": r.verb, "resource": resource, "subresource": subresource,
				}},
			}}, &review)
			if !review.Status.Allowed {
				missing[i] = r.verb + " " + r.resource
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return c.explain("tell your rights", err)
	}
	if missing = slices.DeleteFunc(missing, func(s string) bool { return s == "" }); len(missing) == 0 {
		return nil
	}
	where := "in namespace " + c.address.Namespace
	if len(missing) == len(wanted) {
		// One who has no right in a namespace cannot learn whether it exists.
		where += ", which may not exist,"
	}
	return api.Errorf(CodeRefused, "%s context %s lacks the right to %s", where, c.address.Context, strings.Join(missing, ", ")).Hintf(hintManifests)
}

// explain turns the failure of a request into an error with a cause and a fix.
func (c *cluster) explain(doing string, err error) error {
	if _, known := errors.AsType[*api.Error](err); err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered || status.ErrStatus.Code >= 500 || slices.Contains([]int32{http.StatusUnauthorized, http.StatusTooManyRequests}, status.ErrStatus.Code) {
		return c.unreachable(err)
	}
	said := clean(err.Error())
	if details := status.ErrStatus.Details; apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces" {
		return api.Errorf(CodeRefused, "the cluster of context %s has no namespace %s", c.address.Context, c.address.Namespace).Hintf(hintManifests)
	}
	hint := fmt.Sprintf("Ask the cluster's administrator about namespace %s. build/kube holds what it needs.", c.address.Namespace)
	switch {
	case mentions(said, "PodSecurity"):
		hint = fmt.Sprintf("A pod needs seccomp Unconfined, so namespace %s needs the label pod-security.kubernetes.io/enforce=privileged, as in build/kube.", c.address.Namespace)
	case mentions(said, "quota", "usage per", "limit to request"):
		hint = "Remove sandboxes that you no longer need, ask for less with --cpu, --mem or --disk, or have the namespace's limits raised."
	case mentions(said, "RuntimeClass"):
		hint = "Give --runtime-class one that `kubectl get runtimeclass` lists."
	case mentions(said, "hostUsers", "procMount"):
		hint = hintPrivileged
	}
	return api.Errorf(CodeRefused, "the cluster refuses to %s: %s", doing, said).Hintf("%s", hint)
}

// unreachable says that nothing could be learnt, whatever the cause.
func (c *cluster) unreachable(err error) error {
	if e, ok := errors.AsType[*api.Error](err); ok {
		return api.Errorf(api.CodeMachineUnreachable, "%s", e.Detail).Hintf("%s", e.Hint)
	} else if errors.Is(err, context.Canceled) {
		return err
	}
	hint := "Check your network"
	switch {
	case apierrors.IsUnauthorized(err):
		hint = "Sign in to the cluster again"
	case apierrors.IsForbidden(err):
		hint = "Check your rights against the Role in build/kube"
	case mentions(err.Error(), "getting credentials"):
		hint = "The credential plugin must be on the manager's PATH and need no terminal. Sign in again"
	}
	return api.Errorf(api.CodeMachineUnreachable, "a request to the cluster of context %s failed: %s", c.address.Context, clean(err.Error())).
		Hintf("%s, and try `kubectl --context %s -n %s get pods`.", hint, c.address.Context, c.address.Namespace)
}
