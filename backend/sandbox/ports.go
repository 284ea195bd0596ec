package sandbox

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress/forward"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxListedPorts = 1024
	// maxOpenings bounds a sandbox's port.opened events in a minute.
	maxOpenings = 30
)

// DefaultPort is the manager's, unless it is told another or that one is taken.
const DefaultPort = forward.DefaultManagerPort

// ClaimPort keeps forwards off a port of the manager's. It refuses one that a forward has had.
func (s *Service) ClaimPort(ctx context.Context, port uint16) error {
	return s.forwards.ClaimForManager(ctx, port)
}

// Ports lists those on which a sandbox listens, and those that are forwarded.
func (s *Service) Ports(ctx context.Context, caller auth.Caller, name string) ([]api.Port, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	r := b.row()
	listening, err := s.listeningIn(ctx, r)
	if err != nil {
		return nil, err
	}
	ports := map[uint16]api.Port{}
	for _, port := range listening[:min(len(listening), maxListedPorts)] {
		ports[port] = api.Port{Port: int(port), Listening: true}
	}
	for _, state := range s.forwards.List(r.ID) {
		ports[state.Port] = r.port(state, listening)
	}
	return orEmpty(slices.SortedFunc(maps.Values(ports), func(a, b api.Port) int { return a.Port - b.Port })), nil
}

func (s *Service) listeningIn(ctx context.Context, r record) ([]uint16, error) {
	if r.State != api.Running {
		return nil, nil
	}
	return machine.Call(ctx, s.Machine, r.ID, wire.ListPorts, r.ID)
}

func (r record) port(state forward.State, listening []uint16) api.Port {
	port := api.Port{Port: int(state.Port), Listening: slices.Contains(listening, state.Port), HostPort: int(state.HostPort)}
	if state.Problem != nil {
		// The address would lead to some other program.
		port.Problem = state.Problem.Error()
		return port
	}
	port.URL = fmt.Sprintf("http://127.0.0.1:%d", state.HostPort)
	port.PageURL = fmt.Sprintf("http://%s.localhost:%d", hostLabel(r.Name), state.HostPort)
	return port
}

// hostLabel keeps apart the names that DNS would not, and stays off the app's own origin.
func hostLabel(name string) string {
	label := strings.TrimRight(strings.NewReplacer(".", "-", "_", "-").Replace(strings.ToLower(name)), "-")
	if label == name && label != "wails" && !strings.HasPrefix(label, "xn--") {
		return label
	}
	return fmt.Sprintf("%.54s-%08x", strings.ReplaceAll(label, "--", "-"), crc32.ChecksumIEEE([]byte(name)))
}

// Forward serves a sandbox's port on the host's loopback.
func (s *Service) Forward(ctx context.Context, caller auth.Caller, name string, request api.Forward) (api.Port, error) {
	b, err := s.lockAsIs(caller, auth.Work, Ref{Name: name})
	if err != nil {
		return api.Port{}, err
	}
	defer b.mu.Unlock()
	r := b.row()
	if request.HostPort != 0 && caller.Role != api.Owner {
		// It could stand in for a server of the user's that is not running just now.
		return api.Port{}, api.Errorf(api.CodeForbidden, "the %s role cannot name a port of the host", caller.Role).Hintf("Leave it out to get a free one.")
	}
	if err := r.usable("forward a port of"); err != nil {
		return api.Port{}, err
	}
	state, err := s.forwards.Add(wire.PortRef{Sandbox: r.ID, Port: uint16(request.Port)}, uint16(request.HostPort), s.portEvent(r, api.EventPortForwarded, request.Port))
	if err != nil {
		return api.Port{}, err
	}
	listening, _ := s.listeningIn(ctx, r)
	return r.port(state, listening), nil
}

// CloseForward ends a forward and its connections.
func (s *Service) CloseForward(caller auth.Caller, name string, port int) error {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return err
	}
	r := b.row()
	found, err := s.forwards.Remove(wire.PortRef{Sandbox: r.ID, Port: uint16(port)}, s.portEvent(r, api.EventPortClosed, port))
	if !found {
		return api.Errorf(api.CodeNotFound, "port %d of sandbox %s is not forwarded", port, r.Name).Hintf("See `draftbox port %s`.", r.Name)
	}
	return err
}

func (s *Service) portEvent(r record, kind string, port int) func(store.Tx) error {
	return func(tx store.Tx) error { return s.events.Add(tx, r.target(), r.eventAbout(kind, strconv.Itoa(port))) }
}

// dialPort never starts a sandbox: any page in the user's browser can knock.
func (s *Service) dialPort(ctx context.Context, to wire.PortRef) (*wire.Conn, error) {
	if b := s.boxByID(to.Sandbox); b == nil || b.row().State != api.Running {
		return nil, errNoSandbox(to.Sandbox)
	}
	stream, err := machine.Open(ctx, s.Machine, to.Sandbox, wire.DialPort, to)
	if err != nil {
		return nil, err
	}
	if err := stream.ReceiveMessage(new(wire.Nothing)); err != nil {
		_ = stream.Close()
		return nil, err
	}
	return stream.Conn(), nil
}

// openings counts the servers that a guest has told of lately.
type openings struct {
	mu    sync.Mutex
	since time.Time
	count int
}

func (o *openings) admit() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.since) > time.Minute {
		o.since, o.count = time.Now(), 0
	}
	o.count++
	return o.count <= maxOpenings
}

func (s *Service) portOpened(ctx context.Context, ref wire.PortRef) (wire.Nothing, error) {
	b, err := s.askingBox(ctx, ref.Sandbox)
	if err == nil && ref.Port != 0 && b.openings.admit() {
		err = s.Store.Write(s.portEvent(b.row(), api.EventPortOpened, int(ref.Port)))
	}
	return wire.Nothing{}, err
}

// DialPort connects to a port of a running sandbox, with no forward. Ending ctx breaks the connection.
func (s *Service) DialPort(ctx context.Context, caller auth.Caller, name string, port uint16) (io.ReadWriteCloser, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return nil, err
	}
	conn, err := s.dialPort(ctx, wire.PortRef{Sandbox: b.row().ID, Port: port})
	if err != nil {
		return nil, machine.Translate(err)
	}
	return conn, nil
}
