package sandbox

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/admission"
	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

func TestCostlyWorkQueuesAndTheRestDoesNot(t *testing.T) {
	m, ctx := newMocked(t, api.BaseFrozen), t.Context()
	queue := &m.admission
	queue.Limits = admission.Limits{Slots: 1, Turn: time.Hour, SlowTurn: time.Hour, Waiting: 1, WaitingEach: 1}
	script := func(connection context.Context) auth.Caller {
		caller := auth.Owner
		caller.Request = &auth.Request{Ctx: ctx, Connection: connection}
		return caller
	}
	owner, command := script(nil), api.CreateRun{Command: []api.Text{"true"}}
	until := func(done func() bool) {
		for !done() {
			runtime.Gosched()
		}
	}
	errOf := func(_ any, err error) error { return err }
	queued := func(caller auth.Caller) <-chan error {
		result := make(chan error, 1)
		go func() { result <- errOf(m.CreateRun(ctx, caller, box1.Name, command)) }()
		until(func() bool { return queue.Queued(admission.Script) == 1 })
		return result
	}
	costly := map[string]func() error{
		"create":   func() error { return errOf(m.Create(ctx, owner, api.CreateSandbox{Name: "made"})) },
		"template": func() error { return errOf(m.Create(ctx, owner, api.CreateSandbox{Template: "box@missing"})) },
		"run":      func() error { return errOf(m.CreateRun(ctx, owner, box1.Name, command)) },
		"diff":     func() error { return errOf(m.Changes(ctx, owner, View{Name: box1.Name}, false)) },
		"compare":  func() error { return errOf(m.Compare(ctx, owner, Comparison{From: "box@start", To: "box"}, false)) },
		"snapshot": func() error { return errOf(m.CreateSnapshot(owner, box1, api.CreateSnapshot{})) },
		"restore":  func() error { return errOf(m.Restore(owner, box1, "missing")) },
		"fork":     func() error { return errOf(m.Fork(ctx, owner, box1, api.Fork{})) },
		"sync":     func() error { return errOf(m.Sync(ctx, owner, box1, api.Sync{})) },
		"upload":   func() error { return m.MakeFile(ctx, owner, box1.Name, "d", api.MakeFile{Kind: api.KindFolder}) },
	}

	full, err := queue.Take(ctx, admission.Script, "another")
	m.must(err)
	connection, hangUp := context.WithCancel(ctx)
	defer hangUp()
	leaver := queued(script(connection))
	for name, do := range costly {
		if err := do(); !api.IsCode(err, api.CodeOverloaded) {
			t.Errorf("%s got %v", name, err)
		}
	}
	if list, _ := m.List(owner); len(list) != 1 {
		t.Errorf("refusals left %d sandboxes", len(list))
	}
	m.must(errOf(m.File(ctx, owner, box1.Name, "f")))
	m.must(errOf(m.CreateRun(ctx, owner, box1.Name, api.CreateRun{Shell: true, TTY: true})))
	m.must(errOf(m.Stop(owner, box1)))
	if _, err := m.Start(owner, box1); !api.IsCode(err, api.CodeOverloaded) {
		t.Errorf("start got %v", err)
	}
	if hangUp(); !api.IsCode(<-leaver, api.CodeWrongState) {
		t.Error("one who left was not refused")
	}

	// It gives up its slot to wait for the sandbox's lock.
	stayer := queued(owner)
	b, err := m.find(owner, auth.Work, box1.Name)
	m.must(err)
	b.mu.Lock()
	full.Release()
	until(func() bool { return queue.Working() == 0 })
	b.mu.Unlock()
	m.must(<-stayer)

	// With one slot, work that took a second would never end.
	for name, do := range costly {
		if err := do(); api.IsCode(err, api.CodeOverloaded) || queue.Working() != 0 {
			t.Errorf("%s got %v, and left %d slots taken", name, err, queue.Working())
		}
	}
}
