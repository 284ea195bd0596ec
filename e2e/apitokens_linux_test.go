package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// apiAwaitClose reads until the manager ends the connection.
func apiAwaitClose(t *testing.T, w *harness.World, conn *websocket.Conn) {
	t.Helper()
	ctx := w.Context()
	for err := error(nil); err == nil; {
		_, _, err = conn.Read(ctx)
	}
	if ctx.Err() != nil {
		t.Error("the stream outlived its token")
	}
}

// apiInBackground waits for a script in the sandbox "work". The status is 0 if there was no answer.
func apiInBackground(w *harness.World, c *harness.Caller, script, key string) (status <-chan int, hangUp func()) {
	answer := make(chan int, 1)
	ctx, hangUp := context.WithCancel(w.Context())
	go func() {
		defer close(answer)
		body := strings.NewReader(apiScript(script))
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, c.Endpoint+"/v1/sandboxes/work/runs", body)
		request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, "Idempotency-Key": {key}}
		if response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request); err == nil {
			answer <- response.StatusCode
			_ = response.Body.Close()
		}
	}()
	return answer, hangUp
}

func apiScript(script string) string {
	return fmt.Sprintf(`{"command": ["sh", "-c", %q], "wait": true}`, script)
}

// apiAwaitRuns waits until the sandbox "work" has had that many runs.
func apiAwaitRuns(w *harness.World, c *harness.Caller, count int) (runs []api.Run) {
	w.Eventually(fmt.Sprint(count, " runs"), func() bool {
		c.Do("GET", "/v1/sandboxes/work/runs", nil).JSON(&runs)
		return len(runs) == count
	})
	return runs
}

func TestAPITokensEnd(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	var token api.Token
	w.CLI("token", "create", "--role", "agent", "--json").JSON(&token)
	agent := w.HTTP(token.Secret)
	apiCreate(t, agent, "work", w.Project)
	plain, _ := apiInBackground(w, agent, "sleep 1000", "")
	keyed, _ := apiInBackground(w, agent, "sleep 1000", "key")
	runs := apiAwaitRuns(w, owner, 2)
	events, stream := apiDial(t, w, agent, "/v1/events"), apiDial(t, w, agent, "/v1/runs/"+runs[0].ID+"/stream")

	w.MustDraftbox("token", "rm", token.ID)
	apiAwaitClose(t, w, events)
	apiAwaitClose(t, w, stream)
	if a, b := <-plain, <-keyed; a != 401 || b != 401 {
		t.Errorf("the waiting requests ended with %d and, with a key, %d", a, b)
	}

	// A busy machine can use up a short life before the stream is open.
	var brief *harness.Caller
	for ttl := 200; brief == nil; ttl *= 4 {
		c := w.HTTP(w.Token("viewer", "--ttl", fmt.Sprint(ttl, "ms")))
		conn, _, err := websocket.Dial(w.Context(), c.Endpoint+"/v1/events", //nolint:bodyclose // Dial closes it.
			&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}}})
		if err == nil {
			brief = c
			apiAwaitClose(t, w, conn)
		} else if ttl > 50_000 {
			t.Fatal(err)
		}
	}
	for range 2 {
		for _, secret := range []string{agent.Token, brief.Token, owner.Token[:len(owner.Token)-1], token.ID} {
			apiProblem(t, w.HTTP(secret).Do("GET", "/v1/info", nil), 401, api.CodeUnauthorized)
		}
		apiWant(t, w.HTTP(owner.Token).Do("GET", "/v1/info", nil), 200)
		w.Kill(w.ManagerPID())
	}
}

func TestAPIKeepsItsFilesPrivate(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		const canary = "made-up-value-of-a-variable"
		w.Chmod(w.State, 0o755)
		w.Shell("umask 0; draftbox create --name work").Env("UNPASSED=" + canary).Must()
		owner := w.HTTP(w.Token("owner"))
		issued := apiWant(t, owner.Do("POST", "/v1/tokens", apiObject{"role": "viewer"}, "Idempotency-Key: k"), 201)["token"].(string)
		apiWant(t, w.HTTP(issued).Do("GET", "/v1/sandboxes", nil), 200)
		w.MustDraftbox("exec", "work", "--env", "KEY="+canary, "--", "true")
		refusal := owner.Do("POST", "/v1/sandboxes", apiObject{"env": canary})
		for _, answer := range []string{refusal.Body, owner.Do("GET", "/v1/tokens", nil).Body} {
			if strings.Contains(answer, canary) || strings.Contains(answer, issued) {
				t.Errorf("a secret came back in %s", answer)
			}
		}
		entries, err := os.ReadDir(w.State)
		if err != nil || !w.Exists(w.Paths().Socket()) || !w.Exists(w.Paths().Database()) {
			t.Fatalf("the state folder holds %v: %v", entries, err)
		}
		kept := w.GuestLog()
		for _, entry := range entries {
			if info, err := entry.Info(); err != nil || info.Mode()&fs.ModePerm&0o077 != 0 {
				t.Errorf("%s is open to others: %v, %v", entry.Name(), info.Mode(), err)
			}
			if entry.Type().IsRegular() {
				kept += w.Read(filepath.Join(w.State, entry.Name()))
			}
		}
		for _, secret := range []string{canary, owner.Token, issued} {
			if strings.Contains(kept, secret) {
				t.Errorf("%s is in the database or a log", secret)
			}
		}
	})
}

func TestAPIKeepsItsPort(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	// A port of its own, since any other manager may take the default one in between.
	taken, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	if r := w.Draftbox("serve", "--port", port); r.Code != 1 || !strings.Contains(r.Stderr, "hint:") {
		t.Errorf("on a port in use: %s", r)
	}
	_ = taken.Close()
	want := "http://127.0.0.1:" + port
	served := w.CLI("serve", "--port", port).Start()
	served.Expect(want)
	if r := w.Draftbox("serve"); r.Code != 1 || !strings.Contains(r.Stderr, "running already") {
		t.Errorf("a second manager: %s", r)
	}
	w.MustDraftbox("shutdown")
	if r := served.Wait(); r.Code != 0 {
		t.Errorf("serve: %s", r)
	}
	afterShutdown := w.Endpoint()
	w.Kill(w.ManagerPID())
	if afterCrash := w.Endpoint(); afterShutdown != want || afterCrash != want {
		t.Errorf("%s became %s and then %s", want, afterShutdown, afterCrash)
	}
}

func TestAPIIdempotency(t *testing.T) {
	t.Parallel()
	w, c := apiWorld(t)
	const runs = "/v1/sandboxes/work/runs"
	create := func(c *harness.Caller) harness.Response {
		return c.Do("POST", "/v1/sandboxes", `{}`, "Idempotency-Key: one")
	}
	first := create(c)
	apiWant(t, first, 201)
	replays := func(r harness.Response) {
		t.Helper()
		if r.Status != 201 || r.Body != first.Body || r.Header.Get("ETag") != first.Header.Get("ETag") || r.Header.Get("Idempotency-Replayed") != "true" {
			t.Errorf("the repeat got %v, %s", r.Header, r)
		}
	}
	replays(create(c))
	apiProblem(t, c.Do("POST", "/v1/sandboxes", `{"name": "x"}`, "Idempotency-Key: one"), 422, api.CodeKeyReused)
	apiProblem(t, c.Do("POST", "/v1/doctor", `{}`, "Idempotency-Key: one"), 422, api.CodeKeyReused)
	if r := create(w.HTTP(w.Token("agent"))); r.Status != 201 || r.Body == first.Body {
		t.Errorf("another caller got %s", r)
	}
	apiProblem(t, c.Do("POST", runs, apiScript("true"), "Idempotency-Key: refused"), 404, api.CodeNotFound)
	apiCreate(t, c, "work", "")
	apiWant(t, c.Do("POST", runs, apiScript("true"), "Idempotency-Key: refused"), 200)

	// The first caller leaves, and the repeats arrive while its run goes on.
	const gated = "until test -e go; do sleep 0.02; done; echo ran >> count; cat count"
	_, hangUp := apiInBackground(w, c, gated, "many")
	apiAwaitRuns(w, c, 2)
	hangUp()
	var repeats []<-chan int
	for range 8 {
		status, _ := apiInBackground(w, c, gated, "many")
		repeats = append(repeats, status)
	}
	apiRun(t, c, "work", "touch go")
	for _, status := range repeats {
		if got := <-status; got != 200 {
			t.Errorf("a repeat got %d", got)
		}
	}
	if run := apiWant(t, c.Do("POST", runs, apiScript(gated), "Idempotency-Key: many"), 200); run["stdout"] != "ran\n" {
		t.Errorf("got %v", run)
	}

	apiInBackground(w, c, "sleep 1000", "cut")
	apiAwaitRuns(w, c, 4)
	w.Kill(w.ManagerPID())
	c = w.HTTP(c.Token)
	replays(create(c))
	apiProblem(t, c.Do("POST", runs, apiScript("sleep 1000"), "Idempotency-Key: cut"), 409, api.CodeConflict)
}
