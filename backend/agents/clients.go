// Package agents puts `draftbox mcp` in the config of MCP clients, and leaves
// the rest of each file as it is, byte for byte.
package agents

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// workspaceFolder is an editor's variable. It may start a server of the user's config anywhere.
const workspaceFolder = "${workspaceFolder}"

type client struct {
	title string
	// table holds the servers, by name.
	table  string
	syntax syntax
	// typed entries name their transport.
	typed bool
	// expands is set where ${NAME} is a variable, which cannot be escaped.
	expands bool
	// folder stands in for the working folder, where no project is named.
	folder       string
	needsProject bool
}

var clients = map[string]client{
	"claude-code":    {title: "Claude Code", table: "mcpServers", syntax: jsonSyntax{}, typed: true, expands: true},
	"claude-desktop": {title: "Claude Desktop", table: "mcpServers", syntax: jsonSyntax{}, needsProject: true},
	"codex":          {title: "Codex", table: "mcp_servers", syntax: tomlSyntax{}},
	"cursor":         {title: "Cursor", table: "mcpServers", syntax: jsonSyntax{}, typed: true, expands: true, folder: workspaceFolder},
	"vscode":         {title: "VS Code", table: "servers", syntax: jsonSyntax{}, typed: true, expands: true, folder: workspaceFolder},
}

// Config is the user's config file of one client. It need not exist.
type Config struct {
	client
	name, file string
}

// Find returns a client's config, where the variables in environ put it.
func Find(name string, environ []string) (Config, error) {
	c, ok := clients[name]
	if !ok {
		return Config{}, api.Errorf(api.CodeInvalidRequest, "there is no client %.100q", name).Hintf("Name one of %s.", strings.Join(api.MCPClientNames(), ", "))
	}
	env := map[string]string{}
	for _, pair := range environ {
		key, value, _ := strings.Cut(pair, "=")
		env[key] = value
	}
	file := fileOf(name, runtime.GOOS, env)
	if !filepath.IsAbs(file) {
		return Config{}, api.Errorf(api.CodeInvalidRequest, "the config of %s would be at %s, which is not an absolute path", c.title, file).
			Hintf("Give HOME, and CLAUDE_CONFIG_DIR or CODEX_HOME if it is set, a whole path.")
	}
	return Config{c, name, file}, nil
}

func fileOf(name, goos string, env map[string]string) string {
	home := env["HOME"]
	apps := filepath.Join(home, ".config")
	switch {
	case goos == "windows":
		home = env["USERPROFILE"]
		apps = cmp.Or(env["APPDATA"], filepath.Join(home, "AppData", "Roaming"))
	case goos == "darwin":
		apps = filepath.Join(home, "Library", "Application Support")
	case filepath.IsAbs(env["XDG_CONFIG_HOME"]):
		apps = env["XDG_CONFIG_HOME"]
	}
	switch name {
	case "claude-code":
		return filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], home), ".claude.json")
	case "claude-desktop":
		if goos == "windows" {
			apps = cmp.Or(packagedApps(env["LOCALAPPDATA"]), apps)
		}
		return filepath.Join(apps, "Claude", "claude_desktop_config.json")
	case "codex":
		return filepath.Join(cmp.Or(env["CODEX_HOME"], filepath.Join(home, ".codex")), "config.toml")
	case "cursor":
		return filepath.Join(home, ".cursor", "mcp.json")
	}
	return filepath.Join(apps, "Code", "User", "mcp.json")
}

// packagedApps returns what Claude Desktop sees as APPDATA if it came as an MSIX package, or "".
func packagedApps(local string) string {
	packages, _ := os.ReadDir(filepath.Join(local, "Packages"))
	for _, p := range packages {
		if !strings.HasPrefix(p.Name(), "Claude_") {
			continue
		}
		apps := filepath.Join(local, "Packages", p.Name(), "LocalCache", "Roaming")
		if _, err := os.Stat(filepath.Join(apps, "Claude")); err == nil {
			return apps
		}
	}
	return ""
}
