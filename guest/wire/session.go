package wire

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/hashicorp/yamux"
)

// Version is the protocol's version. New calls and fields do not raise it.
const Version = 1

// SocketName is the guest's socket, in its folder.
const SocketName = "guest.sock"

// Hello opens a connection. The manager sends its own, and the guest answers
// with one that describes the machine.
type Hello struct {
	Version int
	CPUs    int
	Memory  int64
	Kernel  string
	// Cgroup is the version of cgroups in use, or 0.
	Cgroup int
	// Unenforced says why "cpu", "memory" or "pids" cannot be limited here.
	Unenforced     map[string]string
	UnenforcedHint string
	// Enforced says how each of the others is limited, as in "by the pod, at 2". Only a pod has it.
	Enforced map[string]string `cbor:",omitempty"`
	// Sole has the CPU and memory that a pod gives its one sandbox, where it has such limits. See [SoleVar].
	Sole Limits
	// HostVars names the variables that [Spec.HostEnv] should hold.
	HostVars []string
	// Gates says that it obeys [Spec.Network] and [Spec.Gate].
	Gates bool
	// Sends says that it obeys [Spec.Sent], and Packs that it can compress frames.
	Sends, Packs bool
	// Trusts says that it obeys [Spec.CA].
	Trusts bool
	// Secrets says that it obeys [Spec.SecretFiles] and [RunSpec.Secrets].
	Secrets bool
	// Tools says that it obeys [Spec.Tools].
	Tools bool
	// Users says that it obeys [Spec.User] and [Attach.Once].
	Users bool
	// Setups says that it obeys [Spec.Setup].
	Setups bool
	// Arch is its architecture as Go spells it. One that has none does not obey [Spec.Root].
	Arch string
	// Build is its [Build], or "" if it is too old to tell.
	Build string
}

// Session is one connection between a manager and a guest.
type Session struct {
	mux *yamux.Session
	// guestCalls is how many a guest may have open. It is 0 on the guest's own side.
	guestCalls int64
	// canPack is the guest's word, and packs is set by [Session.Pack].
	canPack bool
	packs   atomic.Bool
}

// What a guest's own calls may take of a manager: how many at once, and the size of a frame.
const (
	maxGuestCalls = 8192
	maxGuestFrame = 1 << 20
)

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.MaxStreamWindowSize = 4 << 20
	config.AcceptBacklog = 4096
	config.ConnectionWriteTimeout = time.Minute
	// A reader may stall for as long as it likes after the other side closed.
	config.StreamCloseTimeout = 0
	config.LogOutput = io.Discard
	return config
}

func mismatch(guest, manager int) error {
	return Errorf("protocol_mismatch", "the guest speaks protocol %d and the manager %d", guest, manager).
		Hintf("Install draftbox, draftboxd and draftbox-guest from the same build.")
}

// Dial starts the manager's side of a session and returns the guest's hello.
func Dial(conn io.ReadWriteCloser) (*Session, Hello, error) {
	var hello Hello
	stream := NewStream(conn)
	if err := stream.SendMessage(Hello{Version: Version}); err != nil {
		return nil, hello, err
	}
	if err := stream.ReceiveMessage(&hello); err != nil {
		return nil, hello, err
	}
	if hello.Version != Version {
		return nil, hello, mismatch(hello.Version, Version)
	}
	mux, err := yamux.Client(newBatchWriter(conn), muxConfig())
	return &Session{mux: mux, guestCalls: maxGuestCalls, canPack: hello.Packs}, hello, err
}

// Accept starts the guest's side of a session. It answers any version, since
// the manager decides whether it can talk to an older guest.
func Accept(conn io.ReadWriteCloser, hello Hello) (*Session, error) {
	stream := NewStream(conn)
	if err := stream.ReceiveMessage(new(Hello)); err != nil {
		return nil, err
	}
	hello.Version = Version
	if err := stream.SendMessage(hello); err != nil {
		return nil, err
	}
	mux, err := yamux.Server(newBatchWriter(conn), muxConfig())
	return &Session{mux: mux}, err
}

// Close ends the session and every call on it.
func (s *Session) Close() error { return s.mux.Close() }

// Done is closed once the session has ended.
func (s *Session) Done() <-chan struct{} { return s.mux.CloseChan() }

// Op names a call and fixes the types of its request and reply.
type Op[Request, Reply any] string

type envelope struct {
	Op      string
	Request cbor.RawMessage
	// Packs lets both sides compress the frames that follow.
	Packs bool   `cbor:",omitempty"`
	Trace *Trace `cbor:",omitempty"`
}

// Open sends a request and returns the stream that the answer comes on. The
// stream fails when ctx ends.
func (op Op[Request, Reply]) Open(ctx context.Context, s *Session, request Request) (*Stream, error) {
	body, err := Marshal(request)
	if err != nil {
		return nil, err
	}
	conn, err := s.mux.OpenStream()
	if err != nil {
		return nil, err
	}
	stream := NewStream(&call{conn, context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })})
	stream.fromGuest = true
	packs := s.packs.Load() && carriesFiles(string(op))
	if err := stream.SendMessage(envelope{Op: string(op), Request: body, Packs: packs, Trace: traceToSend(ctx)}); err != nil {
		_ = stream.Close()
		return nil, err
	}
	stream.packs = packs
	return stream, nil
}

type call struct {
	*yamux.Stream
	release func() bool
}

func (c *call) Close() error {
	c.release()
	// A yamux close only ends writing. Draining frees a guest that is still
	// sending, and lets the stream finish.
	_ = c.SetDeadline(time.Time{})
	go func() { _, _ = io.Copy(io.Discard, c.Stream) }()
	return c.Stream.Close()
}

// Call sends a request and waits for its reply.
func (op Op[Request, Reply]) Call(ctx context.Context, s *Session, request Request) (reply Reply, err error) {
	stream, err := op.Open(ctx, s, request)
	if err != nil {
		return reply, err
	}
	defer func() { go stream.Close() }()
	if err = traceToSend(ctx).receiveReply(stream, &reply); err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return reply, err
}

// Handlers holds the guest's answer to each op.
type Handlers map[string]func(ctx context.Context, request []byte, s *Stream) error

// HandleStream answers op with whatever frames serve sends.
func (op Op[Request, Reply]) HandleStream(h Handlers, serve func(context.Context, Request, *Stream) error) {
	h[string(op)] = func(ctx context.Context, body []byte, s *Stream) error {
		var request Request
		if err := Unmarshal(body, &request); err != nil {
			return err
		}
		return serve(ctx, request, s)
	}
}

// Handle answers op with one reply.
func (op Op[Request, Reply]) Handle(h Handlers, serve func(context.Context, Request) (Reply, error)) {
	op.HandleStream(h, func(ctx context.Context, request Request, s *Stream) error {
		reply, err := serve(ctx, request)
		if TraceOf(ctx).sendSteps(s); err != nil {
			return err
		}
		return s.SendMessage(reply)
	})
}

// Serve answers calls until the session ends, which also ends their context.
func (s *Session) Serve(ctx context.Context, h Handlers) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var calls atomic.Int64
	for {
		conn, err := s.mux.AcceptStream()
		if err != nil {
			return
		}
		if calls.Add(1) > s.guestCalls && s.guestCalls > 0 {
			calls.Add(-1)
			_ = conn.Close()
			continue
		}
		go func() {
			defer calls.Add(-1)
			stream := NewStream(conn)
			if s.guestCalls > 0 {
				stream.fromGuest, stream.limit = true, maxGuestFrame
			}
			defer stream.Close()
			if err := h.answer(ctx, stream); err != nil {
				_ = stream.Fail(err)
			}
		}()
	}
}

func (h Handlers) answer(ctx context.Context, s *Stream) error {
	var e envelope
	if err := s.ReceiveMessage(&e); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	serve, ok := h[e.Op]
	if !ok {
		return Errorf("unsupported", "the running guest is older than the manager and lacks %q", e.Op).
			Hintf("Run `draftbox shutdown` once your runs have ended, and try again.")
	}
	s.packs = e.Packs && !s.fromGuest
	if e.Trace != nil && !s.fromGuest {
		ctx = e.Trace.received(ctx)
	}
	return serve(ctx, e.Request, s)
}
