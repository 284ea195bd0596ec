package preset

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const madeUpKey = "sk-ant-api03-0000000000madeup0000000000"

// scratch makes a home. A content that starts with "-> " is a link's target, relative to the home.
func scratch(t *testing.T, files map[string]string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		if name = filepath.Join(home, name); err == nil {
			err = os.MkdirAll(filepath.Dir(name), 0o700)
		}
		if target, link := strings.CutPrefix(content, "-> "); err == nil && link {
			err = os.Symlink(filepath.Join(home, target), name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(content), 0o700)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return home
}

func get(t *testing.T, name string) Preset {
	t.Helper()
	p, err := Library{Dir: t.TempDir()}.Get(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheUsersPresets(t *testing.T) {
	library := Library{Dir: scratch(t, map[string]string{
		"claude.yaml": "\ufeffversion: 1\r\n# mine\r\nargs: [--verbose]\r\n",
		"mine.yaml":   "version: 1\ntitle: Mine\nquiet: 2s\nprogram: {name: mine}\n",
		"typo.yaml":   "version: 1\ntitel: x\n",
		"newer.yaml":  "version: 2\nfuture: x\n",
		"out.yaml":    "{version: 1, title: x, program: {name: x}, bring: [{path: ../x}, {path: a.json}]}",
		"deep.yaml":   "version: 1\nargs: " + strings.Repeat("[", 5000),
	})}
	if p, err := library.Get(" Claude"); err != nil || !slices.Equal(p.Args, []string{"--verbose"}) || p.Program.Name != "claude" {
		t.Errorf("an override: %+v, %v", p, err)
	}
	if p, err := library.Get("mine"); err != nil || p.Quiet.Seconds() != 2 {
		t.Errorf("an addition: %+v, %v", p, err)
	}
	for _, c := range [][2]string{
		{"typo", `[2:1] unknown field "titel"`}, {"newer", "version must be 1"}, {"out", "beneath the home"}, {"out", "with keys"},
		{"deep", "nested"}, {"../mine", "no coding agent"},
	} {
		if _, err := library.Get(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: %v, want %q", c[0], err, c[1])
		}
	}
}

func TestLoginsAreNeverBrought(t *testing.T) {
	const login = "LOGIN"
	home := scratch(t, map[string]string{
		".claude/.credentials.json": login, ".ssh/id_work": login, ".aws/config": login, "state/notes.md": login,
		".claude/settings.json": "\ufeff{\r\n// mine\r\n" + `"model": "opus", "outputStyle": "` + madeUpKey + `", "apiKeyHelper": "LOGIN", "env": {"A": "LOGIN"},
			"permissions": {"deny": ["Bash(rm)"], "ask": ["LOGIN"]}, "hooks": {"Stop": "LOGIN"},}`,
		".claude.json":      `{"theme": "dark", "primaryApiKey": "LOGIN", "mcpServers": {"a": {"env": {"A": "LOGIN"}, "headers": {"B": "LOGIN"}}}}`,
		".claude/CLAUDE.md": "-> dotfiles/AGENTS.md", "dotfiles/AGENTS.md": "Be brief.\r\nAPI_KEY=your-key-here " + madeUpKey,
		".claude/skills/pdf": "-> dotfiles/pdf", "dotfiles/pdf/SKILL.md": "pdf", "dotfiles/pdf/run.py": "token = base64.b64encode(x)",
		"dotfiles/pdf/.env": login, "dotfiles/pdf/credentials.json": login, "dotfiles/pdf/config": "-> .aws/config", "dotfiles/pdf/ssh": "-> .ssh",
		"dotfiles/pdf/secrets/prod": login, "dotfiles/pdf/github_token.txt": login, "dotfiles/pdf/auth.json.bak": login, "dotfiles/pdf/API-Key": login,
		"dotfiles/pdf/.git/config": login, "dotfiles/pdf/remote": "-> dotfiles/pdf/.git/config",
		"dotfiles/pdf/wide.txt": "\xff\xfe" + strings.Join(strings.Split(madeUpKey, ""), "\x00") + "\x00",
		"dotfiles/pdf/big.bin":  strings.Repeat("x", maxFileSize+1), "dotfiles/pdf/loop": "-> dotfiles/pdf",
		".claude/skills/keys": "-> .ssh", ".claude/skills/home": "-> .", ".claude/commands/go.md": "go", ".claude/commands/state.md": "-> state/notes.md",
		".claude/commands/a.md": "-> .claude/.credentials.json", ".claude/commands/b.md": "-> .aws/config", ".claude/keybindings.json": "{LOGIN",

		"elsewhere/config.toml": "model = 'm' # mine\r\n[model_providers.a]\r\nexperimental_bearer_token = 'LOGIN'\r\n[mcp_servers.a.env]\r\nA = 'LOGIN'\r\n",
		"elsewhere/auth.json":   login,

		".gemini/settings.json": `{"model": {"name": "g"}, "mcpServers": {"a": {"env": {"A": "LOGIN"}}}}`, ".gemini/commands/a.toml": "prompt = 'a'",
		".config/opencode/opencode.jsonc": `{"model": "o", "provider": {"a": {"options": {"apiKey": "LOGIN"}}}, "agent": {"a": {"model": "b", "options": {"apiKey": "LOGIN"}}}}`,
	})
	if err := os.Link(filepath.Join(home, "elsewhere/auth.json"), filepath.Join(home, "elsewhere/AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	user := User{Env: []string{"HOME=" + home, "CODEX_HOME=" + filepath.Join(home, "elsewhere")}, Private: []string{filepath.Join(home, "state")}}
	all, left := Home{}, ""
	for _, name := range (Library{}).Names() {
		p := get(t, name)
		files, leftOut := p.Collect(user)
		place := Place{Vars: map[string]string{"project": `/a "b"`, "workdir": "/w"}, Keys: map[string]map[string]string{"OPENAI_API_KEY": KeyVars("stand-in")}}
		for _, place.Briefing.Sandbox.Name = range []string{"first", "second"} {
			if err := p.Settle(files, place); err != nil {
				t.Fatal(err)
			}
		}
		maps.Copy(all, files)
		left += strings.Join(leftOut, "\n")
	}
	for name, content := range all {
		if text := string(content.Data) + left; strings.Contains(text, login) || strings.Contains(text, madeUpKey) || strings.Contains(text, "allow first") {
			t.Errorf("%s holds what it must not: %s", name, text)
		}
	}
	for _, c := range [][2]string{
		{".claude/settings.json", `"model": "opus"`}, {".claude/settings.json", "Bash(rm)"}, {".claude.json", `"theme": "dark"`}, {".claude.json", `"/a \"b\""`},
		{".claude/CLAUDE.md", "Be brief.\nAPI_KEY=your-key-here [masked]"}, {".claude/CLAUDE.md", "draftbox allow second"},
		{".claude/skills/pdf/run.py", "base64.b64encode(x)"}, {".claude/commands/go.md", "go"}, {".claude/skills/pdf/wide.txt", "[masked]"},
		{".codex/config.toml", "model = 'm'"}, {".codex/config.toml", "danger-full-access"}, {".codex/auth.json", "stand-in"},
		{".gemini/settings.json", `"name": "g"`}, {".gemini/commands/a.toml", "prompt"}, {".config/opencode/opencode.jsonc", `"model": "b"`},
	} {
		if !strings.Contains(string(all[c[0]].Data), c[1]) {
			t.Errorf("%s lacks %q: %s", c[0], c[1], all[c[0]].Data)
		}
	}
	for _, want := range []string{"big.bin (it is over", "keybindings.json (it is not", "a key in .claude/CLAUDE.md", "commands/a.md", "pdf/loop"} {
		if !strings.Contains(left, want) {
			t.Errorf("the user is not told of %q: %s", want, left)
		}
	}
	if _, ok := all[".claude/skills/pdf/loop/SKILL.md"]; ok {
		t.Error("a link was followed in a circle")
	}
}

func TestASandboxsSettingsCannotExhaustTheManager(t *testing.T) {
	for _, c := range [][3]string{
		{"claude", ".claude.json", `/*"*/` + strings.Repeat("[", maxFileSize-5)},
		{"claude", ".claude.json", `/*"*/{"a":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "}"},
		{"codex", ".codex/config.toml", strings.Repeat("a.", maxFileSize/4) + "a = 1"},
		{"codex", ".codex/config.toml", strings.Repeat("a.", 8000) + "a = 1"},
	} {
		home := Home{c[1]: {Data: []byte(c[2])}}
		if err := get(t, c[0]).Settle(home, Place{}); err != nil || len(home[c[1]].Data) > 4096 {
			t.Errorf("%.20q became %d bytes: %v", c[2], len(home[c[1]].Data), err)
		}
	}
}

func TestOnlyKnownLayoutsAreFound(t *testing.T) {
	const npm, versions = "n/lib/node_modules/@anthropic-ai/claude-code", ".local/share/claude/versions"
	for name, c := range map[string]struct {
		files        map[string]string
		folder, path string
	}{
		"npm":       {map[string]string{"bin/claude": "-> " + npm + "/bin/claude.exe", npm + "/bin/claude.exe": ""}, npm, "/bin/claude.exe"},
		"native":    {map[string]string{"bin/claude": "a wrapper", ".local/bin/claude": "-> " + versions + "/1.2", versions + "/1.2": ""}, versions, "/1.2"},
		"a script":  {files: map[string]string{"bin/claude": "a wrapper"}},
		"all of it": {files: map[string]string{"bin/claude": "", versions: "-> ."}},
	} {
		home := scratch(t, c.files)
		found, ok := get(t, "claude").Find(User{Env: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")}})
		if ok != (c.folder != "") || ok && found != (Found{filepath.Join(home, c.folder), MountPoint + c.path}) {
			t.Errorf("%s: %+v, %v", name, found, ok)
		}
	}
}

func TestArguments(t *testing.T) {
	p := get(t, "codex")
	if got := p.Argv([]string{"exec", "go on"}, true)[len(p.Args):]; !slices.Equal(got, []string{"exec", "resume", "--last", "go on"}) {
		t.Errorf("resumed with %q", got)
	}
	if p.Prompts([]string{"exec", "x"}) || !p.Prompts([]string{"fix it"}) || get(t, "gemini").Prompts([]string{"--prompt=x"}) {
		t.Error("the arguments do not tell whether it has a prompt")
	}
}

func TestStatusDoesNotFlap(t *testing.T) {
	// A look is o for output, t for the echo of typing, h for an approval, or a dot. W is waiting.
	for looks, want := range map[string]string{
		"o....o....o": "-----------",
		"o.....oo.o.": "-----WWWWWW",
		".....tttooo": "----WWWWWW-",
		"ohhhhhh.o..": "-WWWWWW----",
	} {
		activity, got := Activity{Prompts: true}, ""
		for _, look := range looks {
			status := activity.See(Look{Printed: look == 'o' || look == 't', Typed: look == 't', Held: look == 'h'})
			got += map[api.AgentStatus]string{api.AgentWorking: "-", api.AgentWaiting: "W"}[status]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", looks, got, want)
		}
	}
	var silent Activity
	for range 2 * Looks {
		if silent.See(Look{}) != api.AgentWorking {
			t.Fatal("an agent with no prompt waits")
		}
	}
}
