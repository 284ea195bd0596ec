package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func TestPruningSparesWhatIsNeeded(t *testing.T) {
	const total, day = pruneBatch + 10, 24 * time.Hour
	m := newMocked(t, api.BaseLive)
	b, err := m.find(auth.Owner, auth.Look, box1.Name)
	m.must(err)
	b.mu.Lock()
	err = m.save(b, update{edit: func(r *record) {
		r.FirstRun, r.Agent = "run_1", &codingAgent{CodingAgent: api.CodingAgent{Run: "run_2"}}
	}})
	b.mu.Unlock()
	m.must(err)
	// The passes that the manager makes by itself find all of these too young.
	id, now := b.row().ID, time.Now().Add(time.Hour)
	m.must(m.Store.Write(func(tx store.Tx) (err error) {
		for i := range total {
			for prefix, sandbox := range map[string]string{"run_": id, "gone_": "sb_gone"} {
				run, at := fmt.Sprint(prefix, i), now.UnixNano()+int64(i)
				err = cmp.Or(err, tx.InsertRun(tx.Ctx, db.InsertRunParams{ID: run, SandboxID: sandbox, StartedAt: at, Record: []byte(run)}))
				// The first is live.
				if i > 0 {
					err = cmp.Or(err, tx.UpdateRun(tx.Ctx, db.UpdateRunParams{ID: run, EndedAt: at, Record: []byte(run)}))
				}
			}
			err = cmp.Or(err, m.events.Add(tx, auth.Target{}, api.Event{Type: api.EventPortOpened}))
		}
		return err
	}))
	left := func(sandbox string) (ids []string) {
		records, err := m.Store.ListRuns(t.Context(), db.ListRunsParams{SandboxID: sandbox, Limit: total})
		m.must(err)
		for _, record := range slices.Backward(records) {
			ids = append(ids, string(record))
		}
		return ids
	}
	after := func(age time.Duration, own, removed int) {
		t.Helper()
		m.must(m.prune(now.Add(age)))
		if len(left(id)) != own || len(left("sb_gone")) != removed {
			t.Fatalf("after %v, %d runs are left, and %d of a removed sandbox", age, len(left(id)), len(left("sb_gone")))
		}
	}
	after(day-time.Minute, total, total)
	after(29*day, total, 1)
	// As if the runs were old already at an upgrade.
	m.must(m.Store.PutSetting(t.Context(), db.PutSettingParams{Name: beganSetting, Value: now.Add(60 * day).Format(time.RFC3339Nano)}))
	after(89*day, total, 1)

	_, err = m.SetRetention(auth.Owner, api.SetRetention{Runs: new(3), Events: new(2)})
	m.must(err)
	after(readersGrace/2, total, 1)
	if events, err := m.Store.ListEvents(t.Context(), db.ListEventsParams{Limit: total}); err != nil || len(events) != 2 {
		t.Errorf("%d events are left: %v", len(events), err)
	}
	m.say(replies{string(wire.DropRuns): func(*wire.Stream) error { return wire.Errorf("unsupported", "an older guest") }})
	after(time.Hour, total, 1)
	m.say(nil)
	after(time.Hour, 6, 1)
	after(31*day, 4, 1)
	if got, want := left(id), []string{"run_0", "run_1", "run_2", fmt.Sprint("run_", total-1)}; !slices.Equal(got, want) {
		t.Errorf("left %q, want %q", got, want)
	}
	if verdict, err := m.VerifyAudit(t.Context(), auth.Owner); err != nil || verdict.Entries < total {
		t.Errorf("the audit log is %+v: %v", verdict, err)
	}

	m.must(m.Store.PutSetting(t.Context(), db.PutSettingParams{Name: retentionSetting, Value: `{"v":2,"runs":1}`}))
	if err := m.prune(now.Add(day)); !api.IsCode(err, "newer_data") {
		t.Errorf("with a newer setting: %v", err)
	}
}
