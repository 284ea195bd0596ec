package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func auditEntries(w *harness.World, args ...string) (entries []api.AuditEntry) {
	w.CLI(append([]string{"audit", "--json"}, args...)...).JSON(&entries)
	return entries
}

// auditHas finds each entry in turn, by its type and a part of its line.
func auditHas(t *testing.T, entries []api.AuditEntry, wanted ...string) {
	t.Helper()
	rest := entries
	for _, want := range wanted {
		kind, part, _ := strings.Cut(want, " ")
		i := slices.IndexFunc(rest, func(e api.AuditEntry) bool { return e.Type == kind && strings.Contains(e.Who()+": "+e.What(), part) })
		if i < 0 {
			for _, e := range entries {
				t.Log(e.Line())
			}
			t.Fatalf("no %q in its place", want)
		}
		rest = rest[i+1:]
	}
}

func TestAuditTellsWhoDidWhat(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n", "draftbox.yaml": ""})
		secret, key := w.Token("agent", "--name", "bot"), "ghp_"+strings.Repeat("aB3", 12)
		agent, nobody := w.HTTP(secret), w.HTTP("")
		id := apiWant(t, agent.Do("GET", "/v1/info", nil), 200)["token_id"].(string)
		bot := "agent bot (" + id + ")"
		apiCreate(t, agent, "work", w.Project)
		apiWant(t, agent.Do("POST", "/v1/sandboxes/work/runs", apiObject{
			"command": []string{"sh", "-c", "echo two >a.txt; exit 3", key, secret, "\x1b[2J\n"}, "wait": true,
		}), 200)
		w.MustDraftbox("apply", "work")
		w.MustDraftbox("undo", "work")
		w.MustDraftbox("rm", "-f", "work")
		w.MustDraftbox("run", "--name", "once", "--apply", "--", "touch", "new")
		w.MustDraftbox("trust")
		w.MustDraftbox("token", "rm", id)
		apiProblem(t, agent.Do("GET", "/v1/info", nil), 401, api.CodeUnauthorized)
		apiWant(t, nobody.Do("POST", redeemPath, apiObject{"code": signInCode(t, w.HTTP(w.Token("owner")))}), 201)
		for range 25 {
			apiProblem(t, nobody.Do("POST", redeemPath, apiObject{"code": "wrong"}), 401, api.CodeUnauthorized)
		}
		w.MustDraftbox("shutdown")

		work := auditEntries(w, "work")
		auditHas(t, work, "sandbox.created "+bot, "run.started "+bot, `run.ended [masked] [masked] "\x1b[2J\n"  exit 3`,
			"draft.applied owner: 1 in all  a.txt", "draft.undone owner", "sandbox.removed owner")
		if slices.ContainsFunc(work, func(e api.AuditEntry) bool { return e.Sandbox != "work" }) {
			t.Errorf("not only those of work: %+v", work)
		}
		auditHas(t, auditEntries(w), "token.created owner: "+id, "draft.applied owner: 1 in all  new", "project.trusted owner", "token.revoked "+id,
			"token.refused stranger: GET /v1/info", "signin.created owner (tok_", "signin.redeemed owner browser", "signin.refused stranger", "audit.skipped signin.refused")
		export := w.MustDraftbox("audit", "export")
		for _, text := range []string{export, w.MustDraftbox("audit"), w.MustDraftbox("audit", "export", "--format", "report")} {
			if !strings.Contains(text, "exit 3") || strings.Contains(text, key) || strings.Contains(text, secret) || strings.Contains(text, "\x1b") {
				t.Errorf("%q", text)
			}
		}
		runsWant(t, w.Draftbox("audit", "verify", w.Write("../export", export)), 0, w.MustDraftbox("audit", "verify"), "")
		runsWant(t, w.CLI("audit", "verify", "-").Stdin(strings.Replace(export, "agent", "owner", 1)).Run(), 1, "", "entry 1 was edited")
		runsWant(t, w.Draftbox("audit", "verify", "a.txt"), 1, "", "not an export")
		runsWant(t, w.Draftbox("audit", "verfy"), 1, "", "`draftbox audit verify`")
		runsWant(t, w.Draftbox("audit", "export", "--format", "csv"), 1, "", "jsonl or report")
	})
}

func TestAuditTellsOfDecisionsAndConnections(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent := w.HTTP(w.Token("agent", "--name", "bot"))
	apiCreate(t, agent, "work", w.Project)
	// Nobody watches, so it is refused, and the name is never resolved.
	apiWant(t, agent.Do("POST", "/v1/sandboxes/work/runs", apiObject{"command": []string{"bash", "-c", "cat </dev/tcp/nowhere.test/80"}, "wait": true}), 200)
	apiWant(t, owner.Do("POST", "/v1/grants", apiObject{"grant": "cmd:git push", "scope": "sandbox", "sandbox": "work"}), 201)
	w.MustDraftbox("shutdown")
	entries := auditEntries(w, "work")
	auditHas(t, entries, "approval.missed agent bot", "action.blocked sandbox: ", "grant.created owner (tok_")
	auditHas(t, entries, "net.connection sandbox: nowhere.test:80 refused")
	w.MustDraftbox("audit", "verify")
}

func TestAuditOutlastsAnUpgradeAndCrashesButNotTampering(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	database, err := sql.Open("sqlite", w.Write(w.Paths().Database(), ""))
	if err != nil {
		t.Fatal(err)
	}
	migrations, err := goose.NewProvider(goose.DialectSQLite3, database, os.DirFS("../backend/store/migrations"))
	if err == nil {
		_, err = migrations.UpTo(w.Context(), 3)
	}
	_, oldErr := database.Exec(`INSERT INTO events (project, sandbox_by, record) VALUES ('/p', 'owner', '{"type":"sandbox.removed"}')`)
	if err := errors.Join(err, oldErr, database.Close()); err != nil {
		t.Fatal(err)
	}
	runsWant(t, w.Draftbox("audit", "verify"), 0, "ok: the log is empty\n", "")

	// crash returns the number of the last entry.
	crash := func() int64 {
		w.MustDraftbox("run", "--", "true")
		last := auditEntries(w, "-n", "1")[0].Seq
		w.Kill(w.ManagerPID())
		return last
	}
	crash()
	w.MustDraftbox("audit", "verify")
	last := crash()
	for _, step := range [][2]string{
		{fmt.Sprint("DELETE FROM audit WHERE seq = ", last), fmt.Sprintf("entry %d is missing", last)},
		{"UPDATE audit SET record = replace(record, 'true', 'fake') WHERE seq = 2", "written\n  entry 2 was edited"},
		{"DELETE FROM audit", "written\n  entries 1 to "},
	} {
		crashEdit(t, w, step[0])
		for range 2 {
			runsWant(t, w.Draftbox("audit", "verify"), 1, "", step[1])
			crash()
		}
	}
	w.Remove(w.Paths().AuditAnchor())
	runsWant(t, w.Draftbox("audit", "verify"), 1, "", "the anchor was missing")
}
