package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/machine/steps"
)

const (
	pods   = "pods"
	claims = "persistentvolumeclaims"
	events = "events"

	answerWithin = 15 * time.Second
	// maxCalls takes the place of client-go's 5 requests a second. The server has its own fair queues.
	maxCalls = 32
)

var errSilent = fmt.Errorf("no answer within %v", answerWithin)

// client-go would write to stderr. Its logger has no lock, so it is set before any use.
func init() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

// codecs knows only the cluster's errors: objects are plain JSON.
var codecs = sync.OnceValue(func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	scheme.AddUnversionedTypes(core.SchemeGroupVersion, &meta.Status{})
	return serializer.NewCodecFactory(scheme).WithoutConversion()
})

// cluster makes requests in one namespace.
type cluster struct {
	address api.KubeAddress
	owner   string
	slots   chan struct{}
	// most is the size of the largest answer that is read.
	most int64

	mu  sync.Mutex
	pin string
	// last was made from the kubeconfig as it was at stamp.
	last  *client
	stamp string
}

type client struct {
	place
	*rest.RESTClient
}

func newCluster(spec machine.Spec) *cluster {
	return &cluster{address: *spec.Address.Kube, owner: spec.ID, pin: spec.Pin, slots: make(chan struct{}, maxCalls), most: maxAnswer}
}

// load returns a client for the kubeconfig as it is now, and the pin that it ought to have.
func (c *cluster) load() (_ *client, pin string, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp := configStamp(c.address); c.last == nil || stamp != c.stamp {
		found, err := loadContext(c.address)
		if err != nil {
			return nil, "", err
		}
		config := found.config
		config.GroupVersion, config.NegotiatedSerializer, config.ContentType = &core.SchemeGroupVersion, codecs(), runtime.ContentTypeJSON
		config.QPS, config.UserAgent, config.WarningHandler = -1, "draftbox/"+api.Version, rest.NoWarnings{}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bounded{next, c.most} })
		made, err := rest.RESTClientFor(config)
		if err != nil {
			return nil, "", api.Errorf(CodeConfig, "context %s cannot be used: %s", c.address.Context, clean(err.Error())).Hintf("Check its certificates and keys.")
		}
		c.last, c.stamp = &client{found, made}, stamp
	}
	return c.last, c.pin, nil
}

// connect refuses another cluster than the one that was added, where every pod would seem to be gone.
func (c *cluster) connect(ctx context.Context) (*client, error) {
	cl, pin, err := c.load()
	if err != nil || cl.pin == pin {
		return cl, err
	}
	// A cluster that has moved, or has a new CA, is known by what it holds of ours.
	for _, resource := range []string{pods, claims} {
		var list meta.PartialObjectMetadataList
		if c.send(ctx, cl, c.listing(resource), &list) == nil && len(list.Items) > 0 {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.pin = cl.pin
			return cl, nil
		}
	}
	return nil, errMoved(c.address.Context, pin, cl.pin)
}

type request struct {
	method, path string
	query        map[string]string
	body         any
}

func (cl *client) prepare(r request) *rest.Request {
	prepared := cl.Verb(r.method).AbsPath(r.path)
	for key, value := range r.query {
		prepared.Param(key, value)
	}
	return prepared
}

func (c *cluster) path(parts ...string) string {
	return "/api/v1/namespaces/" + c.address.Namespace + "/" + strings.Join(parts, "/")
}

func (c *cluster) call(ctx context.Context, r request, reply any) error {
	cl, err := c.connect(ctx)
	if err != nil {
		return err
	}
	return c.send(ctx, cl, r, reply)
}

func (c *cluster) send(ctx context.Context, cl *client, r request, reply any) error {
	prepared := cl.prepare(r)
	if r.body != nil {
		body, err := json.Marshal(r.body)
		if err != nil {
			return err
		}
		prepared.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerWithin, errSilent)
	defer cancel()
	select {
	case c.slots <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// A credential plugin that hangs heeds no context.
	done := make(chan rest.Result, 1)
	go func() {
		defer func() { <-c.slots }()
		done <- prepared.Do(ctx)
	}()
	select {
	case result := <-done:
		if err := result.Error(); err != nil || reply == nil {
			return err
		}
		body, _ := result.Raw()
		return json.Unmarshal(body, reply)
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), errSilent) && cl.Client != nil {
			// After a sleep or a change of network, the connection may be dead.
			utilnet.CloseIdleConnectionsFor(cl.Client.Transport)
		}
		return context.Cause(ctx)
	}
}

// get returns nil only if the API server itself says that there is none, and not for the 404 of some proxy.
func get[T any](ctx context.Context, c *cluster, resource, name string) (*T, error) {
	object := new(T)
	err := c.call(ctx, request{method: http.MethodGet, path: c.path(resource, name)}, object)
	if isGone(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return object, nil
}

func isGone(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// listing asks for all of a resource that this machine made.
func (c *cluster) listing(resource string) request {
	return request{method: http.MethodGet, path: c.path(resource), query: map[string]string{"labelSelector": labelOwner + "=" + c.owner}}
}

func (c *cluster) create(ctx context.Context, resource string, object, made any, dryRun bool) error {
	r := request{method: http.MethodPost, path: c.path(resource), body: object}
	if dryRun {
		r.query = map[string]string{"dryRun": meta.DryRunAll}
	}
	return c.call(ctx, r, made)
}

// remove deletes exactly the object that was seen, and only one of ours.
func (c *cluster) remove(ctx context.Context, resource string, object meta.ObjectMeta) error {
	if object.Labels[labelOwner] != c.owner || object.DeletionTimestamp != nil {
		return nil
	}
	err := c.call(ctx, request{method: http.MethodDelete, path: c.path(resource, object.Name), body: meta.DeleteOptions{
		TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}, Preconditions: &meta.Preconditions{UID: &object.UID},
	}}, nil)
	if isGone(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// watch tells each state of a pod until ctx ends. It may miss some, so nothing depends on it alone.
func (c *cluster) watch(ctx context.Context, name string, each func(pod *core.Pod, deleted bool)) {
	once := func() {
		cl, err := c.connect(ctx)
		if err != nil {
			return
		}
		// A watch that names no version times out on a cluster whose etcd is old.
		r := request{method: http.MethodGet, path: c.path(pods), query: map[string]string{"fieldSelector": "metadata.name=" + name}}
		var list core.PodList
		if c.send(ctx, cl, r, &list) != nil {
			return
		}
		if len(list.Items) == 1 && list.Items[0].Name == name {
			each(&list.Items[0], false)
		}
		r.query["watch"], r.query["resourceVersion"] = "true", list.ResourceVersion
		body, err := cl.prepare(r).Stream(ctx)
		if err != nil {
			return
		}
		defer body.Close()
		for decoder := json.NewDecoder(body); ; {
			var change struct {
				Type   string
				Object core.Pod
			}
			if decoder.Decode(&change) != nil || change.Object.Name != name {
				return
			}
			each(&change.Object, change.Type == "DELETED")
		}
	}
	for ctx.Err() == nil {
		once()
		select {
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
		}
	}
}

// eventsOf returns an object's events, oldest first. They only explain, so there are none if they cannot be had.
func (c *cluster) eventsOf(ctx context.Context, object meta.ObjectMeta) []core.Event {
	var list core.EventList
	_ = c.call(ctx, request{method: http.MethodGet, path: c.path(events), query: map[string]string{
		"fieldSelector": "involvedObject.uid=" + string(object.UID), "limit": "200",
	}}, &list)
	when := func(e core.Event) time.Time {
		if e.LastTimestamp.IsZero() {
			return e.EventTime.Time
		}
		return e.LastTimestamp.Time
	}
	slices.SortStableFunc(list.Items, func(a, b core.Event) int { return when(a).Compare(when(b)) })
	return list.Items
}

func clean(text string) string { return steps.Clean(strings.TrimSpace(text)) }

func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
