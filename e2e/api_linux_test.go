package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// apiObject is JSON as a caller without our types has it.
type apiObject = map[string]any

// apiWorld is a world with a small project, and its owner on the TCP port.
func apiWorld(t *testing.T) (*harness.World, *harness.Caller) {
	t.Helper()
	w := harness.New(t, harness.User)
	w.Repo(map[string]string{"a.txt": "one\n", "sub/b.txt": "two\n"})
	return w, w.HTTP(w.Token("owner"))
}

// apiWant checks a response's status, and returns its body if that is an object.
func apiWant(t *testing.T, r harness.Response, status int) (body apiObject) {
	t.Helper()
	if r.Status != status {
		t.Fatalf("want status %d, got %s", status, r)
	}
	if strings.HasPrefix(r.Body, "{") {
		r.JSON(&body)
	}
	return body
}

// apiProblem checks that a response is a whole problem of that kind.
func apiProblem(t *testing.T, r harness.Response, status int, code api.Code) (problem api.Error) {
	t.Helper()
	err := json.Unmarshal([]byte(r.Body), &problem)
	if kind := r.Header.Get("Content-Type"); err != nil || kind != "application/problem+json" || r.Status != status ||
		problem.Status != status || problem.Code != code || problem.Detail == "" || problem.Hint == "" {
		t.Errorf("want a problem %d %s with a cause and a hint, got %s, %s", status, code, kind, r)
	}
	return problem
}

func apiCreate(t *testing.T, c *harness.Caller, name, project string) {
	t.Helper()
	apiWant(t, c.Do("POST", "/v1/sandboxes", apiObject{"name": name, "project": project}), 201)
}

// apiRun waits for a script.
func apiRun(t *testing.T, c *harness.Caller, name, script string) apiObject {
	t.Helper()
	return apiWant(t, c.Do("POST", "/v1/sandboxes/"+name+"/runs", apiObject{"command": []string{"sh", "-c", script}, "wait": true}), 200)
}

// apiHandshake asks for a WebSocket, for a request that is to be refused.
var apiHandshake = []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="}

// apiDial opens a WebSocket as a browser does, with its token as a subprotocol.
func apiDial(t *testing.T, w *harness.World, c *harness.Caller, path string) *websocket.Conn {
	t.Helper()
	conn, _, err := websocket.Dial(w.Context(), c.Endpoint+path, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it.
		Subprotocols: []string{"draftbox", "bearer." + c.Token}, HTTPHeader: http.Header{"Origin": {c.Endpoint}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// apiEvents reads events up to the first of that type about that sandbox.
func apiEvents(t *testing.T, w *harness.World, conn *websocket.Conn, lastType, sandbox string) (events []api.Event) {
	t.Helper()
	for ctx := w.Context(); ; {
		var event api.Event
		_, message, err := conn.Read(ctx)
		if err == nil {
			err = json.Unmarshal(message, &event)
		}
		if err != nil {
			t.Fatalf("%v after %+v", err, events)
		}
		if events = append(events, event); event.Type == lastType && event.Sandbox == sandbox {
			return events
		}
	}
}

func TestAPIAsSpelled(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		apiWant(t, w.HTTP("").Do("GET", "/healthz", nil), 200)
		c := w.HTTP(w.Token("owner"))
		made := apiWant(t, c.Do("POST", "/v1/sandboxes", apiObject{"name": "work", "project": w.Project, "profile": "standard"}), 201)
		if made["id"] == nil || made["name"] != "work" || made["state"] != "running" {
			t.Errorf("created %v", made)
		}
		if got := apiWant(t, c.Do("GET", "/v1/sandboxes/work", nil), 200); got["id"] != made["id"] {
			t.Errorf("got %v", got)
		}
		for _, test := range []struct{ request, want string }{
			{`"command": ["sh", "-c", "cat a.txt; echo oops >&2; exit 3"]`, "3 exited one\n oops\n"},
			{`"command": ["sh", "-c", "cat; echo done"]`, "0 exited done\n "},
			{`"command": ["sh", "-c", "cat; echo done"], "input": "in\n"`, "0 exited in\ndone\n "},
			{`"command": ["wc", "-c"], "input": "` + strings.Repeat("x", 1<<20) + `"`, "0 exited 1048576\n "},
			{`"command": ["sleep", "1000"], "timeout": "50ms"`, "124 timeout  "},
			{`"command": ["sh", "-c", "printf %s \"$0\" | od -An -tx1", "a\udcff"]`, "0 exited  61 ff\n "},
		} {
			run := apiWant(t, c.Do("POST", "/v1/sandboxes/work/runs", `{"wait": true, `+test.request+`}`), 200)
			if got := fmt.Sprintf("%v %v %v %v", run["exit_code"], run["reason"], run["stdout"], run["stderr"]); got != test.want || run["id"] == nil {
				t.Errorf("%.100s: got %q, want %q", test.request, got, test.want)
			}
		}
		if run := apiRun(t, c, "work", `echo two > "$(printf 'b\377')"; printf '\377'`); run["stdout_base64"] != "/w==" {
			t.Errorf("bytes that are not text came as %v", run)
		}
		if r := c.Do("GET", "/v1/sandboxes/work/changes?path=b%FF", nil); !strings.Contains(r.Body, `"b\udcff"`) {
			t.Errorf("changes: %s", r)
		}
		apiProblem(t, c.Do("DELETE", "/v1/sandboxes/work", nil), 409, api.CodeUnapplied)
		apiWant(t, c.Do("POST", "/v1/sandboxes/work/apply", nil), 200)
		if got := w.Read("b\xff"); got != "two\n" {
			t.Errorf("applied %q", got)
		}
		apiWant(t, c.Do("DELETE", "/v1/sandboxes/work", nil), 204)
		apiProblem(t, c.Do("GET", "/v1/sandboxes/work", nil), 404, api.CodeNotFound)
	})
}

func TestAPIBadRequests(t *testing.T) {
	t.Parallel()
	w, c := apiWorld(t)
	apiCreate(t, c, "work", w.Project)
	const create, run, invalid = "POST /v1/sandboxes", "POST /v1/sandboxes/work/runs", api.CodeInvalidRequest
	for name, test := range map[string]struct {
		route   string
		body    any
		headers []string
		status  int
		code    api.Code
		cause   string
	}{
		"bad JSON":          {create, `{"name": `, nil, 400, invalid, "JSON"},
		"trailing text":     {create, `{} {}`, nil, 400, invalid, "after"},
		"not UTF-8":         {run, "{\"command\": [\"echo\", \"\xff\"]}", nil, 400, invalid, "UTF-8"},
		"unknown field":     {create, `{"flavour": "x"}`, nil, 422, invalid, "flavour"},
		"field in capitals": {create, `{"after_run": "keep", "AFTER_RUN": "other"}`, nil, 422, invalid, "AFTER_RUN"},
		"unknown parameter": {"GET /v1/sandboxes/work/diff?paths=a", nil, nil, 422, invalid, "paths"},
		"bad parameter":     {"DELETE /v1/sandboxes/work?force=maybe", nil, nil, 422, invalid, "force"},
		"wrong type":        {run, `{"command": "ls"}`, nil, 422, invalid, "command"},
		"not an object":     {create, `[]`, nil, 422, invalid, "object"},
		"null":              {run, `null`, nil, 422, invalid, "object"},
		"no body":           {run, nil, nil, 400, invalid, "body"},
		"no command":        {run, `{}`, nil, 400, invalid, "command"},
		"NUL":               {run, `{"command": ["a\u0000"]}`, nil, 400, invalid, "NUL"},
		"out of range":      {run, `{"command": ["true"], "rows": 70000}`, nil, 422, invalid, "rows"},
		"content type":      {create, `{}`, []string{"Content-Type: application/x-www-form-urlencoded"}, 415, invalid, "urlencoded"},
		"wrong method":      {"PUT /v1/sandboxes", `{}`, nil, 405, invalid, "method"},
		"unknown route":     {"GET /v2/nothing", nil, nil, 404, api.CodeNotFound, "route"},
		"wants HTML":        {"GET /v1/sandboxes/none", nil, []string{"Accept: text/html"}, 404, api.CodeNotFound, "none"},
		"oversized":         {create, strings.Repeat(" ", 20<<20), nil, 413, api.CodeTooLarge, "8 MiB"},
		"deep":              {create, strings.Repeat("[", 1<<20), nil, 413, api.CodeTooLarge, "nest"},
		"many values":       {run, `{"command": [` + strings.Repeat("1,", 1<<20) + `1]}`, nil, 413, api.CodeTooLarge, "values"},
		"long input":        {run, apiObject{"command": []string{"cat"}, "input": strings.Repeat("x", 1<<20+1)}, nil, 413, api.CodeTooLarge, "input"},
		"long key":          {create, `{}`, []string{"Idempotency-Key: " + strings.Repeat("k", 256)}, 400, invalid, "Idempotency-Key"},
		"bad name":          {create, `{"name": "../x"}`, nil, 400, invalid, "name"},
		"taken name":        {create, `{"name": "work"}`, nil, 409, api.CodeNameTaken, "work"},
		"relative project":  {create, `{"project": "project"}`, nil, 422, api.CodeInvalidProject, "absolute"},
		"no upgrade":        {"GET /v1/events", nil, nil, 426, invalid, "WebSocket"},
		"half a handshake":  {"GET /v1/events", nil, apiHandshake[:2], 400, invalid, "handshake"},
	} {
		t.Run(name, func(t *testing.T) {
			method, path, _ := strings.Cut(test.route, " ")
			problem := apiProblem(t, c.Do(method, path, test.body, test.headers...), test.status, test.code)
			if !strings.Contains(problem.Detail, test.cause) {
				t.Errorf("%q does not name %q", problem.Detail, test.cause)
			}
		})
	}
	var left []api.Sandbox
	if c.Do("GET", "/v1/sandboxes", nil).JSON(&left); len(left) != 1 || left[0].State != api.Running {
		t.Errorf("the refusals left %+v", left)
	}
	apiWant(t, c.Do("POST", "/v1/sandboxes", nil), 201)
	apiWant(t, c.Do("POST", "/v1/sandboxes", "\ufeff{\r\n}\r\n", "Content-Type: Application/JSON; charset=utf-8"), 201)
}

func TestAPIVersionsAndEvents(t *testing.T) {
	t.Parallel()
	w, c := apiWorld(t)
	live := apiDial(t, w, c, "/v1/events")
	apiCreate(t, c, "work", w.Project)
	stale := "If-Match: " + c.Do("GET", "/v1/sandboxes/work", nil).Header.Get("ETag")
	apiRun(t, c, "work", "echo new > new.txt")
	stopped := c.Do("POST", "/v1/sandboxes/work/stop", nil, stale)
	apiWant(t, stopped, 200)
	for _, match := range []string{stale, "If-Match: nonsense", `If-Match: "0"`} {
		for _, action := range []string{"start", "stop", "apply", "discard"} {
			apiProblem(t, c.Do("POST", "/v1/sandboxes/work/"+action, nil, match), 412, api.CodeVersionMismatch)
		}
		apiProblem(t, c.Do("DELETE", "/v1/sandboxes/work?force=true", nil, match), 412, api.CodeVersionMismatch)
	}
	apiWant(t, c.Do("POST", "/v1/sandboxes/work/apply", nil, "If-Match: "+stopped.Header.Get("ETag")), 200)
	apiWant(t, c.Do("DELETE", "/v1/sandboxes/work", nil, "If-Match: *"), 204)

	events := apiEvents(t, w, live, api.EventSandboxRemoved, "work")
	var got []string
	for _, event := range events {
		got = append(got, fmt.Sprint(event.Seq, " ", event.Type))
	}
	const want = "1 sandbox.created, 2 run.started, 3 run.ended, 4 sandbox.stopped, 5 draft.applied, 6 sandbox.removed"
	if strings.Join(got, ", ") != want {
		t.Fatalf("got %q, want %s", got, want)
	}
	w.Kill(w.ManagerPID())
	c = w.HTTP(c.Token)
	resumed := apiDial(t, w, c, "/v1/events?after=2")
	apiCreate(t, c, "next", "")
	rest := apiEvents(t, w, resumed, api.EventSandboxCreated, "next")
	if !reflect.DeepEqual(rest[:len(rest)-1], events[2:]) || rest[len(rest)-1].Seq != 7 {
		t.Errorf("resumed with %+v", rest)
	}
}
