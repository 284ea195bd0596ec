package sandbox

import (
	"context"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestARunEndsWithAnOwnerWhoLeftDuringItsStart(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	connection, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	start := func() (api.RunResult, bool, error) {
		caller := auth.Owner
		caller.Request = &auth.Request{Ctx: t.Context(), Connection: connection}
		run, err := m.CreateRun(t.Context(), caller, box1.Name, api.CreateRun{Command: []api.Text{"true"}, Attach: true})
		return run, caller.Request.Acted.Load(), err
	}
	killed := make(chan struct{})
	m.say(replies{
		string(wire.StartRun): inOrder(func(*wire.Stream) error { hangUp(); return nil }, message(nil)),
		string(wire.KillRun):  inOrder(func(*wire.Stream) error { close(killed); return nil }, message(nil)),
		string(wire.WaitRun):  inOrder(func(*wire.Stream) error { <-killed; return nil }, message(wire.Ending{Reason: wire.Signaled})),
	})
	started, acted, err := start()
	m.must(err)
	if run, err := m.Run(t.Context(), auth.Owner, started.ID, true); err != nil || run.Reason != wire.Signaled || !acted {
		t.Errorf("got %+v, %v, and acted is %v", run, err, acted)
	}

	m.say(nil)
	if _, acted, err := start(); !api.IsCode(err, api.CodeWrongState) || acted || m.wasAsked(string(wire.StartRun)) {
		t.Errorf("for an owner who had left before, got %v, and acted is %v", err, acted)
	}
}
