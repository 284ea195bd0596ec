package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
	"github.com/draftbox-dev/draftbox/guest/logfile"
)

// observeParent is the caller's span in each trace, and observeWord a secret of no known shape.
const observeParent, observeWord = "00f067aa0ba902b7", "plain-made-up-word"

func observeTrace(digit string) (id, traceparent string) {
	id = strings.Repeat(digit, 32)
	return id, "00-" + id + "-" + observeParent + "-01"
}

func TestObserve(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n"})
	collector := newObserveCollector(t, w)
	owner := w.HTTP(w.Token("owner"))
	for _, part := range []struct {
		name  string
		check func(*testing.T, *harness.World, *harness.Caller, *observeCollector)
	}{{"metrics", observeMetrics}, {"traces", observeTraces}, {"retention", observeRetention}, {"logs", observeLogs}} {
		if !t.Run(part.name, func(t *testing.T) {
			w := w.For(t)
			part.check(t, w, w.HTTP(owner.Token), collector)
		}) {
			return
		}
	}
}

func observeMetrics(t *testing.T, w *harness.World, owner *harness.Caller, collector *observeCollector) {
	viewer := w.HTTP(w.Token("viewer"))
	w.Write(filepath.Join(w.Paths().Profiles(), "own.yaml"), "extends: standard\nmem: 64m\nnet: listed\nsetup: ['true']\ncommands: {deny: [tac]}\n")
	for _, name := range []string{"work", "second"} {
		w.MustDraftbox("create", "--name", name, "--profile", "own", "--add-host", "blocked.test:127.0.0.1")
	}
	apiRun(t, owner, "work", "head -c 1m /dev/zero > written")
	observeExamples(t, observeScrape(t, viewer))
	apiProblem(t, w.HTTP(w.Token("viewer", "--project", w.Project)).Do("GET", "/metrics", nil), 403, api.CodeForbidden)

	for _, script := range []string{"head -c 200m /dev/zero | tail", "unshare --user true", "bash -c 'cat </dev/tcp/blocked.test/" + collector.port + "'", "tac a.txt"} {
		apiRun(t, owner, "work", script)
	}
	apiWant(t, owner.Do("POST", "/v1/approvals/"+approvalAsk(t, owner, apiObject{"kind": "apply"}).ID, apiObject{"decision": "deny"}), 200)
	apiRun(t, owner, "work", "echo more >> written")
	approvalAsk(t, owner, apiObject{"kind": "apply"})
	w.MustDraftbox("update", "second", "--serial")
	apiRun(t, owner, "second", "true")
	w.MustDraftbox("stop", "second")
	w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")

	apiProblem(t, w.HTTP("made-up").Do("GET", "/metrics", nil), 401, api.CodeUnauthorized)
	apiProblem(t, w.HTTP("").Do("POST", redeemPath, apiObject{"code": "made-up"}), 401, api.CodeUnauthorized)
	slow := w.HTTP(w.Token("viewer", "--rate", "1"))
	w.Eventually("the rate is reached", func() bool { return slow.Do("GET", "/v1/info", nil).Status == 429 })
	// An agent cannot pull, so no registry is asked.
	apiProblem(t, w.HTTP(w.Token("agent")).Do("POST", "/v1/sandboxes", apiObject{"image": "127.0.0.1:" + collector.port + "/absent"}), 404, api.CodeNotFound)
	w.Shell("tar -cf ../tiny.tar a.txt").Must()
	w.MustDraftbox("image", "import", "../tiny.tar", "tiny")
	w.MustDraftbox("create", "--name", "imaged", "--image", "tiny", "--no-project")

	var series map[string]float64
	w.Eventually("a spare is used", func() bool {
		w.MustDraftbox("run", "--rm", "--", "true")
		series = observeScrape(t, viewer)
		return series[`draftbox_cache_lookups_total{cache="spare",result="hit"}`] > 0
	})
	for name, want := range map[string]float64{
		`sandbox_create_seconds_count{profile="own"}`: 2, `oom_runs_total{profile="own"}`: 1, `runs_total{profile="own",reason="oom"}`: 1,
		`denied_syscalls_total{profile="own",syscall="unshare"}`: 1, `blocked_connections_total{profile="own"}`: 1, `blocked_commands_total{profile="own"}`: 1,
		`approvals_total{event="asked"}`: 2, `approvals_total{event="denied"}`: 1, `approvals_waiting`: 1,
		`failed_signins_total{with="token"}`: 1, `failed_signins_total{with="link"}`: 1, `rate_limited_total`: 1, `requests_total{status="5xx"}`: 0,
		`cache_lookups_total{cache="setup",result="miss"}`: 1, `cache_lookups_total{cache="setup",result="hit"}`: 1,
		`cache_lookups_total{cache="image",result="miss"}`: 1, `cache_lookups_total{cache="image",result="hit"}`: 1,
		`cache_lookups_total{cache="layer",result="miss"}`: 1, `queue_wait_seconds_count{queue="serial"}`: 1,
		`sandboxes{state="running"}`: 2, `sandboxes{state="stopped"}`: 1, `live_runs`: 1,
	} {
		if got, ok := series["draftbox_"+name]; !ok || got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	for name, least := range map[string]float64{
		`sandbox_start_seconds_count{profile="own"}`: 2, `run_seconds_count{profile="own"}`: 6, `queue_wait_seconds_count{queue="script"}`: 6,
		`cache_lookups_total{cache="layer",result="hit"}`: 1, `cache_lookups_total{cache="spare",result="miss"}`: 1, `requests_total{status="4xx"}`: 5,
		`disk_bytes{kind="writes"}`: 1 << 20, `disk_bytes{kind="bases"}`: 1, `disk_bytes{kind="images"}`: 1, `disk_bytes{kind="database"}`: 1, `disk_free_bytes`: 1,
	} {
		if got := series["draftbox_"+name]; got < least {
			t.Errorf("%s is %v, want %v or more", name, got, least)
		}
	}
}

func observeTraces(t *testing.T, w *harness.World, owner *harness.Caller, collector *observeCollector) {
	const create, run = observeParent + " > POST /v1/sandboxes > ", observeParent + ` > POST /v1/sandboxes/\{name\}/runs > `
	unsampled, traceparent := observeTrace("1")
	if got := owner.Do("GET", "/v1/info", nil, "Traceparent: "+strings.TrimSuffix(traceparent, "1")+"0").Header.Get(api.TraceHeader); got != unsampled {
		t.Errorf("the trace id is %q", got)
	}
	id, traceparent := observeTrace("a")
	w.CLI("run", "--name", "traced", "--env", "WORD="+observeWord, "--", "/bin/echo", observeWord).Env("TRACEPARENT=" + traceparent).Must()
	collector.await(t, id,
		create+"queue admission:", create+"create:.*sandbox.name=traced", create+"create > start > call sandbox.start > guest build:",
		run+"run:.*executable.name=echo.*reason=exited", run+"run > call run.start > guest spawn:", run+"run > call run.wait:",
		"/stream > call run.attach:", "/stream > call sandbox.remove > guest serve:")
	if !slices.ContainsFunc(auditEntries(w, "traced"), func(e api.AuditEntry) bool { return e.Type == api.EventRunEnded && e.TraceID == id }) {
		t.Error("the audit log lacks the trace id")
	}

	refused := owner.Do("POST", "/v1/sandboxes/work/runs?"+observeWord, apiObject{"command": []string{"true"}}, "Traceparent: not one")
	collector.await(t, refused.Header.Get(api.TraceHeader), "^ > POST .*error.type=invalid_request")
	refused = owner.Do("POST", "/v1/sandboxes/work/runs", apiObject{"command": []string{"true"}, "env": []string{observeWord}})
	collector.await(t, refused.Header.Get(api.TraceHeader), "^ > POST .*error.type=invalid_request")

	u := newToolUser(t, w, w.Token("agent"), newestRevision)
	collector.await(t, u.begin("run", apiObject{"command": "echo " + observeWord}).TraceID, "^ > POST /mcp > mcp run > run > call run.start > guest spawn:")
	id, traceparent = observeTrace("b")
	if _, err := u.CallTool(t.Context(), &sdk.CallToolParams{Meta: sdk.Meta{"traceparent": traceparent}, Name: "kill", Arguments: apiObject{observeWord: 1}}); err != nil {
		t.Fatal(err)
	}
	collector.await(t, id, observeParent+" > mcp kill:.*error.type=invalid_request")
	if lines := observeLines(t, w.ManagerLog(), id); len(lines) != 1 || lines[0]["tool"] != "kill" {
		t.Errorf("the log has %v", lines)
	}

	if lines := collector.lines(unsampled); len(lines) > 0 {
		t.Errorf("a trace that is not sampled has %q", lines)
	}
	collector.mu.Lock()
	defer collector.mu.Unlock()
	if sent := collector.raw.String(); strings.Contains(sent+w.ManagerLog()+w.GuestLog(), observeWord) || strings.Contains(sent, owner.Token) || !strings.Contains(sent, "own-service-name") {
		t.Errorf("a secret was sent or logged, or the service's name is missing")
	}
}

func observeRetention(t *testing.T, w *harness.World, owner *harness.Caller, _ *observeCollector) {
	const defaults = "run age 30d runs 10000 events 100000 sample age 5m"
	shown := func(flags ...string) string {
		return strings.Join(strings.Fields(w.MustDraftbox(append([]string{"retention"}, flags...)...)), " ")
	}
	for _, flags := range []string{"--runs 0", "--runs 5 --events -1", "--run-age 59s", "--run-age soon", "--sample-age 2h"} {
		approvalResult(t, w.Draftbox(strings.Fields("retention "+flags)...), 1, "hint: ")
	}
	if got := shown(); got != defaults {
		t.Errorf("got %q", got)
	}
	old, newest := apiRun(t, owner, "work", "echo old")["id"].(string), apiRun(t, owner, "work", "echo newest")["id"].(string)
	logs := func(run string) []string {
		return egressMust(filepath.Glob(filepath.Join(w.Paths().Guest(), "sandboxes/*/runs", run+"*")))
	}
	w.Eventually("the output and the ending are stored", func() bool { return len(logs(old)) == 2 })

	w.Kill(w.ManagerPID())
	const twoDays = "172800000000000"
	crashEdit(t, w, "UPDATE runs SET started_at = started_at - "+twoDays+", ended_at = max(ended_at - "+twoDays+", 0)")
	if got := shown("--run-age", " 1D ", "--events", "2", "--sample-age", "10m"); got != "run age 1d runs 10000 events 2 sample age 10m" {
		t.Errorf("got %q", got)
	}
	owner = w.HTTP(owner.Token)
	var runs []api.Run
	w.Eventually("the old runs are gone", func() bool {
		owner.Do("GET", "/v1/sandboxes/work/runs", nil).JSON(&runs)
		return len(runs) <= 2
	})
	if len(runs) != 2 || runs[0].ID != newest || runs[1].State != api.RunRunning || len(logs(old)) > 0 {
		t.Errorf("left %+v and %q", runs, logs(old))
	}
	if output, changes := w.MustDraftbox("logs", newest), w.MustDraftbox("diff", "work", "--name-status"); output != "newest\n" || changes != "A\twritten\n" {
		t.Errorf("the newest run printed %q, and the draft has %q", output, changes)
	}
	apiProblem(t, owner.Do("GET", "/v1/runs/"+old, nil), 404, api.CodeNotFound)
	for event, err := range w.Client().Events(w.Context(), 1) {
		if err != nil || event.Type != api.EventGap {
			t.Errorf("a reader who fell behind got %+v: %v", event, err)
		}
		break
	}
	w.MustDraftbox("audit", "verify")
	if entries := auditEntries(w, "--limit", "10000"); !slices.ContainsFunc(entries, func(e api.AuditEntry) bool { return e.Run == old }) ||
		!slices.ContainsFunc(entries, func(e api.AuditEntry) bool { return e.Type == api.AuditRetentionSet }) {
		t.Error("the audit log lacks the old run, or the change")
	}
}

func observeLogs(t *testing.T, w *harness.World, owner *harness.Caller, _ *observeCollector) {
	request := func(path string) string { return owner.Do("GET", path, nil).Header.Get(api.TraceHeader) }
	const absent = "/v1/sandboxes/work/files?path=absent"
	line := func(log func() string, trace string, fields ...string) {
		t.Helper()
		w.Eventually(fmt.Sprint("a line with ", fields), func() bool {
			return slices.ContainsFunc(observeLines(t, log(), trace), func(got apiObject) bool {
				return !slices.ContainsFunc(fields, func(field string) bool { return !strings.Contains(fmt.Sprint(got), field) })
			})
		})
	}
	fine, failed := request("/v1/sandboxes/work/stats"), request(absent)
	line(w.ManagerLog, failed, "level:INFO", "status:404", "code:not_found", "path:/v1/sandboxes/work/files ")
	line(w.GuestLog, failed, "level:INFO", "code:not_found")
	if lines := observeLines(t, w.ManagerLog()+w.GuestLog(), fine); len(lines) > 0 {
		t.Errorf("a request that went well has %v", lines)
	}

	w.Kill(w.ManagerPID())
	approvalResult(t, w.CLI("endpoint").Env("DRAFTBOX_LOG_LEVEL=loud").Run(), 1, "DRAFTBOX_LOG_LEVEL", "hint: ")
	guestLog := filepath.Join(w.Paths().Guest(), "log")
	if err := errors.Join(os.Truncate(w.Paths().Log(), logfile.MaxSize), os.Truncate(guestLog, logfile.MaxSize)); err != nil {
		t.Fatal(err)
	}
	w.Setenv("DRAFTBOX_LOG_LEVEL", " Debug\r")
	w.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	owner = w.HTTP(owner.Token)
	id, traceparent := observeTrace("c")
	if run := apiWant(t, owner.Do("POST", "/v1/sandboxes/work/runs", apiObject{"command": []string{"true"}, "wait": true}, "Traceparent: "+traceparent), 200); run["trace_id"] != id {
		t.Errorf("with traces off, got %v", run)
	}
	line(w.ManagerLog, id, "level:DEBUG", "status:200")
	line(w.GuestLog, id, "level:DEBUG", "call:run.start")
	if !strings.Contains(w.ManagerLog(), "traces are off") {
		t.Error("the log does not say why traces are off")
	}
	manager, guest := w.ManagerPID(), w.GuestPID()
	for _, p := range []struct {
		pid int
		log string
	}{{manager, w.Paths().Log()}, {guest, guestLog}} {
		if err := syscall.Kill(p.pid, syscall.SIGQUIT); err != nil {
			t.Fatal(err)
		}
		runsAwaitEnd(w, p.pid)
		if now, full := w.Read(p.log), w.Read(p.log+".1"); !strings.Contains(now, "\ngoroutine ") || !strings.Contains(full, failed) || len(full) != logfile.MaxSize {
			t.Errorf("%s lacks the crash, or the full one its lines", p.log)
		}
	}
}
