// Package stubs writes the JavaScript and Python packages through which code in a sandbox calls tools.
//
// All that a server says is untrusted. It enters the code in three ways only: as an identifier from
// names.go, or as a string or a comment from text.go.
package stubs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// The folders of the two packages, with which the paths of the files start.
const (
	NodeFolder   = "node_modules/draftbox-tools"
	PythonFolder = "python/draftbox_tools"
)

// MaxTools is the most that one server may have.
const MaxTools = 2000

// Server becomes one module in each package.
type Server struct {
	Name  string
	Tools []Tool
}

// Tool becomes a function. Input and Output are JSON Schemas, and may be missing or malformed.
type Tool struct {
	Name, Description string
	Input, Output     json.RawMessage
}

// A module is a server as both languages see it.
type module struct {
	server    string
	functions []function
}

type function struct {
	tool, doc  string
	js, python string
	// output is nil for a tool that promises no structured result.
	input, output *shape
	records       []*record
}

// Generate returns the files of both packages, by path. The order of servers, tools and keys
// makes no difference. Of two tools with one name, the first counts.
func Generate(servers []Server) (files map[string][]byte, err error) {
	var modules []module
	for _, server := range slices.SortedFunc(slices.Values(servers), func(a, b Server) int { return cmp.Compare(a.Name, b.Name) }) {
		if len(modules) > 0 && modules[len(modules)-1].server == server.Name {
			return nil, fmt.Errorf("two servers are named %q", server.Name)
		}
		if len(server.Tools) > MaxTools {
			return nil, fmt.Errorf("server %q has %d tools, and a module holds %d at most", server.Name, len(server.Tools), MaxTools)
		}
		modules = append(modules, plan(server))
	}
	files = map[string][]byte{}
	writeNode(files, modules)
	writePython(files, modules)
	return files, nil
}

func plan(server Server) module {
	tools := slices.Clone(server.Tools)
	slices.SortStableFunc(tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b Tool) bool { return a.Name == b.Name })
	names := collect(tools, func(tool Tool) string { return tool.Name })
	js, python := jsNames().assign(names), pythonNames().assign(names)
	types := newTypeNames(slices.Concat(js, python))

	m, left := module{server: server.Name}, serverBudget
	for i, tool := range tools {
		granted := min(left, toolBudget)
		r := reader{types: types, prefix: pascal(js[i]), budget: granted}
		f := function{tool: tool.Name, doc: r.doc(tool.Description), js: js[i], python: python[i]}
		f.input = r.schema(tool.Input, "Input")
		if len(tool.Output) > 0 && string(tool.Output) != "null" {
			f.output = r.schema(tool.Output, "Output")
		}
		f.records = r.records
		left -= granted - r.budget
		m.functions = append(m.functions, f)
	}
	return m
}

func serverNames(modules []module) []string {
	return collect(modules, func(m module) string { return m.server })
}

func collect[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
