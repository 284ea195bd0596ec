package kube

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	core "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// server is as much of an API server as the driver uses. It refuses what rights does not list.
type server struct {
	*httptest.Server
	t          *testing.T
	kubeconfig string

	mu      sync.Mutex
	objects map[string]meta.Object
	events  []core.Event
	changed chan struct{}
	serial  int
	// version counts the changes, as a list's resourceVersion does.
	version int
	// class is the default storage class, and denied the rights that are withheld.
	class, denied string
	// admit stands for admission, the scheduler and the kubelet. It may refuse.
	admit func(*core.Pod) *apierrors.StatusError
	// outage is the status of every answer, as a proxy would give it.
	outage int
	// mute keeps the relay from answering.
	mute bool
	// guest has it speak the protocol instead of echoing, and dismissed says that it was told to exit.
	guest, dismissed bool
	// relays counts those that have not seen the end of their input, and watches those that are open.
	relays, watches int
}

func runs(pod *core.Pod) *apierrors.StatusError {
	pod.Spec.NodeName, pod.Status = "node", core.PodStatus{Phase: core.PodRunning, ContainerStatuses: []core.ContainerStatus{
		{Name: container, State: core.ContainerState{Running: &core.ContainerStateRunning{}}},
	}}
	return nil
}

func newServer(t *testing.T) *server {
	s := &server{t: t, objects: map[string]meta.Object{}, changed: make(chan struct{}), class: "standard", admit: runs}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	s.kubeconfig = filepath.Join(t.TempDir(), "config")
	s.point(s.kubeconfig, "{token: made-up}")
	return s
}

// point makes the context "test" of a kubeconfig lead here.
func (s *server) point(file, user string) {
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
	text := fmt.Sprintf("\ufeffapiVersion: v1\r\nkind: Config\r\ncurrent-context: test\r\nclusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]\r\n"+
		"users: [{name: u, user: %s}]\r\ncontexts: [{name: test, context: {cluster: c, user: u}}, {name: bare, context: {user: u}}]\r\n", s.URL, ca, user)
	must(s.t, os.WriteFile(file, []byte(text), 0o600))
	// Two writes within one tick of the file system's clock would look alike.
	must(s.t, os.Chtimes(file, time.Time{}, time.Now()))
}

func (s *server) edit(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.advance()
}

func (s *server) advance() {
	s.version++
	close(s.changed)
	s.changed = make(chan struct{})
}

// peek returns nil if there is no such object.
func (s *server) peek(resource string, m *member) meta.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[resource+"/"+m.object]
}

func (s *server) editPod(m *member, change func(*core.Pod)) {
	s.edit(func() { change(s.objects[pods+"/"+m.object].(*core.Pod)) })
}

func (s *server) drop(resource string, m *member) {
	s.edit(func() { delete(s.objects, resource+"/"+m.object) })
}

func (s *server) await(what string, test func() bool) {
	s.t.Helper()
	for began := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		s.mu.Lock()
		ok := test()
		s.mu.Unlock()
		if ok {
			return
		} else if time.Since(began) > time.Minute {
			s.t.Fatalf("never: %s", what)
		}
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	outage := s.outage
	s.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer made-up" {
		outage = http.StatusUnauthorized
	}
	path, inside := strings.CutPrefix(r.URL.Path, "/api/v1/namespaces/draftbox/")
	switch {
	case outage != 0:
		http.Error(w, "from a proxy", outage)
	case inside && strings.HasSuffix(path, "/exec"):
		s.relay(w, r)
	case inside && r.URL.Query().Has("watch"):
		s.watch(w, r)
	default:
		body, _ := io.ReadAll(r.Body)
		var reply any
		s.mu.Lock()
		defer s.mu.Unlock()
		switch {
		case strings.HasSuffix(path, "/selfsubjectaccessreviews"):
			reply = s.review(body)
		case inside:
			reply = s.answer(r, path, body)
		default:
			reply = apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "other")
		}
		w.Header().Set("Content-Type", "application/json")
		if refusal, ok := reply.(*apierrors.StatusError); ok {
			status := refusal.ErrStatus
			status.APIVersion, status.Kind = "v1", "Status"
			reply = status
			w.WriteHeader(int(status.Code))
		}
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *server) review(body []byte) any {
	var review struct {
		Spec struct{ ResourceAttributes map[string]string }
	}
	_ = json.Unmarshal(body, &review)
	asked := review.Spec.ResourceAttributes
	name := strings.TrimSuffix(asked["verb"]+" "+asked["resource"]+"/"+asked["subresource"], "/")
	return map[string]any{"status": map[string]bool{"allowed": !strings.Contains(s.denied+",", name+",")}}
}

func (s *server) answer(r *http.Request, path string, body []byte) any {
	resource, name, _ := strings.Cut(path, "/")
	verb := map[string]string{http.MethodPost: "create", http.MethodDelete: "delete", http.MethodGet: "get"}[r.Method]
	if verb == "get" && name == "" {
		verb = "list"
	}
	if !strings.Contains(fmt.Sprint(rights(volumePersistent)), fmt.Sprint(right{resource, verb})) {
		s.t.Errorf("%s %s is not among the rights", verb, resource)
	}
	group, object, query := schema.GroupResource{Resource: resource}, s.objects[path], r.URL.Query()
	switch {
	case verb == "list":
		var items []any
		for key, o := range s.objects {
			chosen := query.Get("labelSelector") == labelOwner+"="+o.GetLabels()[labelOwner] || query.Get("fieldSelector") == "metadata.name="+o.GetName()
			if strings.HasPrefix(key, resource+"/") && chosen {
				items = append(items, o)
			}
		}
		for _, e := range s.events {
			if resource == events && query.Get("fieldSelector") == "involvedObject.uid="+string(e.InvolvedObject.UID) {
				items = append(items, e)
			}
		}
		return map[string]any{"items": items, "metadata": meta.ListMeta{ResourceVersion: strconv.Itoa(s.version)}}
	case verb == "create":
		return s.create(group, body, query.Has("dryRun"))
	case object == nil:
		return apierrors.NewNotFound(group, name)
	case verb == "delete":
		var options meta.DeleteOptions
		if _ = json.Unmarshal(body, &options); options.Preconditions == nil || *options.Preconditions.UID != object.GetUID() {
			s.t.Errorf("%s is deleted without its UID", path)
		}
		delete(s.objects, path)
	}
	return object
}

func (s *server) create(group schema.GroupResource, body []byte, dryRun bool) any {
	var object meta.Object = &core.PersistentVolumeClaim{}
	if group.Resource == pods {
		object = &core.Pod{}
	}
	_ = json.Unmarshal(body, object)
	s.serial++
	object.SetUID(types.UID(fmt.Sprint("uid", s.serial)))
	key := group.Resource + "/" + object.GetName()
	if s.objects[key] != nil {
		return apierrors.NewAlreadyExists(group, object.GetName())
	}
	if pod, ok := object.(*core.Pod); ok {
		if err := s.admit(pod); err != nil {
			return err
		}
	} else if spec := &object.(*core.PersistentVolumeClaim).Spec; spec.StorageClassName == nil && s.class != "" {
		spec.StorageClassName = &s.class
	}
	if !dryRun {
		s.objects[key] = object
		s.advance()
	}
	return object
}

// watch tells only of what came after the version that it is given.
func (s *server) watch(w http.ResponseWriter, r *http.Request) {
	key := pods + "/" + strings.TrimPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	since, err := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	if err != nil {
		s.t.Errorf("a watch names no version, so it would time out on an old etcd: %s", r.URL)
	}
	s.mu.Lock()
	s.watches++
	s.mu.Unlock()
	defer s.edit(func() { s.watches-- })
	var last meta.Object
	for {
		s.mu.Lock()
		now, changed := s.objects[key], s.changed
		if now != nil && s.version > since {
			_ = json.NewEncoder(w).Encode(map[string]any{"type": "MODIFIED", "object": now})
		} else if now == nil && last != nil {
			_ = json.NewEncoder(w).Encode(map[string]any{"type": "DELETED", "object": last})
		}
		s.mu.Unlock()
		w.(http.Flusher).Flush()
		select {
		case <-changed:
			last = now
		case <-r.Context().Done():
			return
		}
	}
}

// relay echoes its input, and like a runtime's exec is not counted out by the loss of its connection.
func (s *server) relay(w http.ResponseWriter, r *http.Request) {
	if got := strings.Join(r.URL.Query()["command"], " "); got != "/usr/local/bin/draftbox-guest connect /var/lib/draftbox/guest" {
		s.t.Errorf("the exec is of %q", got)
	}
	near, far := net.Pipe()
	defer near.Close()
	var mute, guest bool
	s.edit(func() { s.relays++; mute, guest = s.mute, s.guest })
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"v5.channel.k8s.io"}})
	if err != nil {
		return
	}
	defer conn.CloseNow()
	conn.SetReadLimit(1 << 20)
	go func() {
		defer far.Close()
		if mute {
			_, _ = io.Copy(io.Discard, far)
		} else if !guest {
			_, _ = io.Copy(far, far)
		} else if session, err := wire.Accept(far, wire.Hello{}); err == nil {
			handlers := wire.Handlers{}
			wire.Shutdown.HandleStream(handlers, func(context.Context, wire.Nothing, *wire.Stream) error {
				s.edit(func() { s.dismissed = true })
				return session.Close()
			})
			session.Serve(r.Context(), handlers)
		}
	}()
	go func() {
		defer conn.Close(websocket.StatusNormalClosure, "")
		for stdout := bytes.Repeat([]byte{1}, 1<<15); ; {
			n, err := near.Read(stdout[1:])
			if err != nil || conn.Write(r.Context(), websocket.MessageBinary, stdout[:1+n]) != nil {
				return
			}
		}
	}()
	for {
		_, message, err := conn.Read(r.Context())
		switch {
		case err != nil:
			return
		case string(message) == "\xff\x00":
			s.edit(func() { s.relays-- })
			_ = near.Close()
		case message[0] == 0:
			_, _ = near.Write(message[1:])
		}
	}
}

func (s *server) spec(a api.KubeAddress) machine.Spec {
	if a.Kubeconfig = []string{s.kubeconfig}; a.Context == "" {
		a.Context = "test"
	}
	return machine.Spec{Name: "k8s", ID: "0123456789ab", Address: api.MachineAddress{Kube: &a}}
}

func (s *server) pool(a api.KubeAddress) *pool {
	spec, err := Kind{}.Check(s.t.Context(), s.spec(a))
	must(s.t, err)
	return open(spec, filepath.Join(s.t.TempDir(), "pool"))
}

func open(spec machine.Spec, dir string) *pool {
	p := Kind{}.OpenPool(spec, dir).(*pool)
	p.patience.poll = 5 * time.Millisecond
	return p
}

func (p *pool) plain(id string) *member { return p.member(id, "k8s."+id, plainRoom(p.spec)) }

// anew returns the member as the next manager has it.
func (m *member) anew() *member { return open(m.spec, m.dir).plain(m.id) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails checks the code of an error, and that its cause and hint hold some words.
func fails(t *testing.T, err error, code api.Code, words ...string) {
	t.Helper()
	e, ok := err.(*api.Error) //nolint:errorlint // A wrapped one would lose its hint in the API.
	if !ok || e.Code != code || e.Hint == "" {
		t.Fatalf("got %#v, want %s with a hint", err, code)
	}
	for _, word := range words {
		if !strings.Contains(e.Detail+"\n"+e.Hint, word) {
			t.Errorf("%q is not in: %s\n%s", word, e.Detail, e.Hint)
		}
	}
}

// is checks a member's state, and that of the next manager, with the cause that it went off.
func is(t *testing.T, m *member, state api.MachineState, cause string) {
	t.Helper()
	for _, each := range []*member{m, m.anew()} {
		status, told := each.Status(t.Context()), ""
		for _, w := range status.Warnings {
			if w.Code == api.WarningWentOff {
				told = w.Message
			}
		}
		if status.State != state || !strings.Contains(told, cause) || cause == "" && told != "" {
			t.Errorf("it is %s because %q, want %s because %q", status.State, told, state, cause)
		}
	}
}
