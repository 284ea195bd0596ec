//go:build unix

package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func (w *world) fails(line string, code int) (stderr string) {
	w.t.Helper()
	return w.command(strings.Fields(line)...).start().exits(code).stderr.String()
}

func TestAMissingNameIsAnsweredWithTheProjectsSandboxes(t *testing.T) {
	contains(t, newWorld(t).fails("shell", 125), "needs the name", "hint: `draftbox ls` lists them")
	for want, list := range map[string][]api.Sandbox{"There is none yet": {}, "This project has none": {{Name: "other"}}} {
		w := newWorld(t).serve()
		w.answer("GET /v1/sandboxes", list)
		contains(t, w.fails("diff", 1), want, "`draftbox create`")
	}
	w := newWorld(t).serve()
	list := []api.Sandbox{{Name: "other", CreatedAt: time.Now()}}
	for i, name := range []string{"a", "b", "c", "d"} {
		list = append(list, api.Sandbox{Name: name, Project: api.Text(w.project), CreatedAt: time.Unix(int64(i), 0)})
	}
	w.answer("GET /v1/sandboxes", list)
	contains(t, w.fails("apply", 1), ": `draftbox apply d`, `draftbox apply c`, `draftbox apply b`.\n")
	contains(t, w.fails("exec", 125), "`draftbox exec d -- CMD...`")
	contains(t, w.fails("snap restore", 1), "`draftbox snap restore d SNAP`")
	contains(t, w.fails("port", 1), "`draftbox port d`")
	equal(t, "other requests", strings.Trim(strings.ReplaceAll(w.asked(), "GET /v1/sandboxes", ""), ", "), "")
}

func TestAMisspeltSandboxIsAnsweredWithTheNearest(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/sandboxes", []api.Sandbox{{Name: "other"}, {Name: "shop-lkzr"}})
	w.answer("/v1/sandboxes/shop-lkz/", api.Errorf(api.CodeNotFound, "there is no sandbox %q", "shop-lkz"))
	for _, verb := range []string{"diff", "stop"} {
		contains(t, w.fails(verb+" shop-lkz", 1), "hint: Did you mean `shop-lkzr`?")
	}
}

func TestALineForAShellIsAnsweredWithOne(t *testing.T) {
	for command, want := range map[api.Text]string{"echo 'hi' && ls": `-- sh -c 'echo '\''hi'\'' && ls'`, "cargo": "hint: Mount it."} {
		var out strings.Builder
		reportEnd(&out, api.Run{Command: []api.Text{command}, Notes: []api.Warning{{Code: "command_not_found", Hint: "Mount it."}}})
		contains(t, out.String(), want)
	}
}

func TestCreateTakesANameAndShortFlags(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/sandboxes", api.Sandbox{Name: "work"})
	w.command(strings.Fields("create work -e A=1 -w /tmp")...).start().exits(0)
	r := sent[api.CreateSandbox](w, "/v1/sandboxes")
	equal(t, "request", fmt.Sprintln(r.Name, r.Env, r.Workdir), "work [A=1] /tmp\n")
}

func TestLogsOfASandboxAreItsNewestRuns(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("GET /v1/sandboxes/box/runs", []api.Run{{ID: "run_1"}, {ID: "run_0"}})
	w.answer("GET /v1/sandboxes/idle/runs", []api.Run{})
	w.answer("GET /v1/runs/run_1/output", api.Output{Stdout: "newest"})
	contains(t, w.command("logs", "box", "--json").start().exits(0).stdout.String(), "newest")
	contains(t, w.fails("logs idle", 1), "has no runs")
}

func TestAGrantIsNeverTakenForAHost(t *testing.T) {
	for _, grant := range []string{
		"net:egress:example.com:443", "net:egress:*.example.com:*", "net:host:5432", "cmd:curl https://example.com", "cmd:./a.sh",
		"cmd:a@example.com", "tool:web.fetch", "profile:tok_1:dev",
	} {
		equal(t, grant, grantForHost(grant), "")
	}
}

func TestASyncTellsOnlyOfWhatItStopped(t *testing.T) {
	for answer, stopped := range map[any]bool{api.Errorf(api.CodeConflict, "nothing was synced"): false, &api.SyncResult{}: false, &api.SyncResult{Moved: true}: true} {
		w := newWorld(t).serve()
		w.answer("GET /v1/sandboxes/box", api.Sandbox{})
		w.answer("GET /v1/sandboxes/box/runs", []api.Run{{ID: "run_1", State: api.RunRunning}})
		w.answer("POST /v1/sandboxes/box/sync", answer)
		p := w.command("sync", "box")
		_ = p.Run()
		contains(t, w.asked(), "/sync")
		equal(t, p.stderr.String(), strings.Contains(p.stderr.String(), "stop"), stopped)
	}
}

func TestDoctorGivesAHintOnce(t *testing.T) {
	var out strings.Builder
	must(t, writeChecks(&out, []api.Check{{Name: "a", Hint: "same"}, {Name: "b", Hint: "same"}, {Name: "c", Hint: "own"}}))
	equal(t, "words", strings.Join(strings.Fields(out.String()), " "), "a b hint: same c hint: own")
}

func TestDoctorTellsOnlyAPersonWhatIsNext(t *testing.T) {
	w := newWorld(t).serve()
	w.answer("POST /v1/doctor", []api.Check{{Name: "sandbox", Status: api.CheckOK}})
	equal(t, "stderr of a pipe", w.command("doctor").start().exits(0).stderr.String(), "")
	p := w.command("doctor")
	screen, _ := atTerminal(t, p)
	p.Stdout = nil
	p.start().exits(0)
	_, _ = p.Stderr.(*os.File).WriteString("end\n")
	line, err := bufio.NewReader(screen).ReadString('\n')
	must(t, err)
	contains(t, line, "next, in a project: `draftbox agent claude`")
}

func TestAuditQuotesCommandsForAShell(t *testing.T) {
	entry := api.AuditEntry{Run: "run_1", Command: []api.Text{"sh", "-c", `echo "$A"`}, Detail: "more"}
	equal(t, "line", describeEntry(entry), `run_1  sh -c 'echo "$A"'  more`)
}

func TestUndoSaysWhereTheChangesAre(t *testing.T) {
	var out strings.Builder
	reportUndo(&out, "box", api.UndoResult{Undone: make([]api.Change, 2)})
	equal(t, "line", out.String(), "draftbox: took 2 changes out of the project, and back into the draft\n")
}

func TestAnAppWithoutItsLibraryNamesThePackage(t *testing.T) {
	var out strings.Builder
	printError(&out, appFailure("draftbox-app: error while loading shared libraries: libwebkit2gtk-4.1.so.0", errors.New("exit status 127")))
	contains(t, out.String(), "apt install libwebkit2gtk-4.1-0")
}
