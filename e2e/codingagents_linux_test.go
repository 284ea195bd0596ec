package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// codingScript is an agent that runs each line that it reads.
const codingScript = `#!/bin/sh
echo "started with: $*"
touch ~/.history
while read -r line; do eval "$line"; done
`

const codingPreset = `version: 1
title: Scripted
program:
  name: scripted
  folders: [.scripted/bin]
  install:
    - |
      mkdir -p ~/.local/bin && cd ~/.local/bin
      printf '#!/bin/sh\necho installed by $(cat ~/.local/installer)\n' > scripted
      chmod +x scripted && cat /proc/sys/kernel/random/uuid > ../installer
args: [--yes]
resume: {args: [--continue], history: .hist*}
quiet: 500ms
unasked: [Tips.example.test]
keys: [{secret: SCRIPTED_KEY, hosts: [model.example.test]}]
files:
  - {path: .scripted/NOTES.md, briefing: true}
  - {path: .scripted/auth.json, with: SCRIPTED_KEY, set: {key: "${key}"}}
`

func codingAgent(w *harness.World) api.CodingAgent {
	var sandbox api.Sandbox
	w.CLI("inspect", "work", "--json").JSON(&sandbox)
	return *sandbox.Agent
}

func codingAwait(w *harness.World, status api.AgentStatus) {
	w.Eventually("the agent is "+string(status), func() bool { return codingAgent(w).Status == status })
}

func codingWorld(w *harness.World) {
	w.Write(filepath.Join(w.Paths().Presets(), "scripted.yaml"), codingPreset)
	w.Chmod(w.Write(filepath.Join(w.Home, ".scripted/bin/scripted"), codingScript), 0o755)
	w.Repo(map[string]string{"a.txt": "one\n"})
	w.Setenv("SCRIPTED_KEY", "made-up-key-0123456789")
}

func TestCodingAgentInAScript(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		codingWorld(w)
		for want, args := range map[string][]string{
			"Add --store-key": {"scripted"}, "Choose one of": {"nobody"}, "needs an agent": {}, "after --": {"scripted", "fix it"},
			"exclude each other": {"--resume", "work", "--mem", "1g"}, "no sandbox": {"--resume", "work"},
		} {
			if got := w.Draftbox(append([]string{"agent"}, args...)...); got.Code != 125 || !strings.Contains(got.Stderr, want) {
				t.Errorf("%q: %s", args, got)
			}
		}
		if left := w.MustDraftbox("ls") + w.MustDraftbox("secret", "ls"); left != "" {
			t.Errorf("a refusal left %s", left)
		}
		got := w.CLI("agent", "scripted", "--name", "work", "--net", "listed", "--store-key", "--", "-p", "a b").Stdin("echo two >> a.txt\nexit 3\n").Run()
		if got.Code != 3 || got.Stdout != "started with: --yes -p a b\n" || !strings.Contains(got.Stderr, "with 1 change") || !strings.Contains(got.Stderr, "draftbox diff work") {
			t.Fatal(got)
		}
		w.MustDraftbox("fork", "work", "copy")
		w.MustDraftbox("stop", "copy")
		got = w.CLI("agent", "--resume", "copy").Stdin(`grep -c "$SCRIPTED_KEY" ~/.scripted/auth.json; grep -o 'draftbox allow [a-z]*' ~/.scripted/NOTES.md` + "\n").Run()
		if got.Stdout != "started with: --yes --continue\n1\ndraftbox allow copy\n" {
			t.Errorf("a fork lacks the history, or its own placeholder and name: %s", got)
		}
	})
}

func TestCodingAgentIsInstalledOnceOnAnotherMachine(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User, harness.WithStandIn())
	codingWorld(w)
	first := w.MustDraftbox("agent", "scripted", "--name", "work", "--net", "listed", "--store-key")
	if again := w.MustDraftbox("agent", "scripted", "--net", "listed", "--no-project"); !regexp.MustCompile(`^installed by [0-9a-f-]{36}`).MatchString(first) || again != first {
		t.Errorf("first %q, then %q", first, again)
	}
	w.MustDraftbox("snap", "create", "work", "with")
	if again := w.MustDraftbox("agent", "scripted", "--net", "listed", "--template", "work@with"); again != first {
		t.Errorf("from a template: %q", again)
	}
	w.Write(filepath.Join(w.Paths().Presets(), "broken.yaml"), "{version: 1, title: Broken, program: {name: broken, install: [no-such-installer]}}")
	for want, args := range map[string][]string{"need Node and npm": nil, "is not at ~/.local/bin/broken": {"--template", "work@with"}} {
		if got := w.Draftbox(append([]string{"agent", "broken", "--net", "listed"}, args...)...); got.Code != 125 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%q: %s", args, got)
		}
	}
}

func TestCodingAgentOutlastsItsTerminal(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	codingWorld(w)
	terminal := w.CLI("agent", "scripted", "--name", "work", "--net", "listed").StartPTY()
	terminal.Expect("Store it?")
	terminal.Send("y\n")
	terminal.Expect("started with: --yes")
	codingAwait(w, api.AgentWaiting)
	terminal.Send("echo two >> a.txt; git commit -qam two; while ! test -e /tmp/rest; do echo working; sleep 0.02; done; git push\n")
	codingAwait(w, api.AgentWorking)
	run := codingAgent(w).Run
	terminal.Signal(syscall.SIGHUP)
	terminal.Wait()
	w.Kill(w.ManagerPID())
	w.Eventually("ls shows its work", func() bool {
		return regexp.MustCompile(`work +running +scripted +working +1 file, commits`).MatchString(w.MustDraftbox("ls"))
	})
	if got := w.Draftbox("agent", "--resume", "work", "--", "more"); !strings.Contains(got.Stderr, "still running") {
		t.Errorf("a second agent: %s", got)
	}

	terminal = w.CLI("agent", "--resume", "work").StartPTY()
	terminal.Expect("working")
	w.MustDraftbox("exec", "work", "--", "touch", "/tmp/rest")
	terminal.Expect("waits for an answer")
	codingAwait(w, api.AgentWaiting)
	var approvals []api.Approval
	w.CLI("approvals", "--json").JSON(&approvals)
	w.MustDraftbox("deny", approvals[0].ID)
	terminal.Send("\x10\x11")
	terminal.Expect("goes on in sandbox work")
	if got := terminal.Wait(); got.Code != 0 || codingAgent(w).Run != run {
		t.Errorf("it did not return to the same run: %s", got)
	}

	w.MustDraftbox("exec", "work", "-d", "--", "sleep", "1000")
	terminal = w.CLI("attach", "work").StartPTY()
	terminal.Expect("started with")
	terminal.Send("exit 4\n")
	terminal.Expect("draftbox apply work --branch")
	if got := terminal.Wait(); got.Code != 4 || codingAgent(w).Status != api.AgentFinished {
		t.Errorf("its end: %s", got)
	}
	w.Eventually("the events tell of each status", func() bool {
		var activity []api.Activity
		w.HTTP(w.Token("viewer")).Do("GET", "/v1/sandboxes/work/activity", nil).JSON(&activity)
		return !slices.ContainsFunc([]string{api.EventAgentWorking, api.EventAgentWaiting, api.EventAgentFinished}, func(kind string) bool {
			return !slices.ContainsFunc(activity, func(a api.Activity) bool { return a.Event != nil && a.Event.Type == kind })
		})
	})

	got := w.Draftbox("exec", "work", "--", "curl", "-s", "https://tips.example.test")
	if !strings.Contains(got.Stderr, "calls it by itself") {
		t.Errorf("a host that the agent does without: %s", got)
	}

	if name := w.MustDraftbox("agent", "--resume", "work", "-d"); strings.TrimSpace(name) != "work" {
		t.Errorf("-d printed %q", name)
	}
	w.Eventually("it continues", func() bool {
		return strings.Contains(w.MustDraftbox("logs", codingAgent(w).Run), "started with: --yes --continue")
	})
	w.MustDraftbox("stop", "work")
	codingAwait(w, api.AgentFinished)
}
