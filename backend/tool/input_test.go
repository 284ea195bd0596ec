package tool

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
)

func TestBadServersAreRefusedWithoutQuotingKeys(t *testing.T) {
	const url, key = "https://example.test/mcp", "made-up-7c41d9e2"
	command := []api.Text{"server"}
	for says, request := range map[string]api.AddToolServer{
		"either a command or a URL": {Command: command, URL: url},
		"takes no variables":        {URL: url, Secrets: []string{"A"}},
		"takes no headers":          {Command: command, Headers: []string{"A: b"}},
		"without a login":           {URL: "https://me:" + key + "@example.test"},
		"on one line":               {URL: url, Headers: []string{"A: b\r\nC: " + key}},
		"belongs to the protocol":   {URL: url, Headers: []string{"MCP-Session-Id: b"}},
		"Authorization looks like":  {URL: url, Headers: []string{"Authorization: Bearer " + key}},
		"network in the clear":      {URL: "http://example.test", Headers: []string{"A: {KEY}"}},
		"not NAME=value":            {Command: command, Env: []api.Text{key}},
		"A looks like a key":        {Command: command, Env: []api.Text{api.Text("A=ghp_" + strings.Repeat("a1B", 12))}},
		"NUL":                       {Command: []api.Text{"a\x00"}},
		"timeout is over":           {Command: command, Timeout: "2h"},
	} {
		if _, err := parseSpec(request); !api.IsCode(err, api.CodeInvalidRequest) || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), key) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
	for _, name := range []string{"", "../a", "a.b", "1a", "_a", "List", "a b", strings.Repeat("a", maxName+1)} {
		if _, err := parseName(name); err == nil {
			t.Errorf("%q was taken for a name", name)
		}
	}
}

func TestARequestHasOneReading(t *testing.T) {
	const start = `{"v": 1, "server": "A", "tool": "b {}", "arguments": `
	r, err := ParseRequest([]byte("\ufeff" + start + `{"to": "me", "n": 9007199254740993, "t\u006f": "<you>"}}` + "\r\n"))
	arguments, _ := Encode(r.Arguments)
	if got := r.ShownName() + " " + string(arguments); err != nil || got != `a."b {}" {"n":9007199254740993,"to":"<you>"}` {
		t.Errorf("%s: %v", got, err)
	}
	for _, line := range []string{
		"", "[]", `{"v": 2, "list": true}`, `{"v": 1, "server": "a"}`, start + "[]}", start + "{}} {}", start + `{}, "argument": {}}`,
		start + `{"n": 1e999999999}}`, start + `{"a": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}}",
	} {
		if _, err := ParseRequest([]byte(line)); err == nil {
			t.Errorf("%.100q was taken", line)
		}
	}
}

func TestAMessageThatWasGivenUpIsNotSentLater(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p := &process{writing: make(chan struct{}, 1)}
	for _, pipe := range []string{"free", "taken"} {
		if pipe == "taken" {
			p.writing <- struct{}{}
		}
		if err := p.Write(ctx, &jsonrpc.Request{Method: "tools/call"}); !errors.Is(err, context.Canceled) {
			t.Errorf("with the pipe %s: %v", pipe, err)
		}
	}
}

func TestKeysAreMaskedInAnySpelling(t *testing.T) {
	known := mask.Known{}.With(`key"é/1234`).With("87654321")
	for text, want := range map[string]string{
		`{"a\\":"\u006bey\"\u00e9\/1234!","n":9007199254740993}`: `{"a\\":"***********!","n":9007199254740993}`,
		`{"87654321":["ODc2NTQzMjE="]}`:                          `{"********":["**********E="]}`,
		`{"n":87654321}`:                                         "",
	} {
		if got, _ := coverJSON(known, []byte(text)); string(got) != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
	log := tail{margin: 16}
	for _, piece := range []string{strings.Repeat("x", 50_000), "8765", "4321", strings.Repeat("y", maxSaid-4)} {
		_, _ = log.Write([]byte(piece))
	}
	if got := log.last(known); len(got) != maxSaid || !strings.HasPrefix(got, "****y") {
		t.Errorf("a key at the cut: %.20s", got)
	}
}
