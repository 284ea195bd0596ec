package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

const toolsKey = "made-up-tool-key-5d1e"

const toolsProfile = `net: none
policy: tools.rego
tools:
  allow: [everything.echo, everything.get-*, web.echo, web.get-sum, brief.echo]
  ask: [everything.get-sum]
  deny: [everything.get-tiny-image]
`

const toolsPolicy = `package draftbox
deny contains "that is rude" if {
	input.kind == "tool"
	input.tool.arguments.message == "rude"
}`

const toolsNode = `import { web, textOf, ToolDenied } from "draftbox-tools";
import * as everything from "draftbox-tools/everything";
const many = await Promise.all(Array.from({ length: 50 }, (_, i) => everything.echo({ message: "n" + i })));
console.log(many.filter((answer, i) => textOf(answer) === "Echo: n" + i).length);
console.log((await everything.getStructuredContent({ location: "Chicago" })).temperature, textOf(await web.getSum({ a: 1, b: 2 })));
console.log(await everything.echo({ message: "rude" }).catch((error) => error instanceof ToolDenied), "getTinyImage" in everything);
console.log(await everything.echo({ message: "x".repeat(2e6) }).catch((error) => error.code));
`

// toolsPython also goes round the modules, as a program that wants more would.
const toolsPython = `import json, socket
from draftbox_tools import everything, web, text_of
print(everything.get_structured_content(location="New York")["temperature"], text_of(web.echo(message="é")))
for server, tool in ("everything", "toggle-simulated-logging"), ("everything", "get-tiny-image"), ("web", "get-env"), ("none", "echo"), ("web", "echo"):
    with socket.socket(socket.AF_UNIX) as raw:
        raw.connect("/run/draftbox/tools/socket")
        raw.sendall(json.dumps({"v": 1, "server": server, "tool": tool, "arguments": {"message": "raw"}}).encode())
        raw.shutdown(socket.SHUT_WR)
        print(json.load(raw.makefile()).get("error", {}).get("code"))
`

func TestToolsAsCode(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	w.Setenv("CANARY", "the manager's")
	w.Repo(map[string]string{"use.mjs": toolsNode, "use.py": toolsPython})
	script := toolsEverything(t, w)
	address := toolsServeHTTP(t, w, script, toolsKey)
	secretsSet(w, toolsKey, "TOOL_KEY")
	secretsSet(w, toolsKey, "OTHER_KEY", "--host", "other.example.test")
	w.MustDraftbox("tool", "add", "everything", "--secret", "API_KEY=TOOL_KEY", "--env", "LEVEL=low", "--", "node", script)
	w.MustDraftbox("tool", "add", "brief", "--timeout", "1s", "--", "node", script)
	wantRefusal(t, w.Draftbox("tool", "add", "web", "--url", address), 1, "Unauthorized")
	wantRefusal(t, w.Draftbox("tool", "add", "web", "--url", address, "--header", "Authorization: Bearer {OTHER_KEY}"), 1, "is not for 127.0.0.1")
	w.MustDraftbox("tool", "add", "web", "--url", address, "--header", "Authorization: Bearer {TOOL_KEY}")
	wantRefusal(t, w.Draftbox("tool", "add", "web", "--", "true"), 1, "already")
	wantRefusal(t, w.Draftbox("tool", "add", "broken", "--secret", "TOOL_KEY", "--", "sh", "-c", `echo "bad key $TOOL_KEY" >&2; exit 3`), 1,
		"it ended (exit status 3). It last wrote: bad key "+strings.Repeat("*", len(toolsKey)))

	w.Write(filepath.Join(w.Paths().Profiles(), "tools.rego"), toolsPolicy)
	w.Write(filepath.Join(w.Paths().Profiles(), "tooled.yaml"), toolsProfile)
	w.MustDraftbox("create", "--name", "work", "--profile", "tooled")
	tool := func(args ...string) *harness.Command {
		return w.CLI(append([]string{"exec", "work", "--", "draftbox-tool"}, args...)...)
	}

	// Through the modules and the command.
	wantEqual(t, "Node", w.MustDraftbox("exec", "work", "--", "node", "use.mjs"), "50\n36 The sum of 1 and 2 is 3.\ntrue false\ntoo_large\n")
	wantEqual(t, "Python", w.MustDraftbox("exec", "work", "--", "python3", "use.py"), "33 Echo: é\n"+strings.Repeat("denied_by_policy\n", 4)+"None\n")
	wantEqual(t, "the command", tool("web", "echo", "-").Stdin("\ufeff{\r\n\"message\": \"hi\"}\r\n").Must(), "Echo: hi\n")
	wantEqual(t, "the list", shIn(w, "work", "draftbox-tool list web | cut -f 1,2").Must(), "web\techo\nweb\tget-sum\n")
	approvalResult(t, tool("everything", "echo").Run(), 1, "message")
	approvalResult(t, tool("everything", "echo", "[").Run(), 125, "not a JSON object")
	approvalResult(t, tool("everything", "get-none").Run(), 125, "has no tool")
	approvalResult(t, tool("everything", "echo", `{"message": "rude"}`).Run(), 126, "that is rude", "blocked the tool everything.echo")
	wantEqual(t, "the draft", w.MustDraftbox("diff", "work"), "")
	if listed := toolsShow(w, "everything"); !slices.Equal(listed.Sandboxes, []string{"work"}) ||
		slices.ContainsFunc(listed.Tools, func(each api.Tool) bool {
			return strings.Contains(each.Name, "roots") || strings.Contains(each.Name, "-request")
		}) {
		t.Errorf("the server was offered roots, sampling or elicitation, or misses its sandbox: %+v", listed)
	}

	// The server has its key, and nothing else does.
	env := tool("everything", "get-env").Must()
	if !strings.Contains(env, `"API_KEY": "`+strings.Repeat("*", len(toolsKey))+`"`) || !strings.Contains(env, `"LEVEL": "low"`) || strings.Contains(env, "CANARY") {
		t.Errorf("the server's environment: %s", env)
	}
	wantEqual(t, "the key inside", shIn(w, "work", "grep -rlsF -D skip made-up-tool-ke''y /run /proc/[0-9]*/environ | wc -l").Must(), "0\n")
	secretsNowhere(t, w, toolsKey)

	toolsAskAPerson(t, w, tool)
	toolsReachOnlyWhatIsNamed(t, w)

	// A server that is killed, and one that hangs.
	killed := toolsShow(w, "everything").PID
	egressMust(0, syscall.Kill(killed, syscall.SIGKILL))
	w.Eventually("the crash shows", func() bool {
		problem := toolsShow(w, "everything").Problem
		return problem != nil && strings.Contains(problem.Message, "(signal: killed). It last wrote: Starting")
	})
	wantEqual(t, "after the crash", tool("everything", "echo", `{"message": "again"}`).Must(), "Echo: again\n")
	hung := toolsShow(w, "brief").PID
	egressMust(0, syscall.Kill(hung, syscall.SIGSTOP))
	approvalResult(t, tool("brief", "echo", `{"message": "`+strings.Repeat("x", 100_000)+`"}`).Run(), 124, "did not answer within 1s", "starts it again")
	w.Eventually("the hung server is started again", func() bool { return tool("brief", "echo", `{"message": "again"}`).Run().Stdout == "Echo: again\n" })

	var activity []api.Activity
	w.HTTP(w.Token("viewer")).Do("GET", "/v1/sandboxes/work/activity", nil).JSON(&activity)
	if !slices.ContainsFunc(activity, func(a api.Activity) bool {
		return a.Event != nil && a.Event.Type == api.EventToolInvoked && strings.HasPrefix(a.Event.Detail, "brief.echo failed (tool_timeout)")
	}) {
		t.Error("the timeline lacks the call that hung")
	}
	approvalResult(t, w.Draftbox("audit", "export"), 0, `"tool.allowed"`, `"tool.refused"`, "web.get-sum succeeded", "TOOL_KEY for the tool server web")

	// Revoking a key, removing a server and shutting down each end its process.
	pids := []int{hung, toolsShow(w, "everything").PID, toolsShow(w, "brief").PID}
	w.MustDraftbox("secret", "rm", "TOOL_KEY")
	approvalResult(t, tool("everything", "echo").Run(), 125, "there is no secret")
	w.MustDraftbox("tool", "rm", "web")
	approvalResult(t, tool("web", "echo").Run(), 125, "there is no tool server")
	w.EndManager()
	for _, pid := range pids {
		if _, err := os.Stat(fmt.Sprint("/proc/", pid)); pid == 0 || err == nil {
			t.Errorf("the server %d of %v outlives the manager", pid, pids)
		}
	}
	wantEqual(t, "the list of a server that is not running", shIn(w, "work", "draftbox-tool list brief | cut -f 2").Must(), "echo\n")
	wantEqual(t, "its state", toolsShow(w, "brief").State, api.ToolServerIdle)
}

func toolsAskAPerson(t *testing.T, w *harness.World, tool func(...string) *harness.Command) {
	const sum, action = `{"b": 9, "a": 1, "b": 2}`, `everything.get-sum {"a":1,"b":2}`
	approvalResult(t, tool("everything", "get-sum", sum).Run(), 126, "nobody is watching", "draftbox allow work tool:everything.get-sum")
	watcher := approvalWatcher(w)
	defer watcher.Signal(syscall.SIGTERM)

	// One answer lets one of two like calls through.
	twice := w.CLI("exec", "work", "--", "sh", "-c", `draftbox-tool everything get-sum "$0" & draftbox-tool everything get-sum "$0"; wait`, sum).Start()
	asked := approvalNext(t, watcher, action)
	if asked.Kind != api.KindTool || asked.Run == "" || asked.Rule != "tools.ask: everything.get-sum" || twice.Stdout() != "" {
		t.Errorf("%+v", asked)
	}
	w.MustDraftbox("approve", asked.ID)
	w.MustDraftbox("deny", approvalNext(t, watcher, action).ID, "--reason", "once is enough")
	if got := twice.Wait(); got.Stdout != "The sum of 1 and 2 is 3.\n" || !strings.Contains(got.Stderr, "once is enough") {
		t.Error(got)
	}

	leaving := tool("everything", "get-sum", `{"a": 5, "b": 5}`).Start()
	w.MustDraftbox("kill", approvalNext(t, watcher, `"a":5`).Run)
	leaving.Wait()
	w.Eventually("the question is withdrawn", func() bool { return len(approvalList(w)) == 0 })

	granted := tool("everything", "get-sum", `{"a": 2, "b": 2}`).Start()
	w.MustDraftbox("approve", approvalNext(t, watcher, `"a":2`).ID, "--scope", "sandbox")
	approvalResult(t, granted.Wait(), 0, "is 4")
	approvalResult(t, tool("everything", "get-sum", `{"a": 3, "b": 3}`).Run(), 0, "is 6")
	// A grant answers a question, and brings no tool in reach.
	w.MustDraftbox("allow", "work", "tool:*")
	approvalResult(t, tool("web", "get-env").Run(), 126, "does not name it")
}

func toolsReachOnlyWhatIsNamed(t *testing.T, w *harness.World) {
	approvalResult(t, w.Draftbox("run", "--", "sh", "-c", "test ! -e /run/draftbox/tools && test ! -e /node_modules"), 0)
	approvalResult(t, w.Draftbox("run", "--tool", "wbe", "--", "true"), 0, `no tool matches "wbe.*"`)
	agent := w.HTTP(w.Token("agent"))
	apiProblem(t, agent.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "tools": []string{"web"}}), 403, api.CodeForbidden)

	// The image has no program at all.
	w.MustDraftbox("image", "import", w.Write(filepath.Join(w.Dir, "bare.tar"), string(rootfsTar(map[string]string{"bare": ""}))), "bare")
	wantEqual(t, "on an image", w.MustDraftbox("run", "--no-project", "--image", "bare", "--tool", "WEB", "--", "draftbox-tool", "web", "echo", `{"message": "bare"}`), "Echo: bare\n")
}
