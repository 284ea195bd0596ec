package toolcmd

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/wire"
)

type server struct {
	Name  string            `json:"name"`
	Tools []json.RawMessage `json:"tools"`
}

// list prints the tools of one server, or with "" of all.
func list(only string, asJSON bool) error {
	result, err := send(map[string]any{"v": 1, "list": true})
	var all struct{ Servers []server }
	if err == nil {
		err = json.Unmarshal(result, &all)
	}
	if err != nil {
		return err
	}
	servers := slices.DeleteFunc(all.Servers, func(s server) bool { return only != "" && !strings.EqualFold(s.Name, only) })
	if only != "" && len(servers) == 0 {
		return wire.Errorf("not_found", "no tool of a server %q is in reach", only).Hintf("See `%s list`.", wire.ToolCommand)
	}
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(servers)
	}
	var out strings.Builder
	for _, s := range servers {
		for _, raw := range s.Tools {
			var tool struct{ Name, Description string }
			if err := json.Unmarshal(raw, &tool); err != nil {
				return err
			}
			fmt.Fprintf(&out, "%s\t%s\t%.200s\n", s.Name, oneLine(tool.Name), oneLine(tool.Description))
		}
	}
	_, err = os.Stdout.WriteString(out.String())
	return err
}

func printResult(raw json.RawMessage, asJSON bool) (code int, _ error) {
	var result struct {
		Content           []json.RawMessage
		StructuredContent json.RawMessage
		IsError           bool
	}
	if err := json.Unmarshal(raw, &result); err != nil {
		return 0, err
	}
	to, parts := os.Stdout, []string{string(result.StructuredContent)}
	if result.IsError {
		to, code = os.Stderr, exitToolError
	}
	switch {
	case asJSON:
		to, parts = os.Stdout, []string{string(raw)}
	case result.StructuredContent == nil || result.IsError:
		parts = nil
		for _, item := range result.Content {
			var text struct{ Type, Text string }
			if json.Unmarshal(item, &text) != nil || text.Type != "text" {
				text.Text = string(item)
			}
			parts = append(parts, text.Text)
		}
	}
	for _, part := range parts {
		if _, err := fmt.Fprintln(to, strings.TrimSuffix(part, "\n")); err != nil {
			return 0, err
		}
	}
	return code, nil
}
