package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

var server = Server{Program: `/opt/it's "here"\draftbox`, Project: "/src/é <&>", Env: map[string]string{"DRAFTBOX_HOME": "/state"}}

// holding returns a client's config in a scratch home, with that content.
func holding(t *testing.T, name, content string) Config {
	t.Helper()
	c, err := Find(name, []string{"HOME=" + t.TempDir(), "USERPROFILE=" + t.TempDir()})
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(c.file), 0o700))
	must(t, os.WriteFile(c.file, []byte(content), 0o600))
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, c Config) string {
	t.Helper()
	data, err := os.ReadFile(c.file)
	must(t, err)
	return string(data)
}

// isInsertion reports whether after is before with one stretch added.
func isInsertion(before, after string) bool {
	same := 0
	for same < len(before) && same < len(after) && before[same] == after[same] {
		same++
	}
	return len(after) > len(before) && strings.HasSuffix(after, before[same:])
}

func TestInstallAddsOnlyItsEntry(t *testing.T) {
	for _, c := range []struct {
		client, text string
		// restored says that an uninstall gives the very same bytes back.
		restored bool
	}{
		{"vscode", "// mine\n{\n\t\"servers\": { // here\n\t\t/* a */ \"a\": {\"n\": 1e400}, // b\n\t},\n\t\"inputs\": [],\n} // end", true},
		{"vscode", bom + "{\r\n    \"servers\": {\r\n        \"a\": {}\r\n    }\r\n}\r\n", true},
		{"cursor", "{\n  \"mcpServers\": {}\n}\n", true},
		{"cursor", "{\n  \"mcpServers\": {\n    // none yet\n  }\n}\n", true},
		{"cursor", `{"mcpServers":{"a":{}},"mcpServers":{"b":{}}}`, false},
		{"claude-code", "{\n  \"projects\": {\"/p\": {\"mcpServers\": {\"draftbox\": 1}}}\n}", false},
		{"claude-desktop", "", false},
		{"claude-desktop", " \n", false},
		{"codex", "", true},
		{"codex", bom + "# mine\r\nmodel = 'o'  # too\r\n\r\n[mcp_servers.a]\r\nargs = [\r\n  'x', # y\r\n]\r\n", true},
		{"codex", "note = '''\n[mcp_servers.draftbox]\ncommand = 1\n'''\n[[list]]\nat = 1979-05-27T07:32:00Z\n", true},
		{"codex", "mcp_servers.a.command = 'a' # no newline", false},
	} {
		config := holding(t, c.client, c.text)
		if changed, err := config.Install(server); err != nil || !changed {
			t.Fatalf("%q: %v, %v", c.text, changed, err)
		}
		after := content(t, config)
		bareNewline := strings.Count(after, "\n") != strings.Count(after, "\r\n")
		if !isInsertion(c.text, after) || strings.Contains(c.text, "\r") && bareNewline {
			t.Errorf("%q became %q", c.text, after)
		}
		if got := config.Describe(server); got.State != "installed" || string(got.Project) != server.Project {
			t.Errorf("%q: %+v", after, got)
		}
		if changed, err := config.Install(server); err != nil || changed || content(t, config) != after {
			t.Errorf("%q again: %v, %v", c.text, changed, err)
		}
		changed, err := config.Uninstall()
		if !changed || err != nil || config.Describe(server).State != "absent" || c.restored && content(t, config) != c.text {
			t.Errorf("%q was left as %q: %v", c.text, content(t, config), err)
		}
	}
}

func TestUpdateKeepsWhatTheUserAdded(t *testing.T) {
	s := Server{Program: "/new", Env: map[string]string{"DRAFTBOX_HOME": "/state"}}
	for _, c := range []struct{ client, before, after, removed string }{
		{
			"codex",
			"[ mcp_servers . \"draftbox\" ] # ours\ncommand = '/old' # moved\nargs = [\n 'mcp',\n '--profile=strict',\n]\ntimeout = 5\n" +
				"[mcp_servers.draftbox.env]\nKEY = 'k'\n\n# next\n[other]\n",
			"[ mcp_servers . \"draftbox\" ] # ours\nenv = { DRAFTBOX_HOME = \"/state\", KEY = \"k\" }\ncommand = \"/new\" # moved\n" +
				"args = [\"mcp\", \"--name\", \"codex\", \"--profile\", \"strict\"]\ntimeout = 5\n\n# next\n[other]\n",
			" # ours\n # moved\n\n# next\n[other]\n",
		},
		{
			"claude-code",
			`{"mcpServers": {"a": {} /* a */, "draftbox": {"type": "stdio", "command": "/old" /* moved */, "args": [], "env": {"DRAFTBOX_HOME": "/state"}, "timeout": 5}}}`,
			`{"mcpServers": {"a": {} /* a */, "draftbox": {"type": "stdio", "command": "/new" /* moved */, "args": ["mcp", "--name", "claude-code"], "env": {"DRAFTBOX_HOME": "/state"}, "timeout": 5}}}`,
			`{"mcpServers": {"a": {} /* a */ }}`,
		},
	} {
		config := holding(t, c.client, c.before)
		if got := config.Describe(s); got.State != "different" || strings.Contains(got.Config, "KEY") {
			t.Errorf("%s: %+v", c.client, got)
		}
		if _, err := config.Install(s); err != nil || content(t, config) != c.after {
			t.Errorf("%v\n got %q\nwant %q", err, content(t, config), c.after)
		}
		if _, err := config.Uninstall(); err != nil || content(t, config) != c.removed {
			t.Errorf("%v\n got %q\nwant %q", err, content(t, config), c.removed)
		}
	}
}

func TestWhatCannotBeEditedIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ client, text, says string }{
		{"cursor", "{\n\"mcpServers\": {", "line"},
		{"cursor", "[]", "not a JSON object"},
		{"cursor", "null", "not a JSON object"},
		{"cursor", "\xff\xfe{\x00}\x00", "cannot be read"},
		{"cursor", `{"mcpServers": []}`, "mcpServers does not hold"},
		{"cursor", `{"mcpServers": {"draftbox": {"url": "http://127.0.0.1:7717/mcp"}}}`, "over HTTP"},
		{"cursor", strings.Repeat("[", 1<<20), "nested"},
		{"cursor", `/*"*/` + strings.Repeat("[", 2*maxDepth), "nested"},
		{"cursor", strings.Repeat("[ // ]\n", 2*maxDepth), "nested"},
		{"codex", "a = 1\nb = ", "line 2"},
		{"codex", "mcp_servers = { a = { command = 'a' } }\n", "cannot edit safely"},
		{"codex", "[mcp_servers]\ndraftbox = { command = 'a' }\n", "cannot edit safely"},
	} {
		config := holding(t, c.client, c.text)
		if _, err := config.Install(server); !api.IsCode(err, api.CodeConflict) || !strings.Contains(err.Error(), c.says) || content(t, config) != c.text {
			t.Errorf("%.60q: %v", c.text, err)
		}
	}
	for client, s := range map[string]Server{"claude-desktop": {Program: "/a"}, "cursor": {Program: "/${HOME}"}, "codex": {Program: "/a\nb"}, "vscode": {Program: "/\xff"}} {
		if holding(t, client, "").Check(s) == nil {
			t.Errorf("%s took %+v", client, s)
		}
	}
}

func TestWhereEachConfigIs(t *testing.T) {
	local := t.TempDir()
	packaged := filepath.Join(local, "Packages", "Claude_abc", "LocalCache", "Roaming", "Claude")
	must(t, os.MkdirAll(packaged, 0o700))
	for _, c := range []struct{ client, goos, name, value, want string }{
		{"claude-code", "linux", "", "", "/h/.claude.json"},
		{"claude-code", "darwin", "CLAUDE_CONFIG_DIR", "/c", "/c/.claude.json"},
		{"codex", "windows", "", "", "/u/.codex/config.toml"},
		{"codex", "linux", "CODEX_HOME", "/c", "/c/config.toml"},
		{"cursor", "darwin", "", "", "/h/.cursor/mcp.json"},
		{"vscode", "linux", "XDG_CONFIG_HOME", "relative", "/h/.config/Code/User/mcp.json"},
		{"vscode", "linux", "XDG_CONFIG_HOME", "/x", "/x/Code/User/mcp.json"},
		{"vscode", "windows", "APPDATA", "/a", "/a/Code/User/mcp.json"},
		{"claude-desktop", "darwin", "XDG_CONFIG_HOME", "/x", "/h/Library/Application Support/Claude/claude_desktop_config.json"},
		{"claude-desktop", "windows", "LOCALAPPDATA", local, packaged + "/claude_desktop_config.json"},
	} {
		if got := fileOf(c.client, c.goos, map[string]string{"HOME": "/h", "USERPROFILE": "/u", c.name: c.value}); got != filepath.FromSlash(c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, err := Find("cursor", nil); err == nil {
		t.Error("a config was found with no home folder")
	}
}
