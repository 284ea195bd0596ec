package api

// AgentHeader holds the id of a stdio agent. A request on the owner's socket
// that carries it has that agent's rights in place of the owner's.
const AgentHeader = "Draftbox-Agent"

// The audit log's entries for a change to an MCP client's config.
const (
	AuditMCPInstalled   = "mcp.installed"
	AuditMCPUninstalled = "mcp.uninstalled"
)

// MCPClientNames lists the clients that Draftbox can be installed in.
func MCPClientNames() []string {
	return []string{"claude-code", "claude-desktop", "codex", "cursor", "vscode"}
}

// MCPClientVars lists the variables that say where the clients keep their config.
func MCPClientVars() []string {
	return []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"}
}

// StdioAgent names an agent that `draftbox mcp` relays for.
type StdioAgent struct {
	Name    string `json:"name" minLength:"1" maxLength:"100"`
	Project Text   `json:"project" doc:"An absolute path."`
	Ceiling string `json:"ceiling,omitempty" doc:"The widest profile that it may use; standard by default."`
}

// MCPClient is a program that can run `draftbox mcp`, and the state of its config.
type MCPClient struct {
	Name         string `json:"name" enum:"claude-code,claude-desktop,codex,cursor,vscode"`
	Title        string `json:"title"`
	File         Text   `json:"file" doc:"The user's config of that client."`
	NeedsProject bool   `json:"needs_project" doc:"It has no working folder, so its entry must name a project."`
	State        string `json:"state" enum:"absent,installed,different,unreadable" doc:"Different: an install would change the entry that it has."`
	Project      Text   `json:"project,omitempty" doc:"The project that its present entry names."`
	Config       string `json:"config,omitempty" doc:"The entry, as a whole file would hold it. Absent where a project is needed and none was given."`
	Changed      bool   `json:"changed,omitempty" doc:"This request wrote the file."`
	Problem      *Error `json:"problem,omitempty" doc:"Why it is unreadable."`
}

// MCPTarget names one client's config.
type MCPTarget struct {
	Client  string `json:"client" enum:"claude-code,claude-desktop,codex,cursor,vscode"`
	HostEnv []Text `json:"host_env,omitempty" maxItems:"100" doc:"The caller's HOME, CODEX_HOME and the like, as NAME=VALUE. Without it the manager's own say where the file is."`
}

// MCPInstall asks for an entry in a client's config.
type MCPInstall struct {
	MCPTarget
	Project Text   `json:"project,omitempty" doc:"An absolute path. Without it the project is the folder that the client has open."`
	Ceiling string `json:"ceiling,omitempty" doc:"The widest profile that the agent may use. Without it the entry keeps the one that it has."`
	Program Text   `json:"program,omitempty" doc:"The absolute path of draftbox. Without it, the one beside the manager."`
	DryRun  bool   `json:"dry_run,omitempty" doc:"Write nothing."`
}
