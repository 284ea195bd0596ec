package e2e

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestCrashOfTheManager(t *testing.T) {
	t.Parallel()
	sub := runsIn(t, harness.New(t, harness.User))
	sub("runs go on, end and time out without it", func(t *testing.T, w *harness.World) {
		ends := runsDetach(w, "echo before; { sleep 620; } 2>/dev/null; echo after; echo draft >f; exit 5")
		stays := runsDetach(w, "exec sleep 621")
		gate, stayer, manager := runsAwait(w, "sleep 620"), runsAwait(w, "sleep 621"), w.ManagerPID()
		late := runsDetach(w, "exec sleep 622", "--timeout", "1s")
		w.Kill(manager)
		w.Kill(gate)
		w.Eventually("two runs end with no manager", func() bool {
			ended, _ := filepath.Glob(filepath.Join(w.Paths().Guest(), "sandboxes/*/runs/*.end"))
			return len(ended) == 2
		})
		runsWant(t, w.Draftbox("attach", ends), 5, "before\nafter\n", "")
		runsWant(t, w.Draftbox("attach", late), 124, "", "timeout")
		runsWant(t, w.Draftbox("diff", "box", "--name-status"), 0, "A\tf\n", "")
		if !harness.Alive(stayer) {
			t.Error("a run died with the manager")
		}
		w.MustDraftbox("kill", stays)
		runsWant(t, w.Draftbox("attach", stays), 143, "", "the run was killed")
	})
	sub("a stream carries each byte once", func(t *testing.T, w *harness.World) {
		data := runsNoise(32 << 20)
		p := w.CLI("run", "--name", "stream", "--", "sh", "-c", "cat; touch g; exit 6").Start()
		const pieces = 4
		for piece := range slices.Chunk([]byte(data), len(data)/pieces) {
			// Send returns with the last megabyte still under way.
			p.Send(string(piece))
			w.Endpoint()
			w.Kill(w.ManagerPID())
		}
		p.CloseInput()
		runsWant(t, p.Wait(), 6, data, "kept sandbox stream with 1 change")
	})
	sub("a terminal goes on", func(t *testing.T, w *harness.World) {
		p := runsSh(w, "echo ready; read x; echo got $x; until [ \"$(stty size)\" = '30 90' ]; do :; done").StartPTY()
		p.Expect("ready")
		w.Kill(w.ManagerPID())
		p.Resize(30, 90)
		p.Send("it\r")
		p.Expect("got it")
		terminalWantRestored(t, p, 0)
	})
	sub("an orderly exit is no hang-up", func(t *testing.T, w *harness.World) {
		p := runsSh(w, "echo ready; cat").Start()
		p.Expect("ready")
		manager := w.ManagerPID()
		if err := syscall.Kill(manager, syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		runsAwaitEnd(w, manager)
		p.Send("still here")
		p.CloseInput()
		runsWant(t, p.Wait(), 0, "ready\nstill here", "")
	})
}

func TestCrashOfTheGuest(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.MustDraftbox("create", "--name", "box")
		id := runsDetach(w, "echo draft >f; echo partial; (setsid sleep 623 &); exec sleep 624")
		runsAwait(w, "sleep 624")
		w.CLI("logs", "-f", id).Start().Expect("partial")
		p := w.CLI("run", "--name", "once", "--", "sh", "-c", "touch g; echo ready; exec sleep 625").Start()
		p.Expect("ready")
		groups := w.Cgroups()
		w.Kill(w.GuestPID())

		got := p.Wait()
		runsWant(t, got, 137, "ready\n", "the run was lost")
		runsWant(t, got, 137, "ready\n", "kept sandbox once with 1 change")
		runsWant(t, w.Draftbox("attach", id), 137, "partial\n", "the run was lost")
		w.Eventually("both are stopped, and only the manager and a new guest are left", func() bool {
			return runsStates(w)["box"] == api.Stopped && len(w.Processes()) == 2
		})
		if left := slices.DeleteFunc(groups, func(dir string) bool { return !w.Exists(dir) }); len(left) > 0 {
			t.Errorf("cgroups are left: %q", left)
		}
		runsWant(t, runsSh(w, "cat f").Run(), 0, "draft\n", "")
	})
}

// crashEdit changes the database of a world whose manager is not running.
func crashEdit(t *testing.T, w *harness.World, statement string) {
	t.Helper()
	database, err := sql.Open("sqlite", w.Paths().Database())
	if err != nil {
		t.Fatal(err)
	}
	_, err = database.Exec(statement)
	if err := errors.Join(err, database.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestCrashLeftovers(t *testing.T) {
	t.Parallel()
	sub := runsIn(t, harness.New(t, harness.User))
	folders := func(w *harness.World, kind string) int {
		entries, _ := os.ReadDir(filepath.Join(w.Paths().Guest(), kind))
		return len(entries)
	}
	sub("what is half done or overdue is cleared", func(t *testing.T, w *harness.World) {
		runsSh(w, "echo draft >f").Must()
		for _, name := range []string{"creating", "removing", "overdue"} {
			w.MustDraftbox("create", "--name", name)
		}
		w.Kill(w.ManagerPID())
		crashEdit(t, w, `UPDATE sandboxes SET state = name WHERE name LIKE '%ing'; UPDATE sandboxes SET expires_at = 1 WHERE name = 'overdue'`)
		lifecycleWant(t, w, map[string]api.State{"box": api.Running})
		w.MustDraftbox("shutdown")
		w.Write(filepath.Join(w.Paths().Guest(), "trash/sb_old/upper/f"), "")
		lifecycleWant(t, w, map[string]api.State{"box": api.Stopped})
		w.Eventually("their folders are gone", func() bool { return folders(w, "sandboxes") == 1 && folders(w, "trash") == 0 })
	})
	sub("a newer guest format is refused", func(t *testing.T, w *harness.World) {
		w.MustDraftbox("shutdown")
		path := filepath.Join(w.Paths().Guest(), "format.json")
		old, newer := w.Read(path), `{"version":99}`
		w.Write(path, newer)
		runsWant(t, runsSh(w, "true").Run(), 125, "", "format 99")
		runsWant(t, w.Draftbox("run", "--", "true"), 125, "", "format 99")
		runsWant(t, w.Draftbox("rm", "-f", "box"), 1, "", "format 99")
		if w.Read(path) != newer || folders(w, "sandboxes") != 1 {
			t.Error("the newer data was touched")
		}
		lifecycleWant(t, w, map[string]api.State{"box": api.Stopped})
		w.Write(path, old)
		runsWant(t, runsSh(w, "cat f").Run(), 0, "draft\n", "")
	})
	sub("a newer database is refused", func(t *testing.T, w *harness.World) {
		w.MustDraftbox("shutdown")
		crashEdit(t, w, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99, 1)`)
		before := w.Read(w.Paths().Database())
		runsWant(t, w.Draftbox("ls"), 1, "", "format 99")
		if w.Read(w.Paths().Database()) != before {
			t.Error("the newer database was touched")
		}
	})
	sub("a draft that the database lost is kept", func(t *testing.T, w *harness.World) {
		w.Remove(w.Paths().Database())
		for range 2 {
			lifecycleWant(t, w, map[string]api.State{"box": api.Unknown})
			runsWant(t, w.Draftbox("rm", "box"), 1, "", "does not know")
			w.MustDraftbox("shutdown")
		}
		files, _ := filepath.Glob(filepath.Join(w.Paths().Guest(), "sandboxes/*/*/f"))
		if len(files) != 1 || !strings.Contains(w.Read(files[0]), "draft") {
			t.Errorf("the draft's file is not there: %q", files)
		}
		w.MustDraftbox("rm", "-f", "box")
		lifecycleWant(t, w, nil)
	})
}
