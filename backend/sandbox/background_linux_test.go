package sandbox

import (
	"database/sql"
	"slices"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// refusing has the database refuse the audit entries of one type during do.
func (m *mocked) refusing(kind string, do func()) {
	m.Helper()
	database, err := sql.Open("sqlite", "file:"+m.Home.Database()+"?_pragma=busy_timeout(60000)")
	m.must(err)
	defer database.Close()
	_, err = database.Exec(`CREATE TRIGGER refuse BEFORE INSERT ON audit WHEN instr(CAST(new.record AS TEXT), '"` + kind + `"') BEGIN SELECT RAISE(ABORT, 'refused'); END`)
	m.must(err)
	do()
	_, err = database.Exec("DROP TRIGGER refuse")
	m.must(err)
}

func TestWhatAFaultKeptFromTheDatabaseIsMadeUp(t *testing.T) {
	m := newMocked(t, api.BaseFrozen)
	audited := func() bool {
		entries, err := m.Audit(t.Context(), auth.Owner, "", 0, 100)
		m.must(err)
		return slices.ContainsFunc(entries, func(e api.AuditEntry) bool { return e.Type == api.EventRunEnded && *e.ExitCode == 3 })
	}
	m.say(replies{string(wire.WaitRun): message(wire.Ending{ExitCode: 3})})
	m.refusing(api.EventRunEnded, func() {
		result, err := m.CreateRun(t.Context(), auth.Owner, box1.Name, api.CreateRun{Command: []api.Text{"false"}, Wait: true})
		m.must(err)
		if audited() {
			t.Fatal("the database took the entry")
		}
		if run, err := m.Run(t.Context(), auth.Owner, result.ID, false); err != nil || run.State != api.RunEnded {
			t.Errorf("a run whose end is not stored yet: %+v, %v", run, err)
		}
	})
	m.until("the run's end is in the audit log", audited)

	_, err := m.Stop(auth.Owner, box1)
	m.must(err)
	failToStart := func() {
		if _, err := m.Start(auth.Owner, box1); err == nil {
			t.Fatal("it started")
		}
		m.until("the machine is told to stop", func() bool { return m.wasAsked(string(wire.StopSandbox)) })
	}
	m.say(replies{string(wire.StartSandbox): inOrder()})
	failToStart()
	m.say(nil)
	m.refusing(api.EventSandboxStarted, failToStart)
}
