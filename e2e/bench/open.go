//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
)

const httpTarget, mcpTarget = 3, 4

// benchOpen times a run as an agent makes it, on a connection that stays open.
func (l *lab) benchOpen(ctx context.Context, s settings) error {
	p, err := l.newProject(ctx, 10)
	if err != nil {
		return err
	}
	info, token, err := l.token(ctx, api.CreateToken{Role: api.Agent, Projects: []api.Text{api.Text(p.dir)}})
	if err != nil {
		return err
	}
	agent, transport := client.New(info.Endpoint, token), new(http.Transport)
	defer agent.Close()
	defer transport.CloseIdleConnections()
	box, err := agent.CreateSandbox(ctx, api.CreateSandbox{Project: api.Text(p.dir)})
	if err != nil {
		return err
	}
	overHTTP := &result{name: "true, over HTTP", against: "fork and exec", target: httpTarget}
	overMCP := &result{name: "true, over MCP", against: "fork and exec", target: mcpTarget}
	plain := l.timer(ctx, p.dir, "/bin/true")
	err = inTurns(ctx, s, s.samples,
		plain.turn(ctx, &overHTTP.baseline, 0),
		timeCall(func() error { return runOver(ctx, agent, box.Name) }).turn(ctx, &overHTTP.ours, 0),
		plain.turn(ctx, &overMCP.baseline, 0),
		timeCall(func() error { return runOverMCP(ctx, transport, info.Endpoint, token) }).turn(ctx, &overMCP.ours, 0))
	// The limit refuses and never delays, so it is in no sample.
	if api.IsCode(err, api.CodeRateLimited) {
		return fmt.Errorf("the token's limit of %d requests a minute binds, so lower -n: %w", api.DefaultRate, err)
	} else if err != nil {
		return err
	}
	return report(fmt.Sprintf("%d samples of a run on an open connection. The rate limit did not bind.", s.samples), overHTTP, overMCP)
}

// runOverMCP is a bare request, so that no client library's time counts. It uses the token's default sandbox.
func runOverMCP(ctx context.Context, transport *http.Transport, endpoint, token string) error {
	const call = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run", "arguments": {"command": ["true"]}}}`
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint+"/mcp", strings.NewReader(call))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	} else if response.StatusCode == http.StatusTooManyRequests {
		return api.Errorf(api.CodeRateLimited, "%s", body)
	}
	var reply struct {
		Result struct {
			StructuredContent struct {
				ExitCode *int `json:"exit_code"`
			}
		}
	}
	err = json.Unmarshal(body, &reply)
	if code := reply.Result.StructuredContent.ExitCode; err != nil || code == nil || *code != 0 {
		return fmt.Errorf("true failed over MCP: %s: %s", response.Status, body)
	}
	return nil
}
