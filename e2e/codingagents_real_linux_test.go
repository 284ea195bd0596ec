package e2e

import (
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// codingInstall puts the real agents first on the user's PATH, as a global npm install.
func codingInstall(t *testing.T, w *harness.World) {
	t.Helper()
	source, prefix := strings.TrimSpace(outputAtRoot(t, nil, "build/agents.sh")), filepath.Join(w.Dir, "npm")
	copyTool(t, source, prefix)
	for _, name := range []string{"claude", "codex"} {
		if _, err := os.Stat(filepath.Join(prefix, "bin", name)); err != nil {
			t.Fatal(err)
		}
	}
	w.Setenv("PATH", filepath.Join(prefix, "bin")+":"+w.Getenv("PATH"))
}

// codingFence returns the flags that leave a sandbox no address but the server's.
func codingFence(t *testing.T, w *harness.World, server *harness.TLSServer) []string {
	t.Helper()
	var probe api.Sandbox
	w.CLI("create", "--no-project", "--net", "listed", "--allow", "packages", "--json").JSON(&probe)
	w.MustDraftbox("rm", probe.Name)
	flags := append(server.AddHosts(), "--net", "listed")
	for _, rule := range probe.Allow {
		host, _, err := net.SplitHostPort(rule)
		if err != nil {
			t.Fatal(err)
		}
		flags = append(flags, "--add-host", host+":127.0.0.1")
	}
	return flags
}

func TestRealCodingAgentsWorkWithoutTheirKeys(t *testing.T) {
	t.Parallel()
	const login, other = "made-up-login-7c41", "other.example.test"
	w := harness.New(t, harness.User)
	// The push is refused, since nobody watches, and the agent must go on.
	models := &codingModels{command: "echo edited >> a.txt; git push; git commit -qam edit", keys: map[string]string{}, bodies: map[string]string{}}
	server := w.ServeTLS(models, "api.anthropic.com", "api.openai.com", other)
	codingInstall(t, w)
	w.Repo(map[string]string{"a.txt": "one\n"})
	w.Write(".env", login)
	for name, content := range map[string]string{
		".claude/.credentials.json": `{"claudeAiOauth": {"accessToken": "` + login + `"}}`,
		".claude/settings.json":     `{"model": "own-model", "apiKeyHelper": "echo ` + login + `", "env": {"A": "` + login + `"}}`,
		".claude.json":              `{"mcpServers": {"a": {"command": "true", "env": {"A": "` + login + `"}}}}`,
		".claude/CLAUDE.md":         "Own instructions.\r\n",
		".codex/auth.json":          `{"OPENAI_API_KEY": "` + login + `"}`,
		".codex/config.toml":        "model = 'own-model'\n[mcp_servers.a.env]\nA = '" + login + "'\n",
		".codex/AGENTS.md":          "Own instructions.\n",

		".claude/skills/own-skill/SKILL.md": "---\nname: own-skill\ndescription: Own skill.\n---\nTidy.\n",
		".codex/skills/own-skill/SKILL.md":  "---\nname: own-skill\ndescription: Own skill.\n---\nTidy.\n",
	} {
		w.Write(filepath.Join(w.Home, name), content)
	}
	fence := append(codingFence(t, w, server), "--allow", server.Host(other))

	for _, agent := range []struct {
		name, secret, key, host string
		flags, args             []string
	}{
		{
			"claude", "ANTHROPIC_API_KEY", "sk-ant-api03-madeUp0real0key0for0claude0code0", "api.anthropic.com",
			[]string{"--env", "ANTHROPIC_BASE_URL=https://" + server.Host("api.anthropic.com")}, []string{"-p"},
		},
		{
			"codex", "OPENAI_API_KEY", "sk-proj-madeUp0real0key0for0codex0000000", "api.openai.com",
			nil, []string{"exec", "-c", "openai_base_url=https://" + server.Host("api.openai.com") + "/v1"},
		},
	} {
		t.Run(agent.name, func(t *testing.T) {
			w := w.For(t)
			w.CLI("secret", "set", agent.secret, "--host", server.Host(agent.host)).Stdin(agent.key).Must()
			// The user's own variable must not get in either.
			got := w.CLI(slices.Concat([]string{"agent", agent.name, "--name", agent.name}, fence, agent.flags, []string{"--"}, agent.args, []string{"First task."})...).
				Env(agent.secret + "=" + agent.key).Run()
			if got.Code != 0 || strings.TrimSpace(got.Stdout) != "All done." || !strings.Contains(got.Stderr, "1 change and new commits") ||
				!strings.Contains(got.Stderr, "draftbox apply "+agent.name) || !strings.Contains(got.Stderr, "blocked the command git push") {
				t.Fatal(got)
			}
			if diff := w.MustDraftbox("diff", agent.name); !strings.Contains(diff, "+edited") || strings.Count(diff, "diff --git") != 1 || w.Read("a.txt") != "one\n" {
				t.Errorf("the edit is not the draft's one change: %s", diff)
			}
			keys, bodies := models.seen(agent.host)
			for _, want := range []string{"own-model", "Own instructions.", "own-skill", "draftbox allow " + agent.name, `hidden: \".env\"`} {
				if !strings.Contains(bodies, want) {
					t.Errorf("the model was not sent %q", want)
				}
			}
			placeholder := strings.TrimSpace(w.MustDraftbox("exec", agent.name, "--", "printenv", agent.secret))
			if !strings.Contains(keys, agent.key) || strings.Contains(keys, placeholder) || strings.Contains(keys+bodies, login) {
				t.Errorf("the server saw these keys: %s", keys)
			}

			got = w.Draftbox(slices.Concat([]string{"agent", "--resume", agent.name, "--"}, agent.args, []string{"Second task."})...)
			if _, now := models.seen(agent.host); got.Code != 0 || !strings.Contains(now[len(bodies):], "First task.") || !strings.Contains(now, "Second task.") {
				t.Errorf("the conversation was not continued: %s", got)
			}

			w.CLI("exec", agent.name, "--", "sh", "-c", `curl -sS --cacert /dev/stdin -H "X-Api-Key: $`+agent.secret+`" https://`+server.Host(other)).Stdin(server.CA).Must()
			if keys, _ := models.seen(other); !strings.Contains(keys, placeholder) || strings.Contains(keys, agent.key) {
				t.Errorf("another host saw these keys: %s", keys)
			}

			w.MustDraftbox("snap", "create", agent.name, "done")
			// It comes back in hex, past any mask.
			inside := w.MustDraftbox("exec", agent.name, "--", "sh", "-c", `{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
				find /etc /run /tmp /dev/shm -type f -size -1024k ! -path '/etc/ssl/*' ! -path '/tmp/*/*' -exec cat {} +; } 2>/dev/null | grep -a -e sk- -e made-up | od -An -v -tx1 | tr -d ' \n'`)
			if !strings.Contains(inside, hex.EncodeToString([]byte(placeholder))) || strings.Contains(inside, hex.EncodeToString([]byte(agent.key))) {
				t.Error("the sandbox's environment, processes and own folders lack the placeholder, or hold the key")
			}
			// Homes, drafts, snapshots, logs and the database all lie in the state folder.
			if w.Holding(placeholder) == "" {
				t.Error("the search would find nothing")
			}
			for _, word := range []string{agent.key, login} {
				if found := w.Holding(word); found != "" {
					t.Errorf("%s is in %s", word, found)
				}
			}
		})
	}
}
