package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// toolKey is made up.
const toolKey = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

func TestMCPTools(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Setenv("DRAFTBOX_MCP_WAIT", "300ms")
		w.Repo(map[string]string{
			".gitignore": "out/\n*.log\n", "crlf.txt": "one\r\ntwo\r\n", "tool.sh": "#!/bin/sh\necho old\n", "sub/b.txt": "key " + toolKey + "\n",
		})
		w.Write(".env", "SECRET=hidden\n")
		for _, part := range []struct {
			name string
			test func(*toolUser, *harness.World)
		}{
			{"runs", toolRuns}, {"intents", toolIntents}, {"files", toolFiles}, {"search", toolSearch}, {"drafts", toolDrafts},
			{"resources", toolResources}, {"walls", toolWalls}, {"projects", toolProjects}, {"wire", toolWire}, {"requests", toolRequests},
		} {
			t.Run(part.name, func(t *testing.T) {
				w := w.For(t)
				part.test(newToolUser(t, w, w.Token("agent", "--project", w.Project), newestRevision), w)
			})
		}
	})
}

func toolRuns(u *toolUser, w *harness.World) {
	var first sync.WaitGroup
	for range 6 {
		first.Go(func() {
			if _, err := u.CallTool(u.t.Context(), &sdk.CallToolParams{Name: "list_files"}); err != nil {
				u.t.Error(err)
			}
		})
	}
	first.Wait()
	r := u.must("run", apiObject{"command": []string{"sh", "-c", "cat; basename $PWD; echo err >&2; exit 3"}, "workdir": "sub", "profile": "STANDARD", "sandbox": nil})
	u.same("the run", fmt.Sprint(*r.ExitCode, r.Stdout, r.Stderr), "3sub\nerr\n")
	u.same("the count of sandboxes", len(u.must("status", nil).Sandboxes), 1)
	u.same("the default over REST", apiWant(u.t, w.HTTP(u.token).Do("POST", "/v1/default-sandbox", nil), 200)["name"], r.Sandbox)
	u.same("the input", u.must("run", apiObject{"command": "[[ -n x ]] && cat", "input": "fed"}).Stdout, "fed")
	if out := u.sh("cat sub/b.txt"); strings.Contains(out, toolKey) || !strings.HasPrefix(out, "key ") {
		u.t.Errorf("the key is not masked in %q", out)
	}

	held := u.begin("run", apiObject{"command": "echo begun; sleep 90; echo ok"})
	u.same("the handle", held.Handle, held.Run)
	w.Eventually("the first output", func() bool { return u.begin("wait", apiObject{"handle": held.Handle}).Stdout == "begun\n" })
	u.holds(u.must("status", nil).text, held.Run)
	u.refused("send_input", apiObject{"run": held.Run, "text": "x"}, api.CodeWrongState, "takes no input", "background")
	u.same("the killed run's reason", u.must("kill", apiObject{"run": held.Run}).Reason, "signaled")
	u.refused("send_input", apiObject{"run": held.Run, "text": "x"}, api.CodeWrongState)

	failed := u.refused("run", apiObject{"cmd": "true"}, api.CodeInvalidRequest, "command")
	owner := w.Client()
	run, err := owner.Run(w.Context(), held.Run)
	u.same(fmt.Sprint("the run's trace id, after ", err), run.TraceID, held.TraceID)
	w.Eventually("the trace ids in the audit log", func() bool {
		entries, _ := owner.Audit(w.Context(), "", 0, 200)
		has := func(kind, trace string) bool {
			return slices.ContainsFunc(entries, func(e api.AuditEntry) bool { return e.Type == kind && e.TraceID == trace })
		}
		return has(api.EventRunStarted, held.TraceID) && has(api.AuditToolCalled, held.TraceID) && has(api.AuditToolCalled, failed.TraceID)
	})

	var numbers strings.Builder
	for i := range 200_000 {
		fmt.Fprintln(&numbers, i+1)
	}
	all, long := numbers.String(), u.must("run", apiObject{"command": "seq 200000"})
	if !strings.HasPrefix(long.Stdout, all[:long.NextOffset]+"\n[... ") || !strings.HasSuffix(long.Stdout, "\n200000\n") || long.OmittedBytes == 0 || long.OutputBytes != int64(len(all)) {
		u.t.Errorf("not a head and a tail: %s", long.text)
	}
	stdout := func(r toolResult) string { return r.Stdout }
	page := u.must("read_output", apiObject{"run": long.Run, "offset": long.NextOffset})
	u.same("the first page left out", page.Stdout, all[long.NextOffset:max(page.NextOffset, long.NextOffset+10_000)])
	u.same("the last pages", u.pages("read_output", apiObject{"run": long.Run, "offset": len(all) - 50_000}, stdout), all[len(all)-50_000:])
	wide := u.must("run", apiObject{"command": "printf '€%.0s' {1..12000}"})
	u.same("wide characters", u.pages("read_output", apiObject{"run": wide.Run}, stdout), strings.Repeat("€", 12000))
	u.holds(u.must("run", apiObject{"command": "head -c 100000 /dev/zero"}).text, "binary")

	echo := u.begin("run", apiObject{"command": "tr a-z A-Z", "background": true})
	u.same("the answer to input", u.must("send_input", apiObject{"run": echo.Run, "text": "hello\n", "eof": true}).Stdout, "HELLO\n")
	u.same("the reason", u.must("run", apiObject{"command": "sleep 90", "timeout_seconds": 1}).Reason, "timeout")
}

func toolIntents(u *toolUser, w *harness.World) {
	u.refused("test", nil, api.CodeNotFound, "`run`", "intents")
	u.must("write_file", apiObject{"path": "py/setup.py", "content": ""})
	u.must("write_file", apiObject{"path": "py/deep/.keep", "content": ""})
	u.must("write_file", apiObject{"path": "py/.venv/bin/python", "content": "#!/bin/sh\necho \"python $*\"\n"})
	u.sh("chmod +x py/.venv/bin/python")
	r := u.must("test", apiObject{"workdir": w.Project + "/py/deep"})
	u.same("the output of "+r.Command, r.Stdout, "python -m pytest\n")

	w.Write(w.Paths().Profiles()+"/named.yaml", "extends: standard\nintents: {test: echo t, build: echo b, format: echo f, lint: echo l, bench: echo n}\n")
	fork := u.must("fork", apiObject{"profile": "named"})
	for intent, want := range map[string]string{"test": "t\n", "build": "b\n", "format": "f\n", "lint": "l\n", "bench": "n\n"} {
		u.same(intent, u.must(intent, apiObject{"sandbox": fork.Sandbox, "profile": "named"}).Stdout, want)
	}
	u.must("read_file", apiObject{"sandbox": fork.Sandbox, "path": "py/setup.py"})
}

func toolFiles(u *toolUser, w *harness.World) {
	read := func(path string) string { return u.must("read_file", apiObject{"path": path}).Content }
	u.same("a file with a key", read(w.Project+"/sub/b.txt"), "key "+toolKey+"\n")
	u.must("edit_file", apiObject{"path": "crlf.txt", "old_text": "one\ntwo", "new_text": "one\nmid\ntwo"})
	u.same("the edit", read("crlf.txt"), "one\r\nmid\r\ntwo\r\n")
	u.refused("edit_file", apiObject{"path": "crlf.txt", "old_text": "o", "new_text": "0"}, api.CodeConflict, "more than once")
	u.refused("edit_file", apiObject{"path": "crlf.txt", "old_text": "absent", "new_text": ""}, api.CodeNotFound)
	u.same("the count", u.must("edit_file", apiObject{"path": "crlf.txt", "old_text": "o", "new_text": "0", "replace_all": true}).Replaced, 2)
	u.same("the host's file", w.Read("crlf.txt"), "one\r\ntwo\r\n")

	u.sh("ln -s ../tool.sh sub/link; seq 9000 > long.txt; mkfifo pipe")
	u.must("edit_file", apiObject{"path": "sub/link", "old_text": "old", "new_text": "new"})
	u.same("the script behind a link", u.sh("test -L sub/link && ./tool.sh"), "new\n")
	u.refused("read_file", apiObject{"path": "pipe"}, api.CodeInvalidRequest)
	u.refused("write_file", apiObject{"path": "sub", "content": ""}, api.CodeInvalidRequest)

	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			arguments := apiObject{"path": "long.txt", "old_text": fmt.Sprintf("\n%d\n", 100*i+100), "new_text": "\nedited\n"}
			if _, err := u.CallTool(u.t.Context(), &sdk.CallToolParams{Name: "edit_file", Arguments: arguments}); err != nil {
				u.t.Error(err)
			}
		})
	}
	edits.Wait()
	w.Eventually("every edit", func() bool { return u.sh("grep -c edited long.txt") == "8\n" })
	long := u.pages("read_file", apiObject{"path": "long.txt"}, func(r toolResult) string { return r.Content })
	u.same("the pages", fmt.Sprintln(len(long)), u.sh("wc -c < long.txt"))
	part := u.must("read_file", apiObject{"path": "long.txt", "line": 8000, "lines": 2})
	u.same("two lines", fmt.Sprint(part.Line, part.Content), "80008000\n8001\n")

	binary := bytes.Repeat([]byte{0, 0xff, 'a'}, 5000)
	u.must("write_file", apiObject{"path": "new/deep/data", "content": base64.StdEncoding.EncodeToString(binary), "encoding": "base64"})
	u.same("binary pages", u.pages("read_file", apiObject{"path": "new/deep/data"}, func(r toolResult) string {
		data, _ := base64.StdEncoding.DecodeString(r.Content)
		return string(data)
	}), string(binary))
	var picture bytes.Buffer
	u.same("the picture's error", png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))), nil)
	u.must("write_file", apiObject{"path": "dot.png", "content": base64.StdEncoding.EncodeToString(picture.Bytes()), "encoding": "base64"})
	u.same("the picture", string(u.must("read_file", apiObject{"path": "dot.png"}).content[1].(*sdk.ImageContent).Data), picture.String())
}

func toolSearch(u *toolUser, w *harness.World) {
	u.sh(`mkdir out many many.d; echo needle | tee out/x a.log sub/keep.log many.d/z > /dev/null; echo '!keep.log' > sub/.gitignore; printf 'needle\0' > bin; ln -s sub link
for i in {10..89}; do printf -v name %0200d $i; echo x > many/$name.txt; done; yes needle | head -900 > many/lines; printf '%5000s far %5000s' . . > wide`)
	join := func(tool string, arguments apiObject) string {
		return strings.Join(slices.Compact(u.found(tool, arguments)), " ")
	}
	u.same("the matches", join("search_files", apiObject{"pattern": "^NEE", "ignore_case": true}), "many/lines many.d/z sub/keep.log")
	u.same("the count of matches", len(u.found("search_files", apiObject{"pattern": "needle", "path": "many/lines"})), 900)
	u.same("ignored matches", join("search_files", apiObject{"pattern": "needle", "include_ignored": true, "glob": "{x,*.log}"}), "a.log out/x sub/keep.log")
	u.same("a key", u.must("search_files", apiObject{"pattern": "key ", "literal": true, "path": "sub/b.txt"}).Matches[0]["text"], "key "+toolKey)
	u.holds(u.must("search_files", apiObject{"pattern": "far", "path": "wide"}).text, " far ", "[...]")
	u.refused("search_files", apiObject{"pattern": "(?=x)"}, api.CodeInvalidRequest, "RE2")
	u.refused("list_files", apiObject{"cursor": "?"}, api.CodeInvalidRequest)
	u.same("the root", join("list_files", apiObject{"depth": 1}), ".git .gitignore a.log bin crlf.txt link many many.d out sub tool.sh wide")
	u.same("a folder by its host path", join("list_files", apiObject{"path": w.Project + "/sub/"}), "sub/.gitignore sub/b.txt sub/keep.log")
	u.same("the count of files", len(u.found("list_files", apiObject{"glob": "many/*.txt"})), 80)

	patch := u.pages("diff", apiObject{"paths": []string{"many"}}, func(r toolResult) string { return r.Patch })
	u.same("the patch", patch, w.MustDraftbox("diff", u.must("diff", nil).Sandbox, "many"))
	u.same("the count of changes", len(u.pages("diff", apiObject{"paths": []string{"many"}, "names_only": true}, func(r toolResult) string {
		return strings.Repeat(".", len(r.Changes))
	})), 81)
}

func toolDrafts(u *toolUser, w *harness.World) {
	write := func(content string) { u.must("write_file", apiObject{"path": "note", "content": content}) }
	write("first\n")
	home := u.must("snapshot", apiObject{"name": "early"}).Sandbox
	write("second\n")
	u.holds(u.must("diff", apiObject{"since": "early"}).Patch, "-first\n+second\n")
	fork := u.must("fork", apiObject{"snapshot": "early"})
	u.same("the fork", u.must("read_file", apiObject{"path": "note", "sandbox": fork.Sandbox}).Content, "first\n")
	undo := u.must("restore", apiObject{"snapshot": "early"})
	u.same("the default after a fork", undo.Sandbox, home)
	u.same("the restored file", u.sh("cat note"), "first\n")
	u.must("restore", apiObject{"snapshot": undo.Snapshot})
	u.refused("restore", apiObject{"snapshot": "absent"}, api.CodeNotFound, "status")
	if status := u.must("status", nil).text; !strings.Contains(status, `"early"`) || strings.Count(status, `"default":true`) != 1 {
		u.t.Errorf("want the snapshot and one default in %s", status)
	}

	w.Write("note", "the user's\n")
	defer w.Remove("note")
	u.refused("sync", nil, api.CodeConflict, "take_project")
	u.same("the move", u.must("sync", apiObject{"take_project": []string{"note"}}).Moved, true)
	u.same("the synced file", u.sh("cat note"), "the user's\n")

	u.holds(u.must("ports", apiObject{"forward": 3000}).text, `"port":3000`, "http://127.0.0.1:")
	u.same("the count of ports", len(u.must("ports", apiObject{"close": 3000}).Ports), 0)
}

func toolRequests(u *toolUser, w *harness.World) {
	u.refused("request_apply", nil, api.CodeWrongState, "no change")
	u.must("write_file", apiObject{"path": "asked", "content": "reviewed\n"})
	asked := u.begin("request_apply", apiObject{"note": "please"})
	u.same("the state", u.begin("wait", apiObject{"handle": asked.Handle, "wait_seconds": 0}).State, api.ApprovalWaiting)
	w.MustDraftbox("deny", asked.Approval, "--reason", "not yet")
	u.holds(u.must("wait", apiObject{"handle": asked.Handle}).text, `"denied"`, "not yet")
	u.same("the host's file", w.Exists("asked"), false)

	u.must("write_file", apiObject{"path": "asked", "content": "mended\n"})
	asked = u.begin("request_apply", apiObject{"paths": []string{"asked"}})
	u.must("write_file", apiObject{"path": "asked", "content": "later\n"})
	w.MustDraftbox("approve", asked.Approval)
	u.same("the state", u.must("wait", apiObject{"handle": asked.Handle}).State, api.ApprovalApproved)
	u.same("the host's file", w.Read("asked"), "mended\n")

	// Nothing connects to it.
	host := u.begin("request_host", apiObject{"host": "https://example.test/path"})
	u.same("the action", host.Action, "example.test:443")
	w.MustDraftbox("approve", host.Approval, "--scope", "sandbox")
	u.same("the state", u.must("wait", apiObject{"handle": host.Handle}).State, api.ApprovalApproved)
	u.same("the state of a repeat", u.must("request_host", apiObject{"host": "example.test"}).State, api.ApprovalApproved)

	// With someone watching, a profile past the ceiling holds the call.
	watcher := approvalWatcher(w)
	slow := u.once("fork", apiObject{"profile": "dev"})
	u.holds(slow.Handle, "call_")
	other := newToolUser(u.t, w, w.Token("agent", "--project", w.Project), newestRevision)
	other.refused("wait", apiObject{"handle": slow.Handle}, api.CodeNotFound)
	other.refused("wait", apiObject{"handle": asked.Handle}, api.CodeNotFound)
	w.MustDraftbox("deny", approvalNext(u.t, watcher, "dev").ID)
	u.same("the trace id", u.refused("wait", apiObject{"handle": slow.Handle}, api.CodeForbidden).TraceID, slow.TraceID)
}

func toolResources(u *toolUser, _ *harness.World) {
	run := u.must("run", apiObject{"command": `mkdir out; printf '\0\377' > 'out/a b'; seq 9000 > long; seq 9000`})
	box := "draftbox://sandboxes/" + run.Sandbox
	read := func(uri string) (all string) {
		for uri != "" {
			page, err := u.resource(uri)
			if err != nil || page.Meta["trace_id"] == nil || len(page.Contents[0].Text) > toolBudget {
				u.t.Fatalf("%s: %v, %+v", uri, err, page)
			}
			all += page.Contents[0].Text + string(page.Contents[0].Blob)
			uri, _ = page.Meta["next_uri"].(string)
		}
		return all
	}
	long := read(box + "/files/long")
	u.same("the file's end", strings.HasSuffix(long, "\n9000\n"), true)
	u.same("the log", read("draftbox://runs/"+run.Run+"/log"), long)
	u.same("the artifact", read(box+"/artifacts/out/a%20b"), "\x00\xff")
	u.same("a binary file", read(box+"/files/out/a%20b"), "\x00\xff")
	u.holds(read("draftbox://diff"), "+1\n", "+9000\n")
	u.holds(read("draftbox://status"), run.Sandbox)
	if templates, err := u.ListResourceTemplates(u.t.Context(), nil); err != nil || len(templates.ResourceTemplates) != 4 {
		u.t.Errorf("the templates: %v, %+v", err, templates)
	}

	prompts, err := u.ListPrompts(u.t.Context(), nil)
	if err != nil || len(prompts.Prompts) != 4 {
		u.t.Fatalf("the prompts: %v, %+v", err, prompts)
	}
	for _, prompt := range prompts.Prompts {
		got, err := u.GetPrompt(u.t.Context(), &sdk.GetPromptParams{Name: prompt.Name, Arguments: map[string]string{"task": "the task's own words"}})
		if err != nil {
			u.t.Fatal(err)
		}
		u.same("the task in "+prompt.Name, strings.Contains(got.Messages[0].Content.(*sdk.TextContent).Text, "own words"), len(prompt.Arguments) > 0)
		_, err = u.GetPrompt(u.t.Context(), &sdk.GetPromptParams{Name: prompt.Name})
		u.same("the refusal of "+prompt.Name, err != nil, len(prompt.Arguments) > 0)
	}
}
