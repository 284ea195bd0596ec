package tool

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// script is a server that misbehaves on request. It notes each call, and the children that it starts.
const script = `echo "Starting up"
reply() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
while read -r line; do
	id=${line#*\"id\":}; id=${id%%,*}
	case $line in *tools/call*) echo called >> calls; esac
	case $line in
	*'"initialize"'*) reply '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) reply '"result":{"tools":[{"name":"b","inputSchema":{}},{"name":"a"},{"name":"a"},{"name":""}]}' ;;
	*'"ping"'*) reply '"result":{}' ;;
	*'"exact"'*) reply '"result":{"content":[{"type":"new"}],"structuredContent":{"n":9007199254740993}}' ;;
	*'"refuse"'*) reply '"error":{"code":-32602,"message":"no such city"}' ;;
	*'"crash"'*) echo "last words" >&2; exit 3 ;;
	*'"flood"'*) head -c 9000000 /dev/zero ;;
	*'"spawn"'*) sleep 300 & echo $! > children; setsid sleep 300 & echo $! >> children; reply '"result":{}' ;;
	esac
done`

func newRegistry(t *testing.T, dir string) *Registry {
	r := New(Parts{Home: paths.Home{State: dir, Config: dir}, Untrusted: func() []string { return nil }, Changed: func(string, string) {}})
	r.probe = time.Minute
	t.Cleanup(r.Close)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func addScript(t *testing.T, r *Registry, timeout string) api.ToolServer {
	return must(r.Add(t.Context(), api.AddToolServer{Name: "S", Command: []api.Text{"sh", "-c", script}, Timeout: timeout}))
}

func wantFailure(t *testing.T, r *Registry, tool string, code api.Code, says string) {
	t.Helper()
	if _, err := r.Call(t.Context(), "s", tool, json.RawMessage("{}")); !api.IsCode(err, code) || !strings.Contains(err.Error(), says) {
		t.Errorf("%s: got %v, want %s with %q", tool, err, code, says)
	}
}

func eventually(t *testing.T, what string, cond func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !cond(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: " + what)
		}
	}
}

func TestAServerThatFailsIsStartedAgainAndNoCallIsRepeated(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := newRegistry(t, dir)
	if added := addScript(t, r, ""); added.ToolCount != 2 || added.Tools[0].Name != "a" {
		t.Errorf("%+v", added)
	}
	wantFailure(t, r, "refuse", api.CodeToolFailed, "no such city")
	wantFailure(t, r, "flood", api.CodeToolServerFailed, "over 8 MiB")
	if got := string(must(Encode(must(r.Call(t.Context(), "s", "exact", json.RawMessage("{}")))))); got != `{"content":[{"type":"new"}],"structuredContent":{"n":9007199254740993}}` {
		t.Error(got)
	}
	// As if it had failed for long, so that the back-off outlasts any test.
	s := must(r.find("s"))
	s.mu.Lock()
	s.failures = 100
	s.mu.Unlock()
	wantFailure(t, r, "crash", api.CodeToolServerFailed, "it ended (exit status 3). It last wrote: ")
	wantFailure(t, r, "exact", api.CodeToolServerFailed, "keeps failing")
	if got := must(r.Get("s")); got.State != api.ToolServerFailed || !strings.Contains(got.Problem.Message, "last words") {
		t.Errorf("%+v", got)
	}
	if got := must(r.Restart(t.Context(), "s")); got.State != api.ToolServerRunning || got.Problem != nil {
		t.Errorf("%+v", got)
	}
	if calls := strings.Count(string(must(os.ReadFile(filepath.Join(s.folder(), "calls")))), "called"); calls != 4 {
		t.Errorf("the server got %d calls", calls)
	}

	r.Close()
	if err := os.WriteFile(filepath.Join(dir, "tools", "newer.json"), []byte(`{"v": 2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if list := newRegistry(t, dir).List(); len(list) != 2 || list[0].Problem.Code != "newer_data" || list[1].State != api.ToolServerIdle || list[1].ToolCount != 2 {
		t.Errorf("after a restart: %+v", list)
	}
}

func TestASlowToolLeavesItsServerRunning(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, t.TempDir())
	pid := addScript(t, r, "50ms").PID
	wantFailure(t, r, "silent", api.CodeToolTimeout, "did not answer within 50ms")
	if got := must(r.Get("s")); got.PID != pid {
		t.Errorf("%+v", got)
	}
}

func TestAnIdleServerEndsWithAllItsProcesses(t *testing.T) {
	t.Parallel()
	r := newRegistry(t, t.TempDir())
	addScript(t, r, "")
	s := must(r.find("s"))
	s.mu.Lock()
	r.idle = time.Millisecond
	s.mu.Unlock()
	now := must(s.acquire(t.Context()))
	must(r.Call(t.Context(), "s", "spawn", json.RawMessage("{}")))
	children := strings.Fields(string(must(os.ReadFile(filepath.Join(s.folder(), "children")))))
	sleeping := func() (n int) {
		for _, pid := range children {
			if line, _ := os.ReadFile("/proc/" + pid + "/cmdline"); strings.HasPrefix(string(line), "sleep") {
				n++
			}
		}
		return n
	}
	eventually(t, "both children sleep", func() bool { return sleeping() == 2 })
	s.release(now)
	eventually(t, "the server and its children end", func() bool { return sleeping() == 0 && must(r.Get("s")).State == api.ToolServerIdle })
}

func TestHTTPServers(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "a"}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]any) (*mcp.CallToolResult, any, error) {
		return nil, in, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	var followed, down atomic.Bool
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		case r.URL.RequestURI() != "/private?k=private":
			followed.Store(true)
		case down.Load():
			panic(http.ErrAbortHandler)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer web.Close()
	r := newRegistry(t, t.TempDir())
	if _, err := r.Add(t.Context(), api.AddToolServer{Name: "s", URL: web.URL + "/moved"}); err == nil || !strings.Contains(err.Error(), "redirects") || followed.Load() {
		t.Errorf("a redirect: %v", err)
	}
	must(r.Add(t.Context(), api.AddToolServer{Name: "s", URL: web.URL + "/private?k=private"}))
	down.Store(true)
	if _, err := r.Call(t.Context(), "s", "a", json.RawMessage("{}")); !api.IsCode(err, api.CodeToolServerFailed) || strings.Contains(err.Error(), "private") {
		t.Errorf("a broken connection: %v", err)
	}
	down.Store(false)
	if got := must(r.Call(t.Context(), "s", "a", json.RawMessage(`{"x":1}`))); string(got.Structured) != `{"x":1}` {
		t.Errorf("%+v", got)
	}
}

func TestKeysInACommandOrAURLAreUsedAndNotShown(t *testing.T) {
	t.Parallel()
	const key = "made-up-7c41d9e2"
	server := mcp.NewServer(&mcp.Implementation{Name: "s"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("api_key") != key {
			t.Errorf("the server was asked for %s", r.URL)
		}
		handler.ServeHTTP(w, r)
	}))
	defer web.Close()
	dir := t.TempDir()
	r := newRegistry(t, dir)
	added := []api.ToolServer{
		must(r.Add(t.Context(), api.AddToolServer{Name: "web", URL: web.URL + "/mcp?api_key=" + key + "&v=2"})),
		must(r.Add(t.Context(), api.AddToolServer{Name: "s", Command: []api.Text{"sh", "-c", `echo "$@" > args; ` + script, "sh", "--token", key, "db://me:" + key + "@here"}})),
	}
	if got := string(must(os.ReadFile(filepath.Join(must(r.find("s")).folder(), "args")))); strings.Count(got, key) != 2 {
		t.Errorf("the server got %q", got)
	}
	for _, list := range [][]api.ToolServer{added, newRegistry(t, dir).List()} {
		if shown := string(must(Encode(list))); strings.Contains(shown, key) || strings.Count(shown, mask.Mark) != 3 || !strings.Contains(shown, "&v=2") {
			t.Errorf("shown as %s", shown)
		}
	}
}
