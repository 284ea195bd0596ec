package api

import (
	"encoding/json"
	"time"
)

// The states of a [ToolServer].
const (
	// ToolServerIdle is not running. The next call starts it.
	ToolServerIdle     = "idle"
	ToolServerStarting = "starting"
	ToolServerRunning  = "running"
	// ToolServerFailed crashed, hung or did not start. A later call starts it again.
	ToolServerFailed = "failed"
)

// Why a call of a tool has no result.
const (
	// CodeToolServerFailed says that the server did not start, or ended during the call.
	CodeToolServerFailed Code = "tool_server_failed"
	CodeToolTimeout      Code = "tool_timeout"
	// CodeToolFailed says that the server answered with an error of the protocol.
	CodeToolFailed Code = "tool_failed"
)

// The events about tools. Their detail starts with the server's name, or for a call with SERVER.TOOL.
const (
	EventToolAdded   = "tool.added"
	EventToolRemoved = "tool.removed"
	// EventToolChanged tells that a server's state or its list of tools has changed.
	EventToolChanged = "tool.changed"
	// EventToolInvoked tells of a call from a sandbox that has ended, with its outcome and its arguments.
	EventToolInvoked = "tool.invoked"
)

// AddToolServer registers an MCP server. It has a command or a URL.
type AddToolServer struct {
	Name    string   `json:"name" maxLength:"200" doc:"Lower-case letters, digits, '_' and '-', 40 at most, with a letter first."`
	Command []Text   `json:"command,omitempty" maxItems:"256" doc:"A program on the host that speaks MCP over stdio."`
	URL     string   `json:"url,omitempty" maxLength:"2048" doc:"An endpoint that speaks MCP over streamable HTTP."`
	Env     []Text   `json:"env,omitempty" maxItems:"64" doc:"For a command: NAME=value. It is stored in the clear."`
	Secrets []string `json:"secrets,omitempty" maxItems:"64" doc:"For a command: SECRET, which sets the variable of that name, or VARIABLE=SECRET."`
	Headers []string `json:"headers,omitempty" maxItems:"64" doc:"For a URL: 'Name: value', in which {SECRET} stands for a secret's value."`
	Timeout string   `json:"timeout,omitempty" example:"5m" doc:"How long a call may take. It is 60s by default."`
	Path    Text     `json:"search_path,omitempty" doc:"For a command: its PATH. Without it, the manager's."`
}

// ToolServer is an MCP server that runs outside every sandbox.
type ToolServer struct {
	Name           string    `json:"name"`
	Command        []Text    `json:"command,omitempty"`
	URL            string    `json:"url,omitempty"`
	Env            []Text    `json:"env,omitempty"`
	Secrets        []string  `json:"secrets,omitempty" doc:"VARIABLE=SECRET."`
	Headers        []string  `json:"headers,omitempty" doc:"With the names of secrets, never their values."`
	TimeoutSeconds float64   `json:"timeout_seconds"`
	CreatedAt      time.Time `json:"created_at"`

	State   string   `json:"state" enum:"idle,starting,running,failed"`
	PID     int      `json:"pid,omitempty" doc:"That of a command that is running."`
	Problem *Warning `json:"problem,omitempty" doc:"Why it failed, with the end of its stderr. It comes from the server, and is never trusted."`

	ToolCount int       `json:"tool_count"`
	Tools     []Tool    `json:"tools,omitempty" doc:"The list of servers leaves them out."`
	ListedAt  time.Time `json:"listed_at" doc:"When its tools were last found to have changed."`
	Sandboxes []string  `json:"sandboxes" doc:"The names of those that may call one of its tools."`
}

// Tool is as its server describes it. None of it is trusted.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input_schema,omitempty" doc:"The JSON Schema of its arguments."`
	Output      json.RawMessage `json:"output_schema,omitempty" doc:"The JSON Schema of its structured result."`
}

// ToolRules are patterns of SERVER.TOOL, in which * stands for any characters.
// The strictest that matches wins, and a tool that none matches is out of reach.
type ToolRules struct {
	Allow []string `json:"allow,omitempty"`
	Ask   []string `json:"ask,omitempty"`
	Deny  []string `json:"deny,omitempty"`
}
