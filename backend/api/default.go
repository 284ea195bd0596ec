package api

// DefaultSandbox asks for the sandbox that belongs to the caller and a project.
type DefaultSandbox struct {
	Project Text   `json:"project,omitempty" doc:"An absolute path, or the folder's name of one of the token's projects. Without it, the token's only project, or none if it has none."`
	Profile string `json:"profile,omitempty" doc:"The profile that it gets if it is new, and must have if it is not."`
}

// AuditToolCalled is the type of the entry for a call over MCP. Its Detail names the tool and any failure.
const AuditToolCalled = "tool.called"
