package approval

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// office is a desk on a real database, with the sandboxes one and two.
type office struct {
	*Desk
	t    *testing.T
	gone sync.Map
	// events is guarded by the desk's lock.
	events []api.Event
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newOffice(t *testing.T) *office {
	t.Parallel()
	database, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	must(t, err)
	for _, id := range []string{"one", "two"} {
		must(t, database.InsertSandbox(t.Context(), db.InsertSandboxParams{ID: id, Name: id, Config: []byte("{}")}))
	}
	o := &office{t: t}
	o.Desk, err = Open(t.Context(), Parts{
		Store: database, Patience: time.Hour,
		Tell: func(_ store.Tx, _ auth.Target, e api.Event) error {
			o.events = append(o.events, e)
			return nil
		},
		Exists: func(id string) bool {
			_, gone := o.gone.Load(id)
			return !gone
		},
		Covers: func(wide, narrow string) bool { return wide == "*" && narrow != "" },
		Warn: func(doing string, err error) {
			if err != nil {
				t.Errorf("%s: %v", doing, err)
			}
		},
	})
	must(t, err)
	t.Cleanup(func() {
		o.Close()
		_ = database.Close()
	})
	return o
}

// crash opens another desk on the same database, and leaves the first as it is.
func (o *office) crash() {
	var err error
	o.Desk, err = Open(o.t.Context(), o.Parts)
	must(o.t, err)
}

func (o *office) remove(sandbox string) {
	must(o.t, o.Store.DeleteSandbox(o.t.Context(), sandbox))
	o.Forget(sandbox)
	o.gone.Store(sandbox, true)
}

func question(kind, sandbox, run, action string) Question {
	return Question{CreatedBy: "agent", Approval: api.Approval{
		Kind: kind, SandboxID: sandbox, Sandbox: sandbox, Project: "/p", Run: run, Action: api.Text(action), Grants: []string{action},
	}}
}

func host(sandbox, run, action string) Question {
	return question(api.KindConnection, sandbox, run, action)
}

func apply(sandbox, review string) Question {
	q := question(api.KindApply, sandbox, "", "apply")
	q.Grants, q.Review = nil, review
	return q
}

// held returns once the question waits. The channel gets its verdict.
func (o *office) held(ctx context.Context, q Question) <-chan *Refusal {
	o.t.Helper()
	waits, verdict, desk := make(chan struct{}), make(chan *Refusal, 1), o.Desk
	go func() { verdict <- desk.Ask(ctx, q, func() { close(waits) }) }()
	select {
	case <-waits:
	case refusal := <-verdict:
		o.t.Fatalf("%s was not held: %+v", q.Action, refusal)
	}
	return verdict
}

// now asks what must not be held.
func (o *office) now(q Question) *Refusal {
	ctx, cancel := context.WithCancel(o.t.Context())
	defer cancel()
	return o.Ask(ctx, q, func() {
		o.t.Errorf("%s was held", q.Action)
		cancel()
	})
}

// is checks a verdict. With "" the action must go on.
func (o *office) is(refusal *Refusal, why string) {
	o.t.Helper()
	if (refusal == nil) != (why == "") || refusal != nil && !strings.Contains(refusal.Why, why) {
		o.t.Fatalf("want %q, got %+v", why, refusal)
	}
}

func (o *office) only(state string) Question {
	o.t.Helper()
	list := o.List(state)
	if len(list) != 1 {
		o.t.Fatalf("want one that is %s, got %+v", state, list)
	}
	return list[0]
}

func (o *office) answer(id, decision, scope, reason string) {
	o.t.Helper()
	_, err := o.Answer(id, api.Answer{Decision: decision, Scope: scope, Reason: reason}, "owner", nil)
	must(o.t, err)
}

func (o *office) told() (types []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, e := range o.events {
		types = append(types, strings.TrimSpace(e.Type+" "+e.By))
	}
	return types
}
