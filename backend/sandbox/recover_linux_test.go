package sandbox

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// claimingGuest lists what it likes, and hands over its session for calls of its own.
type claimingGuest struct {
	held    []wire.Held
	session chan *wire.Session
}

func (g claimingGuest) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	h := wire.Handlers{}
	wire.ListSandboxes.Handle(h, func(context.Context, wire.Nothing) ([]wire.Held, error) { return g.held, nil })
	go func() {
		if session, err := wire.Accept(theirs, wire.Hello{}); err == nil {
			g.session <- session
			session.Serve(context.WithoutCancel(ctx), h)
		}
	}()
	return ours, nil
}

func TestAGuestSpeaksOnlyForItsOwnMachine(t *testing.T) {
	m := newMocked(t, api.BaseLive)
	mine, err := m.Stop(auth.Owner, box1)
	m.must(err)
	m.Close()
	other := claimingGuest{session: make(chan *wire.Session, 1), held: []wire.Held{
		{ID: mine.ID, Name: "stolen", Running: true}, {ID: mine.Name}, {ID: "sb_a", Name: mine.ID}, {ID: "sb_b", Name: mine.Name},
	}}
	far := machine.New("far", other)
	fleet, err := machine.NewFleet("", machine.New(api.MachineLocal, m.mockGuest), far)
	m.must(err)
	s, err := Open(t.Context(), Parts{Home: m.Home, Store: m.Store, Tokens: m.Tokens, Machine: fleet, Log: slog.New(slog.DiscardHandler)})
	m.must(err)
	defer s.Close()
	m.must(s.reconcile(far))

	for _, name := range []string{mine.ID, mine.Name} {
		if got, err := s.Get(auth.Owner, name); err != nil || got.ID != mine.ID || got.State != api.Stopped || got.Machine != api.MachineLocal {
			t.Errorf("%s leads to %+v, %v", name, got, err)
		}
	}
	if got, err := s.Get(auth.Owner, "sb_a"); err != nil || got.State != api.Unknown || got.Machine != "far" || len(s.boxes()) != 3 {
		t.Errorf("of %d sandboxes, its own is %+v, %v", len(s.boxes()), got, err)
	}
	if _, err := wire.Listening.Call(t.Context(), <-other.session, wire.PortRef{Sandbox: mine.ID, Port: 80}); err == nil {
		t.Error("it told of a port of another machine's sandbox")
	}
}
