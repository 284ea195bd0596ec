package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const stdioHello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"my-editor","version":"1"}}}` + "\n"

func stdioRun(script string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"run","arguments":{"command":%q}}}`+"\n", script)
}

func TestStdioAgent(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"sub/a.txt": "one\n"})
		for _, dir := range []string{w.Home, "/", w.State} {
			got := w.CLI("mcp").In(dir).Stdin(stdioHello).Run()
			wantText(t, got.Stdout, `"error":`, "cannot be a project", "--project DIR", `"id":0`)
			if got.Code != 1 {
				t.Errorf("in %s: %s", dir, got)
			}
		}

		agent := w.CLI("mcp").In("sub").Start()
		ask := func(line string) string {
			agent.Send(line)
			return agent.ExpectMatch(`(.+)\n`)[1]
		}
		wantText(t, ask(stdioHello), `"protocolVersion":"2025-06-18"`)
		wantText(t, ask(`{"jsonrpc":"2.0","id":1,"method":"no/such"}`+"\n"), `"code":-32601`)
		wantText(t, ask(stdioRun("echo drafted > sub/a.txt")), `"exit_code":0`)
		w.Kill(w.ManagerPID())
		wantText(t, ask(stdioRun("cat sub/a.txt")), `"stdout":"drafted\n"`)

		// With the agent's empty sandbox and its token, a manager still leaves.
		w.Kill(w.ManagerPID())
		if got := w.CLI("serve", "--idle-exit", "100ms").Run(); got.Code != 0 {
			t.Fatal(got)
		}
		wantText(t, ask(stdioRun("cat sub/a.txt")), `"stdout":"drafted\n"`)

		// A second session is the same agent, and one with another name is not.
		wantText(t, w.CLI("mcp").Stdin(stdioHello+stdioRun("cat sub/a.txt")).Must(), `"stdout":"drafted\n"`)
		wantText(t, w.CLI("mcp", "--name", "other").Stdin(stdioHello+stdioRun("cat sub/a.txt")).Must(), `"stdout":"one\n"`)
		wantText(t, w.CLI("mcp", "--name", "other", "--folder", w.Path("sub")).In("/").Stdin(stdioHello+stdioRun("cat sub/a.txt")).Must(), `"stdout":"one\n"`)
		var tokens []api.Token
		w.CLI("token", "ls", "--json").JSON(&tokens)
		if len(tokens) != 2 || tokens[0].Name != "my-editor" || tokens[0].Role != api.Agent || !tokens[0].Stdio {
			t.Fatalf("the tokens are %+v", tokens)
		}
		wantText(t, w.MustDraftbox("audit"), "my-editor")
		named := api.AgentHeader + ": " + tokens[0].ID
		apiProblem(t, w.HTTP("").Do("GET", "/v1/sandboxes", nil, named), 401, api.CodeUnauthorized)
		apiProblem(t, w.HTTP(w.Token("viewer")).Do("GET", "/v1/sandboxes", nil, named), 403, api.CodeForbidden)

		w.MustDraftbox("token", "rm", tokens[0].ID)
		wantText(t, ask(stdioRun("true")), `"error":`, "was revoked")
		wantText(t, ask(stdioHello), `"error":`, "was revoked")
		agent.CloseInput()
		for line := range strings.Lines(agent.Wait().Stdout) {
			if !json.Valid([]byte(line)) || !strings.Contains(line, `"jsonrpc":"2.0"`) {
				t.Errorf("stdout has %q", line)
			}
		}
	})
}

func TestInstallInAClientAndAtLogin(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		const mine = "{\r\n  // mine\r\n  \"servers\": {}\r\n}\r\n"
		kept := w.Write("../dotfiles/mcp.json", mine)
		w.Chmod(kept, 0o640)
		w.Mkdir("../.config/Code/User")
		link := w.Symlink("../../../dotfiles/mcp.json", "../.config/Code/User/mcp.json")
		w.MustDraftbox("mcp", "install", "cursor", "--project", w.Project)
		w.MustDraftbox("mcp", "install", "cursor", "--profile", "strict")
		wantText(t, w.Read(filepath.Join(w.Home, ".cursor/mcp.json")), `"--project"`, `"strict"`)
		w.MustDraftbox("mcp", "uninstall", "cursor")
		wantText(t, w.MustDraftbox("mcp", "install", "vscode", "--print"), `"${workspaceFolder}"`, filepath.Join(w.Bin, "draftbox"), w.State)
		if w.Read(kept) != mine {
			t.Error("--print wrote")
		}
		w.MustDraftbox("mcp", "install", "VSCode")
		wantText(t, w.Read(kept), "// mine\r\n", `"draftbox": {`)
		w.MustDraftbox("mcp", "uninstall", "vscode")
		info, err := os.Stat(kept)
		if _, linkErr := os.Readlink(link); err != nil || linkErr != nil || info.Mode() != 0o640 || int(info.Sys().(*syscall.Stat_t).Uid) != w.UID || w.Read(kept) != mine {
			t.Errorf("the config is now %q: %v, %v, %v", w.Read(kept), info, err, linkErr)
		}
		w.Chmod(kept, 0o440)
		wantText(t, w.Draftbox("mcp", "install", "vscode").Stderr, "read-only")

		// The manager runs already, without this variable.
		w.CLI("mcp", "install", "codex", "--profile", "strict").Env("CODEX_HOME=" + w.Path("../codex")).Must()
		wantText(t, w.Read("../codex/config.toml"), "[mcp_servers.draftbox]", `"--profile", "strict"`)
		wantText(t, w.CLI("mcp", "install", "claude-desktop").In(w.Home).Run().Stderr, "--project DIR")
		wantText(t, w.Draftbox("mcp", "install", "cursr").Stderr, "`cursor`")

		// What is written is all that a client needs.
		w.MustDraftbox("mcp", "install", "claude-desktop")
		var config struct {
			MCPServers map[string]struct {
				Command string
				Args    []string
				Env     map[string]string
			}
		}
		if err := json.Unmarshal([]byte(w.Read("../.config/Claude/claude_desktop_config.json")), &config); err != nil {
			t.Fatal(err)
		}
		entry := config.MCPServers["draftbox"]
		start := append([]string{"env", "-i", "DRAFTBOX_HOME=" + entry.Env["DRAFTBOX_HOME"], entry.Command}, entry.Args...)
		wantText(t, w.Host(start...).In("/").Stdin(stdioHello).Must(), `"serverInfo"`)
		wantText(t, w.MustDraftbox("token", "ls"), "claude-desktop", w.Project)

		entries := func() string {
			return w.Shell(`find ~/.config -path '*/autostart/*' -o -name '*.service' | sort | xargs -r grep -H '^Exec'`).Must()
		}
		w.CLI("serve", "--at-login").Env("XDG_RUNTIME_DIR=").Must()
		wantText(t, entries(), "autostart/draftbox-", "DRAFTBOX_HOME="+w.State, filepath.Join(w.Bin, "draftbox"))
		// A folder is all that this systemd is.
		session := "XDG_RUNTIME_DIR=" + filepath.Dir(w.Mkdir("../session/systemd"))
		w.CLI("serve", "--at-login").Env(session).Must()
		w.CLI("serve", "--at-login").Env(session).Must()
		if got := entries(); strings.Count(got, "ExecStart=") != 2 || !strings.Contains(got, "default.target.wants/") || strings.Contains(got, "autostart") {
			t.Errorf("with systemd:\n%s", got)
		}
		w.MustDraftbox("serve", "--no-at-login")
		if got := entries(); got != "" {
			t.Errorf("left:\n%s", got)
		}
		w.CLI("serve", "--at-login").Env(session).Must()
		own := strings.TrimSpace(w.Shell("ls ~/.config/systemd/user/*.service").Must())
		w.Write(own, "[Unit]\n")
		for _, flag := range []string{"--at-login", "--no-at-login"} {
			if result := w.CLI("serve", flag).Env(session).Run(); result.Code != 1 || w.Read(own) != "[Unit]\n" {
				t.Errorf("%s over the user's own unit: %s", flag, result)
			}
		}
	})
}
