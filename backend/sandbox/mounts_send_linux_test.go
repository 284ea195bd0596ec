package sandbox

import (
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// olderGuest knows nothing of mounts that are sent.
type olderGuest struct {
	t *testing.T
}

func (g olderGuest) Dial(ctx context.Context) (io.ReadWriteCloser, error) {
	ours, theirs := net.Pipe()
	h := wire.Handlers{}
	wire.ListSandboxes.Handle(h, func(context.Context, wire.Nothing) ([]wire.Held, error) { return nil, nil })
	wire.RemoveSandbox.Handle(h, func(context.Context, string) (wire.Nothing, error) { return wire.Nothing{}, nil })
	wire.StartSandbox.Handle(h, func(_ context.Context, spec wire.Spec) ([]wire.Error, error) {
		g.t.Errorf("it was asked to start, with the mounts %v", spec.Mounts)
		return nil, nil
	})
	go func() {
		if session, err := wire.Accept(theirs, wire.Hello{CPUs: 1, Memory: 1 << 30, Gates: true}); err == nil {
			session.Serve(context.WithoutCancel(ctx), h)
		}
	}()
	return ours, nil
}

func TestAnOlderGuestIsGivenNoMount(t *testing.T) {
	m := newMocked(t, api.BaseLive)
	m.Close()
	fleet, err := machine.NewFleet("", machine.New(api.MachineLocal, m.mockGuest), machine.New("far", olderGuest{t: t}))
	m.must(err)
	s, err := Open(t.Context(), Parts{Home: m.Home, Store: m.Store, Tokens: m.Tokens, Machine: fleet, Log: slog.New(slog.DiscardHandler)})
	m.must(err)
	defer s.Close()
	_, err = s.Create(t.Context(), auth.Owner, api.CreateSandbox{Machine: "far", Mounts: []api.Text{api.Text(t.TempDir() + ":/data:rw")}})
	if !api.IsCode(err, api.CodeUnsupported) || !strings.Contains(err.Error(), "too old to be sent mounts") {
		t.Errorf("got %v", err)
	}
}
