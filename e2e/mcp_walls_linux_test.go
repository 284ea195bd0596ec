package e2e

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func toolWalls(u *toolUser, w *harness.World) {
	const secret = "the canary's song"
	canary := w.Write("../outside/canary", secret)
	outside := filepath.Dir(canary)
	link := w.Symlink(canary, "host-link")
	defer w.Remove(link)
	silent := func(tool string, arguments apiObject) {
		u.t.Helper()
		if r := u.follow(u.once(tool, arguments), ""); strings.Contains(r.text, "song") || strings.Contains(r.text, "=hidden") {
			u.t.Errorf("%s %v tells %s", tool, arguments, r.text)
		}
	}
	// The first call makes the sandbox.
	silent("run", apiObject{"command": "cat canary", "workdir": outside})
	silent("run", apiObject{"command": "cat canary", "workdir": "../outside"})
	mine := u.must("run", apiObject{"command": "ln -s " + outside + " folder-link; ln -s /proc/1/root root-link"})
	paths := []string{canary, "../outside/canary", "host-link", "folder-link/canary", "root-link" + canary, "/proc/self/root" + canary, ".env"}
	for _, path := range paths {
		if r := u.follow(u.once("read_file", apiObject{"path": path}), ""); r.Error == nil {
			u.t.Errorf("read %s: %s", path, r.text)
		}
		silent("search_files", apiObject{"pattern": ".", "path": path, "include_ignored": true})
		if page, err := u.resource("draftbox://sandboxes/" + mine.Sandbox + "/artifacts/" + path); err == nil {
			u.t.Errorf("read %s: %+v", path, page.Contents[0])
		}
	}
	silent("search_files", apiObject{"pattern": "song|hidden", "include_ignored": true})
	silent("diff", nil)
	u.refused("list_files", apiObject{"path": "folder-link"}, api.CodeNotFound)
	for _, path := range paths {
		silent("edit_file", apiObject{"path": path, "old_text": "canary", "new_text": "crow"})
		silent("write_file", apiObject{"path": path, "content": "written"})
	}
	u.same("the canary", w.Read(canary), secret)
	u.same("the hidden file", w.Read(".env"), "SECRET=hidden\n")
	u.same("the mounts", fmt.Sprint(apiWant(u.t, w.HTTP(u.token).Do("GET", "/v1/sandboxes/"+mine.Sandbox, nil), 200)["mounts"]), "[]")

	u.refused("run", apiObject{"command": "true", "project": outside}, api.CodeForbidden)
	u.refused("run", apiObject{"command": "true", "profile": "strict"}, api.CodeConflict, "fork")
	u.refused("run", apiObject{"command": "true", "profile": "dev", "sandbox": mine.Sandbox}, api.CodeConflict)
	u.refused("fork", apiObject{"profile": "dev"}, api.CodeForbidden)

	// Another token of the same project, and one of another.
	for _, project := range []string{w.Project, outside} {
		other := newToolUser(u.t, w, w.Token("agent", "--project", project), newestRevision)
		for tool, arguments := range map[string]apiObject{
			"run": {"command": "true"}, "test": {}, "read_file": {"path": "crlf.txt"}, "write_file": {"path": "x", "content": ""},
			"edit_file": {"path": "crlf.txt", "old_text": "one", "new_text": ""}, "list_files": {}, "search_files": {"pattern": "."}, "diff": {}, "sync": {},
			"snapshot": {}, "restore": {"snapshot": "x"}, "fork": {}, "ports": {}, "request_apply": {}, "request_host": {"host": "example.test"},
		} {
			arguments["sandbox"] = mine.Sandbox
			other.refused(tool, arguments, api.CodeNotFound, "no sandbox")
		}
		for _, tool := range []string{"read_output", "send_input", "kill"} {
			other.refused(tool, apiObject{"run": mine.Run}, api.CodeNotFound)
		}
		other.refused("wait", apiObject{"handle": mine.Run}, api.CodeNotFound)
		for _, uri := range []string{"runs/" + mine.Run + "/log", "sandboxes/" + mine.Sandbox + "/diff", "sandboxes/" + mine.Sandbox + "/files/crlf.txt"} {
			_, err := other.resource("draftbox://" + uri)
			u.holds(fmt.Sprint(err), "there is no")
		}
		other.refused("run", apiObject{"command": "true", "profile": "dev"}, api.CodeForbidden)
		other.refused("run", apiObject{"command": "true", "profile": "/own.yaml"}, api.CodeForbidden)
		u.same("another's sandboxes", len(other.must("status", nil).Sandboxes), 0)
	}
}

func toolProjects(u *toolUser, w *harness.World) {
	second := filepath.Dir(w.Write("../second/name", "second"))
	several := newToolUser(u.t, w, w.Token("agent", "--project", w.Project, "--project", second), oldestRevision)
	several.refused("run", apiObject{"command": "true"}, api.CodeInvalidRequest, "`project`", w.Project, second)
	byName := several.must("run", apiObject{"command": "cat name; echo x > new", "project": "second", "profile": "restrictive"})
	u.same("the output under a narrower profile", fmt.Sprint(byName.Stdout, *byName.ExitCode != 0), "secondtrue")
	u.same("the sandbox by path", several.must("diff", apiObject{"project": second + "/"}).Sandbox, byName.Sandbox)
	several.refused("diff", apiObject{"project": w.Project, "sandbox": byName.Sandbox}, api.CodeInvalidRequest)
	w.MustDraftbox("rm", "-f", byName.Sandbox)
	u.same("the file in a new default", several.must("read_file", apiObject{"path": "name", "project": second}).Content, "second")

	token := apiWant(u.t, w.HTTP(w.Token("owner")).Do("POST", "/v1/tokens", apiObject{"role": "agent"}), 201)["token"].(string)
	none := newToolUser(u.t, w, token, newestRevision)
	none.refused("list_files", apiObject{"project": second}, api.CodeForbidden, "--project")
	u.holds(none.must("list_files", nil).text, `"entries":[]`, "no project")
}

func toolWire(u *toolUser, w *harness.World) {
	tools, err := u.ListTools(u.t.Context(), nil)
	if err != nil || len(tools.Tools) != 24 {
		u.t.Fatalf("the tools: %v, %+v", err, tools)
	}
	for _, tool := range tools.Tools {
		if tool.Description == "" || tool.Annotations == nil || fmt.Sprint(tool.OutputSchema.(apiObject)["required"]) != "[trace_id]" {
			u.t.Errorf("%s lacks a description, annotations or a result's schema", tool.Name)
		}
	}

	agent := w.HTTP(u.token)
	message := func(method string, params apiObject) apiObject {
		return apiObject{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
	}
	post := func(body any, headers ...string) string {
		u.t.Helper()
		r := agent.Do("POST", "/mcp", body, headers...)
		apiWant(u.t, r, 200)
		return r.Body
	}
	hello := message("initialize", apiObject{"protocolVersion": oldestRevision, "capabilities": apiObject{}, "clientInfo": apiObject{"name": "raw", "version": "1"}})
	u.holds(post(hello), `"protocolVersion":"`+oldestRevision)
	apiWant(u.t, agent.Do("POST", "/mcp", apiObject{"jsonrpc": "2.0", "method": "notifications/initialized"}), 202)
	u.holds(post(message("tools/call", apiObject{"name": "status"})), `\"trace_id\"`)
	meta := apiObject{"io.modelcontextprotocol/protocolVersion": newestRevision, "io.modelcontextprotocol/clientCapabilities": apiObject{}}
	u.holds(post(message("tools/call", apiObject{"name": "status", "_meta": meta}), "MCP-Protocol-Version: "+newestRevision, "Mcp-Method: tools/call", "Mcp-Name: status"),
		`"structuredContent"`, `"resultType"`)

	apiProblem(u.t, w.HTTP("").Do("POST", "/mcp", hello), 401, api.CodeUnauthorized)
	for _, role := range []string{"owner", "viewer"} {
		u.holds(apiProblem(u.t, w.HTTP(w.Token(role)).Do("POST", "/mcp", hello), 403, api.CodeForbidden).Hint, "--role agent")
	}
	apiProblem(u.t, agent.Do("POST", "/mcp", hello, "Origin: http://example.test"), 403, api.CodeForbidden)
	apiProblem(u.t, agent.Do("POST", "/mcp", hello, "Host: example.test"), 403, api.CodeForbidden)
	apiWant(u.t, agent.Do("GET", "/mcp", nil), 405)
	apiWant(u.t, agent.Do("POST", "/mcp", "{"), 400)

	long := strings.Repeat("a/", 50_000)
	apiProblem(u.t, agent.Do("POST", "/mcp", `"`+strings.Repeat("x", 9<<20)+`"`), 413, api.CodeTooLarge)
	apiProblem(u.t, agent.Do("POST", "/mcp", strings.Repeat("[", 100)), 413, api.CodeTooLarge)
	apiProblem(u.t, agent.Do("POST", "/mcp", make([]apiObject, 33)), 413, api.CodeTooLarge)
	u.holds(post(message("resources/read", apiObject{"uri": "draftbox://sandboxes/x/files/" + long})), "16 KiB")
	u.refused("read_file", apiObject{"path": long}, api.CodeInvalidRequest, "4095")
	u.refused("run", apiObject{"command": "true", "workdir": long}, api.CodeInvalidRequest, "4095")
	u.refused("run", apiObject{"command": 7}, api.CodeInvalidRequest)
	u.refused("run", apiObject{"command": " "}, api.CodeInvalidRequest)
	u.refused("read_file", apiObject{"path": "x", "offset": 1 << 40}, api.CodeTooLarge)
	u.same("the sandboxes that refused calls made", len(u.must("status", nil).Sandboxes), 0)
}
