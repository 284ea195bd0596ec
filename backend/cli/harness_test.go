//go:build unix

package cli

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths"
)

// asProgram makes the test binary act as draftbox.
const asProgram = "DRAFTBOX_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// world is a home, a project and a manager whose answers the test writes.
type world struct {
	t             *testing.T
	ctx           context.Context
	home, project string
	mux           *http.ServeMux
	server        *http.Server
	streams       chan stream

	mu       sync.Mutex
	requests []string
	bodies   map[string][]byte
}

func newWorld(t *testing.T) *world {
	root := scratch(t, "h", "p/.git", "p/src")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return &world{t: t, ctx: ctx, home: root + "/h", project: root + "/p", mux: http.NewServeMux(), streams: make(chan stream, 1), bodies: map[string][]byte{}}
}

func (w *world) serve() *world {
	listener, err := paths.Listen(paths.Home{State: w.home}.Socket())
	must(w.t, err)
	w.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.requests, w.bodies[r.URL.Path] = append(w.requests, r.Method+" "+r.URL.Path), body
		w.mu.Unlock()
		w.mux.ServeHTTP(rw, r)
	})}
	go func() { _ = w.server.Serve(listener) }()
	w.t.Cleanup(func() { _ = w.server.Close() })
	w.answer("POST /v1/sandboxes/box/runs", api.Run{ID: "run_1", State: api.RunRunning})
	w.mux.HandleFunc("/v1/runs/run_1/stream", func(rw http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(rw, r, nil); err == nil {
			w.streams <- stream{w, conn, r.URL.Query().Get("owner") == "true"}
		}
	})
	return w
}

func (w *world) answer(pattern string, value any) {
	w.mux.HandleFunc(pattern, func(rw http.ResponseWriter, _ *http.Request) {
		if failure, ok := value.(*api.Error); ok {
			rw.WriteHeader(failure.Status)
		}
		_ = json.NewEncoder(rw).Encode(value)
	})
}

func (w *world) asked() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.requests, ", ")
}

func sent[T any](w *world, path string) (request T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	must(w.t, json.Unmarshal(w.bodies[path], &request))
	return request
}

// process is one draftbox, started in the project's src.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

func (w *world) command(args ...string) *process {
	self, err := os.Executable()
	must(w.t, err)
	p := &process{Cmd: exec.CommandContext(w.ctx, self, args...), t: w.t}
	p.Dir, p.Stdout, p.Stderr = w.project+"/src", &p.stdout, &p.stderr
	p.Env = []string{asProgram + "=1", "HOME=" + w.home, paths.HomeVar + "=" + w.home, "MINE=a,b", "GORACE=atexit_sleep_ms=0"}
	return p
}

func (p *process) start() *process {
	must(p.t, p.Start())
	return p
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	_ = p.Wait()
	if p.ProcessState.ExitCode() != code {
		p.t.Errorf("%q: %v, want %d; stderr: %s", p.Args[1:], p.ProcessState, code, p.stderr.String())
	}
	return p
}

// stream is the manager's end of a run's stream.
type stream struct {
	*world
	conn  *websocket.Conn
	owner bool
}

func (w *world) stream() stream {
	w.t.Helper()
	select {
	case s := <-w.streams:
		w.t.Cleanup(func() { _ = s.conn.CloseNow() })
		return s
	case <-w.ctx.Done():
		w.t.Fatal("no stream was opened")
		return stream{}
	}
}

func (s stream) write(channel byte, text string) {
	must(s.t, s.conn.Write(s.ctx, websocket.MessageBinary, append([]byte{channel}, text...)))
}

func (s stream) control(control api.Control) {
	data, err := json.Marshal(control)
	must(s.t, err)
	must(s.t, s.conn.Write(s.ctx, websocket.MessageText, data))
}

func (s stream) end(code int) {
	s.control(api.Control{Type: api.ControlEnd, Run: &api.Run{ID: "run_1", State: api.RunEnded, ExitCode: &code}})
}

// expect reads the next message: a control's JSON, or input after its channel.
func (s stream) expect(want string) {
	s.t.Helper()
	_, data, err := s.conn.Read(s.ctx)
	must(s.t, err)
	equal(s.t, "message", string(data), want)
}
