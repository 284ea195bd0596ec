package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const (
	oldestRevision = "2024-11-05"
	newestRevision = "2026-07-28"
	// toolBudget is far below 25,000 tokens, even of digits.
	toolBudget = 21_000
)

// toolResult has the fields of every tool's result.
type toolResult struct {
	TraceID                                   string `json:"trace_id"`
	Sandbox, Handle, Next                     string
	Notes                                     []string
	Error                                     *struct{ Code, Message, Hint string }
	Run, Command, State, Reason               string
	Stdout, Stderr                            string
	ExitCode                                  *int   `json:"exit_code"`
	OutputBytes                               int64  `json:"output_bytes"`
	OmittedBytes                              int64  `json:"omitted_bytes"`
	NextOffset                                int64  `json:"next_offset"`
	NextCursor                                string `json:"next_cursor"`
	Content, Encoding, Patch, Snapshot        string
	Profile, Approval, Action                 string
	Line, Replaced                            int
	Moved                                     bool
	Projects                                  []string
	Entries, Matches, Changes, Ports, Blocked []apiObject
	Sandboxes                                 []apiObject

	text    string
	content []sdk.Content
}

// toolUser is an agent with the official client.
type toolUser struct {
	*sdk.ClientSession
	t     *testing.T
	token string
}

type bearerTransport string

func (token bearerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(r)
}

func newToolUser(t *testing.T, w *harness.World, token, revision string) *toolUser {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: w.Endpoint() + "/mcp", HTTPClient: &http.Client{Transport: bearerTransport(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if hello := session.InitializeResult(); hello.ProtocolVersion != revision || !strings.Contains(hello.Instructions, "draft") {
		t.Fatalf("asked for %s, got %+v", revision, hello)
	}
	return &toolUser{session, t, token}
}

// once makes one call, and checks what holds for every result.
func (u *toolUser) once(tool string, arguments apiObject) (r toolResult) {
	u.t.Helper()
	answer, err := u.CallTool(u.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		u.t.Fatalf("%s: %v", tool, err)
	}
	r.text, r.content = answer.Content[0].(*sdk.TextContent).Text, answer.Content
	structured, _ := answer.StructuredContent.(apiObject)
	if err := json.Unmarshal([]byte(r.text), &r); err != nil || r.TraceID == "" || structured["trace_id"] != r.TraceID || len(r.text) > toolBudget ||
		answer.IsError != (r.Error != nil) || r.Error != nil && (r.Error.Message == "" || r.Error.Hint == "") {
		u.t.Fatalf("%s gave a malformed result of %d bytes (%v): %.2000s", tool, len(r.text), err, r.text)
	}
	return r
}

// begin makes a call and waits for its own result, which a busy machine can delay.
func (u *toolUser) begin(tool string, arguments apiObject) toolResult {
	u.t.Helper()
	return u.follow(u.once(tool, arguments), "call_")
}

// follow waits for as long as a result has a handle with that start.
func (u *toolUser) follow(r toolResult, prefix string) toolResult {
	u.t.Helper()
	for deadline := time.Now().Add(harness.Patience); r.Handle != "" && strings.HasPrefix(r.Handle, prefix); {
		if time.Now().After(deadline) {
			u.t.Fatalf("it never ended: %s", r.text)
		}
		r = u.once("wait", apiObject{"handle": r.Handle})
	}
	return r
}

// must returns the result of a call that succeeds, once it has ended.
func (u *toolUser) must(tool string, arguments apiObject) toolResult {
	u.t.Helper()
	r := u.follow(u.once(tool, arguments), "")
	if r.Error != nil {
		u.t.Fatalf("%s: %s", tool, r.text)
	}
	return r
}

// refused checks a call's error, and the parts that it holds.
func (u *toolUser) refused(tool string, arguments apiObject, code api.Code, parts ...string) toolResult {
	u.t.Helper()
	r := u.follow(u.once(tool, arguments), "")
	if r.Error == nil || r.Error.Code != string(code) {
		u.t.Errorf("%s: want %s, got %s", tool, code, r.text)
	}
	u.holds(r.text, parts...)
	return r
}

func (u *toolUser) holds(text string, parts ...string) {
	u.t.Helper()
	wantText(u.t, text, parts...)
}

func (u *toolUser) same(what string, got, want any) {
	u.t.Helper()
	if got != want {
		u.t.Errorf("%s is %.1000q, want %.1000q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// sh returns the output of a line that succeeds.
func (u *toolUser) sh(line string) string {
	u.t.Helper()
	r := u.must("run", apiObject{"command": line})
	if r.ExitCode == nil || *r.ExitCode != 0 {
		u.t.Fatalf("%s: %s", line, r.text)
	}
	return r.Stdout
}

// found returns the paths in every page of a listing or a search.
func (u *toolUser) found(tool string, arguments apiObject) (paths []string) {
	u.t.Helper()
	for {
		r := u.must(tool, arguments)
		for _, item := range append(r.Entries, r.Matches...) {
			paths = append(paths, item["path"].(string))
		}
		if arguments["cursor"] = r.NextCursor; r.NextCursor == "" {
			return paths
		}
	}
}

// pages joins a field of every page.
func (u *toolUser) pages(tool string, arguments apiObject, field func(toolResult) string) string {
	u.t.Helper()
	var all strings.Builder
	for {
		r := u.must(tool, arguments)
		all.WriteString(field(r))
		if arguments["offset"] = r.NextOffset; r.Next == "" {
			return all.String()
		}
	}
}

func (u *toolUser) resource(uri string) (*sdk.ReadResourceResult, error) {
	for {
		page, err := u.ReadResource(u.t.Context(), &sdk.ReadResourceParams{URI: uri})
		if err == nil || !strings.Contains(err.Error(), "not ready yet") {
			return page, err
		}
	}
}
