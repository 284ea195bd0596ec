package relay

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

// session is a relay in front of a server whose behaviour each method names.
type session struct {
	t   *testing.T
	in  *io.PipeWriter
	out *bufio.Reader
	// held tells of each request that the server holds, when it begins and when it is closed.
	held chan string
}

func start(t *testing.T) *session {
	s := &session{t: t, held: make(chan string, 2*maxOpen+4)}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	in, inEnd := io.Pipe()
	out, outEnd := io.Pipe()
	s.in, s.out = inEnd, bufio.NewReader(out)
	r := Relay{
		Post: client.New(server.URL, "made-up").PostMCP, Out: outEnd, Warn: func(string) {},
		Identify: func(_ context.Context, client string) (string, error) { return "id of " + client, nil },
	}
	go func() { outEnd.CloseWithError(r.Run(t.Context(), in)) }()
	t.Cleanup(server.Close)
	t.Cleanup(func() { _, _ = inEnd.Close(), out.Close() })
	return s
}

func (s *session) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	x, m, _ := new(Relay).parse(body)
	switch m.Method {
	case "initialize":
		fmt.Fprintf(w, "{\n\"jsonrpc\": \"2.0\", \"id\": %s,\n\"result\": {\"protocolVersion\": \"2025-06-18\"}}", m.ID)
	case "hold", "subscriptions/listen":
		s.held <- "begun"
		<-r.Context().Done()
		s.held <- "closed"
	case "events", "cut":
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": hello\r\n\r\ndata: noise\n\nevent: message\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"method\":\"notifications/progress\"}\r\n\r\n")
		if m.Method == "events" {
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{}}\n\n", m.ID)
		}
	case "limited":
		w.Header().Set("Retry-After", "7")
		http.Error(w, `{"code": "rate_limited", "detail": "too fast", "hint": "Wait."}`, http.StatusTooManyRequests)
	case "mismatch":
		http.Error(w, `{"jsonrpc": "2.0", "error": {"code": -32022, "message": "no"}}`, http.StatusBadRequest)
	default:
		if len(x.waiting) == 0 {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		h := r.Header.Get
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":"%s|%s|%s|%s"}`, m.ID, h(api.AgentHeader), h("Mcp-Protocol-Version"), h("Mcp-Method"), h("Mcp-Name"))
	}
}

func (s *session) send(line string) {
	s.t.Helper()
	if _, err := io.WriteString(s.in, line+"\r\n"); err != nil {
		s.t.Fatal(err)
	}
}

// ask sends a line, and reads one for each want.
func (s *session) ask(line string, wants ...string) {
	s.t.Helper()
	s.send(line)
	for _, want := range wants {
		if got, err := s.out.ReadString('\n'); err != nil || !strings.Contains(got, want) {
			s.t.Fatalf("%.100s\n got %s%v\nwant %s", line, got, err, want)
		}
	}
}

func request(id any, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{%s},"id":%#v}`, method, params, id)
}

func TestEachRequestGetsOneReply(t *testing.T) {
	s := start(t)
	s.ask("\ufeff"+request(1, "initialize", `"clientInfo":{"name":" My\u001b\nAgent"}`), `{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18"}}`)
	s.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n \n")
	s.ask(request("a", "tools/call", `"name":"run"`), `"id":"a","result":"id of My Agent|2025-06-18||"`)
	const modern = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"other"}}`
	s.ask(request(2, "resources/read", `"uri":"x://é"`+modern), `"id of My Agent|2026-07-28|resources/read|x://é"`)
	s.ask(request(2, "tools/call", `"name":"a\nb"`+modern), `|tools/call|=?base64?YQpi?="`)
	s.ask(request(3, "events", ""), `{"jsonrpc":"2.0","method":"notifications/progress"}`, `"id":3,"result"`)
	s.ask(request(4, "cut", ""), "notifications/progress", "did not finish its answer")
	s.ask(request(5, "limited", ""), `"message":"too fast. Wait.","data":{"code":"rate_limited","hint":"Wait.","retry_after":7}},"id":5`)
	s.ask(request(6, "mismatch", ""), `{"code":-32022,"message":"no"},"id":6`)
	s.ask("["+request(7, "ping", "")+","+request(8, "ping", "")+"]", `||"},{"error":{"code":-32000`)
	s.ask(request(9, "ping", `"id":0,"text":"\"}`+strings.Repeat("x", maxLine)+`"`), `over 8 MiB. Send large content in parts."},"id":9`)
	for line, want := range map[string]string{"{": "-32700", "\"\xff\"": "-32700", "[]": "-32600", "null": "-32600", "3": "-32600", `{"id":4}`: `"id":4`} {
		s.ask(line, want)
	}
}

func TestAnUnreadableAnswerFailsWithItsCause(t *testing.T) {
	const events, plain = "text/event-stream", "application/json"
	broken := func(text string) io.Reader {
		return io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	defer func(usual int) { maxReply = usual }(maxReply)
	maxReply = 1 << 20
	long := strings.Repeat("x", maxReply+1)
	for i, c := range []struct {
		kind string
		body io.Reader
		want string
	}{
		{events, broken("data: {"), "did not finish its answer: unexpected EOF"},
		{plain, broken("{"), "did not finish its answer: unexpected EOF"},
		{events, broken(`data: {"jsonrpc":"2.0","id":1,"result":{}}` + "\n\n"), `"result"`},
		{events, strings.NewReader(long), "over 1 MiB"},
		{events, strings.NewReader(strings.Repeat("data:"+long[:maxReply/2]+"\n", 2)), "over 1 MiB"},
		{plain, strings.NewReader(long), "over 1 MiB"},
	} {
		r := Relay{Warn: func(string) {}, Post: func(context.Context, http.Header, []byte) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {c.kind}}, Body: io.NopCloser(c.body)}, nil
		}}
		x, _, _ := r.parse([]byte(request(1, "ping", "")))
		if x.run(t.Context(), "", http.Header{}, nil); len(x.replies) != 1 || !strings.Contains(string(x.replies[0]), c.want) {
			t.Errorf("case %d: got %s, want %s", i, x.replies, c.want)
		}
	}
}

func TestHeldRequestsBlockNothingAndCanBeCancelled(t *testing.T) {
	s := start(t)
	cancel := func(id int) {
		s.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
		<-s.held
	}
	s.send(request("all", "subscriptions/listen", ""))
	<-s.held
	s.ask(request("quick", "ping", ""), `"id":"quick","result"`)
	s.ask(request("all", "ping", ""), "still open")
	for id := range maxOpen - 1 {
		s.send(request(id, "hold", ""))
		<-s.held
	}
	s.ask(request("more", "ping", ""), "requests are open")
	for id := range maxOpen - 1 {
		cancel(id)
	}
	_ = s.in.Close()
	if rest, err := io.ReadAll(s.out); err != nil || len(rest) > 0 {
		t.Errorf("after the input's end: %s, %v", rest, err)
	}
}
