package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// What one server may list.
const (
	maxTools    = 1000
	maxList     = 4 << 20
	maxToolName = 128
)

// list asks for the server's tools, and keeps them.
func (n *session) list(ctx context.Context) error {
	var tools []api.Tool
	err := within(ctx, func() error {
		size := 0
		for t, err := range n.client.Tools(ctx, nil) {
			if err != nil {
				return err
			}
			tool := n.describe(t)
			size += len(tool.Name) + len(tool.Description) + len(tool.Input) + len(tool.Output)
			if tools = append(tools, tool); len(tools) > maxTools || size > maxList {
				return fmt.Errorf("it lists over %d tools, or over %d MiB", maxTools, maxList>>20)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	tools = slices.DeleteFunc(tools, func(t api.Tool) bool { return t.Name == "" || len(t.Name) > maxToolName })
	slices.SortStableFunc(tools, func(a, b api.Tool) int { return strings.Compare(a.Name, b.Name) })
	n.server.setTools(slices.CompactFunc(tools, func(a, b api.Tool) bool { return a.Name == b.Name }))
	return nil
}

func (n *session) describe(t *mcp.Tool) api.Tool {
	schema := func(value any) json.RawMessage {
		data, err := json.Marshal(value)
		if value == nil || err != nil {
			return nil
		}
		covered, _ := coverJSON(n.known, data)
		return covered
	}
	return api.Tool{Name: n.known.Cover(t.Name), Description: n.known.Cover(t.Description), Input: schema(t.InputSchema), Output: schema(t.OutputSchema)}
}

// relist follows a server's word that its tools have changed, at most once a second.
func (n *session) relist() {
	if n.relisting.Swap(true) {
		return
	}
	time.AfterFunc(time.Second, func() {
		n.relisting.Store(false)
		s := n.server
		s.mu.Lock()
		running := s.session == n
		if s.mu.Unlock(); running {
			ctx, cancel := context.WithTimeout(n.ctx, startTime)
			defer cancel()
			// The old list stands.
			_ = n.list(ctx)
		}
	})
}
