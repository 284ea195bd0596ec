package rego

import (
	"reflect"
	"strings"
)

// The kinds of [Input].
const (
	KindCommand    = "command"
	KindConnection = "connection"
	KindMount      = "mount"
	KindApply      = "apply"
	KindTool       = "tool"
)

var kinds = []string{KindCommand, KindConnection, KindMount, KindApply, KindTool}

// Input is what a policy is shown: the sandbox, and the one action that Kind
// names. Users' policies depend on its JSON, which docs/rules.md describes.
type Input struct {
	Kind       string      `json:"kind"`
	Sandbox    Sandbox     `json:"sandbox"`
	Command    *Command    `json:"command,omitempty"`
	Connection *Connection `json:"connection,omitempty"`
	Mount      *Mount      `json:"mount,omitempty"`
	Apply      *Apply      `json:"apply,omitempty"`
	Tool       *Tool       `json:"tool,omitempty"`
}

// Sandbox is where the action comes from.
type Sandbox struct {
	Name    string `json:"name"`
	Profile string `json:"profile"`
	Project string `json:"project"`
}

// Command is one program that is to start.
type Command struct {
	// Program is the last part of its path.
	Program string   `json:"program"`
	Args    []string `json:"args"`
	Argv    []string `json:"argv"`
}

// Connection is one to a host, or to "localhost" for a port of the user's computer.
type Connection struct {
	Host string `json:"host"`
	Port int    `json:"port"`
}

// Mount is a path of the host that is to be shown, "ro" or "rw".
type Mount struct {
	Host  string `json:"host"`
	Guest string `json:"guest"`
	Mode  string `json:"mode"`
}

// Apply is a write to the user's files, by "apply", "branch" or "promote".
type Apply struct {
	Via     string   `json:"via"`
	Changes []Change `json:"changes"`
}

// Change is a path, with the status "A", "M" or "D".
type Change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// Tool is a call of a tool of an MCP server.
type Tool struct {
	Server    string         `json:"server"`
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
}

// schemaOf lets the compiler refuse a misspelt field, which would otherwise never match.
func schemaOf(t reflect.Type) map[string]any {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return map[string]any{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Struct:
		properties := map[string]any{}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			properties[name] = schemaOf(field.Type)
		}
		return map[string]any{"type": "object", "properties": properties}
	case reflect.Map:
		return map[string]any{"type": "object"}
	case reflect.Int:
		return map[string]any{"type": "number"}
	default:
		return map[string]any{"type": "string"}
	}
}
