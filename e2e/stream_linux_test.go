package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// streamScreen is one WebSocket on a run. Its transcript has controls in brackets.
type streamScreen struct {
	t          *testing.T
	w          *harness.World
	conn       *websocket.Conn
	transcript string
}

func streamStart(t *testing.T, c *harness.Caller, script string, extra apiObject) string {
	t.Helper()
	extra["command"] = []string{"sh", "-c", script}
	return fmt.Sprint(apiWant(t, c.Do("POST", "/v1/sandboxes/work/runs", extra), 200)["id"])
}

func streamOpen(t *testing.T, w *harness.World, c *harness.Caller, id, query string) *streamScreen {
	t.Helper()
	return &streamScreen{t: t, w: w, conn: apiDial(t, w, c, "/v1/runs/"+id+"/stream?"+query)}
}

// until reads up to text, and returns the transcript so far.
func (s *streamScreen) until(text string) string {
	s.t.Helper()
	for ctx := s.w.Context(); !strings.Contains(s.transcript, text); {
		kind, message, err := s.conn.Read(ctx)
		var c api.Control
		switch {
		case err != nil:
			s.t.Fatalf("%v before %q, after %q", err, text, s.transcript)
		case kind == websocket.MessageBinary:
			s.transcript += strings.ReplaceAll(string(message[1:]), "\r", "")
		case json.Unmarshal(message, &c) != nil:
			s.t.Fatalf("not a control: %q", message)
		case c.Type == api.ControlSize:
			s.transcript += fmt.Sprintf("[%dx%d]", c.Rows, c.Cols)
		case c.Type == api.ControlBacklog:
			s.transcript += fmt.Sprintf("[backlog %d]", c.Offset)
		default:
			s.transcript += "[" + c.Type + "]"
		}
	}
	return s.transcript
}

func (s *streamScreen) write(kind websocket.MessageType, message string) {
	s.t.Helper()
	if err := s.conn.Write(s.w.Context(), kind, []byte(message)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *streamScreen) send(channel byte, line string) {
	s.t.Helper()
	s.write(websocket.MessageBinary, string([]byte{channel})+line+"\n")
}

// resize returns once the manager has dealt with all that was sent before.
func (s *streamScreen) resize(rows, cols int) {
	s.t.Helper()
	s.write(websocket.MessageText, fmt.Sprintf(`{"type": "resize", "rows": %d, "cols": %d}`, rows, cols))
	s.until(fmt.Sprintf("[%dx%d]", rows, cols))
}

func TestStreamReplaysAScreen(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	apiCreate(t, owner, "work", w.Project)
	id := streamStart(t, owner, "stty -echo; stty size; read x; stty size; read x", apiObject{"tty": true, "rows": 10, "cols": 40})
	live := streamOpen(t, w, owner, id, "screen=true")
	live.until("10 40\n")
	live.resize(11, 41)
	live.resize(20, 60)
	live.send(api.ChannelStdin, "")
	if got := live.until("20 60\n"); !strings.HasSuffix(got, "][10x40]10 40\n[11x41][20x60]20 60\n") {
		t.Errorf("live: %q", got)
	}

	replays := func(when string) {
		for query, want := range map[string]string{
			"screen=true":          "[backlog 14][10x40]10 40\n[20x60]20 60\n[end]",
			"screen=true&offset=3": "[backlog 14][10x40]40\n[20x60]20 60\n[end]",
			"screen=true&offset=7": "[backlog 14][20x60]20 60\n[end]",
			"offset=0":             "10 40\n20 60\n[end]",
		} {
			if got := streamOpen(t, w, owner, id, query+"&follow=false").until("[end]"); got != want {
				t.Errorf("%s, %s: got %q, want %q", when, query, got, want)
			}
		}
	}
	replays("while it runs")
	live.send(api.ChannelStdin, "")
	live.until("[end]")
	w.MustDraftbox("shutdown")
	owner = w.HTTP(owner.Token)
	replays("from disk")
	if got := streamOpen(t, w, owner, id, "screen=true&offset=14").until("[end]"); got != "[backlog 14][end]" {
		t.Errorf("at the end: %q", got)
	}
	piped := fmt.Sprint(apiRun(t, owner, "work", "echo hi")["id"])
	if got := streamOpen(t, w, owner, piped, "screen=true").until("[end]"); got != "[backlog 3]hi\n[end]" {
		t.Errorf("without a terminal: %q", got)
	}
}

func TestStreamHearsOneReply(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	apiCreate(t, owner, "work", w.Project)
	const script = `stty -echo; echo ready; while read x && [ $x != stop ]; do all="$all $x"; done; echo "heard$all."`
	id := streamStart(t, owner, script, apiObject{"tty": true})
	viewer := streamOpen(t, w, w.HTTP(w.Token("viewer")), id, "screen=true")
	a, b := streamOpen(t, w, owner, id, "screen=true"), streamOpen(t, w, owner, id, "screen=true")
	a.until("ready")

	viewer.send(api.ChannelReply, "viewer")
	a.send(api.ChannelReply, "first")
	a.resize(1, 1)
	b.send(api.ChannelReply, "second")
	b.resize(2, 2)
	b.send(api.ChannelStdin, "typed")
	b.resize(3, 3)
	a.send(api.ChannelReply, "displaced")
	a.resize(4, 4)
	b.send(api.ChannelReply, "typist")
	b.send(api.ChannelStdin, "stop")
	if got := viewer.until("[end]"); !strings.Contains(got, "heard first typed typist.") {
		t.Errorf("got %q", got)
	}

	t.Run("another speaks when the typist has left", func(t *testing.T) {
		id := streamStart(t, owner, `read x; echo typed; read x; echo "heard $x"`, apiObject{"tty": true})
		a, b := streamOpen(t, w, owner, id, "screen=true"), streamOpen(t, w, owner, id, "screen=true")
		a.send(api.ChannelStdin, "")
		a.until("typed")
		_ = a.conn.CloseNow()
		w.Eventually("the reply is heard", func() bool {
			_ = b.conn.Write(w.Context(), websocket.MessageBinary, []byte("\x03other\n"))
			return strings.Contains(owner.Do("GET", "/v1/runs/"+id+"/output", nil).Body, "heard other")
		})
	})
	for name, kind := range map[string]apiObject{"an attached run": {"tty": true, "attach": true}, "a pipe": {"stdin": true}} {
		t.Run(name+" hears none", func(t *testing.T) {
			s := streamOpen(t, w, owner, streamStart(t, owner, `read x; echo "heard $x."`, kind), "screen=true")
			s.send(api.ChannelReply, "reply")
			s.send(api.ChannelStdin, "key")
			if got := s.until("."); !strings.Contains(got, "heard key.") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestStreamListsLiveRuns(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent := w.HTTP(w.Token("agent", "--project", w.Project))
	apiCreate(t, agent, "work", w.Project)
	live := func() (runs []api.Run) {
		owner.Do("GET", "/v1/sandboxes/work/runs?state=running", nil).JSON(&runs)
		return runs
	}
	apiRun(t, owner, "work", "true")
	if runs := live(); runs == nil || len(runs) > 0 {
		t.Errorf("want an empty list, got %+v", runs)
	}
	denied := streamStart(t, agent, "unshare -U true; echo tried; exec sleep 600", apiObject{})
	streamOpen(t, w, owner, denied, "").until("tried")
	w.CLI("exec", "work", "--", "sh", "-c", "echo ready; exec sleep 600").Start().Expect("ready")

	runs := live()
	if len(runs) != 2 || runs[0].StartedBy != "owner" || !runs[0].Attached ||
		runs[1].ID != denied || runs[1].Attached || runs[1].StartedBy != apiWant(t, owner.Do("GET", "/v1/sandboxes/work", nil), 200)["created_by"] {
		t.Errorf("got %+v", runs)
	}
	var run api.Run
	if owner.Do("GET", "/v1/runs/"+denied, nil).JSON(&run); run.State != api.RunRunning || len(run.Denied) != 1 || run.Denied[0].Name != "unshare" {
		t.Errorf("want the denial so far, got %+v", run)
	}
	apiProblem(t, owner.Do("GET", "/v1/sandboxes/work/runs?state=lost", nil), 422, api.CodeInvalidRequest)
}
