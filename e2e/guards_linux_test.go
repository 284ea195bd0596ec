package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestGuardsMaskOutput(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		owner, agent, viewer := w.HTTP(w.Token("owner")), w.HTTP(w.Token("agent")), w.HTTP(w.Token("viewer"))
		apiCreate(t, agent, "work", w.Project)
		first, second := "ghp_"+strings.Repeat("Q", 16), strings.Repeat("Z", 20)
		key := first + second
		is := func(what string, got any, want string) {
			t.Helper()
			if got != want {
				t.Errorf("%s: got %q, want %q", what, got, want)
			}
		}
		stdout := func(c *harness.Caller, id, query string) any {
			return apiWant(t, c.Do("GET", "/v1/runs/"+id+"/output"+query, nil), 200)["stdout"]
		}

		for _, tty := range []bool{false, true} {
			script := "stty -echo 2>&-; printf 'Password: '; read a; printf %s " + first + "; read a; echo " + second + " done"
			id := streamStart(t, agent, script, apiObject{"stdin": true, "tty": tty})
			live, watching, own := streamOpen(t, w, agent, id, "acks=true"), streamOpen(t, w, viewer, id, ""), streamOpen(t, w, owner, id, "")
			following := w.CLI("logs", "-f", id).Start()
			following.Expect("Password: ")
			live.until("Password: ")
			live.send(api.ChannelStdin, "")
			own.until(first)
			is("polled", stdout(agent, id, ""), "Password: ")
			is("a page", streamOpen(t, w, agent, id, "follow=false").until("[end]"), "Password: [end]")
			within := streamOpen(t, w, agent, id, "offset=20")
			live.send(api.ChannelStdin, "")
			masked := "Password: [masked]" + strings.Repeat("*", len(key)-len("[masked]")) + " done\n[end]"
			is("the agent's stream", live.until("[end]"), masked)
			is("the viewer's", watching.until("[end]"), masked)
			is("from within the key", within.until("[end]"), masked[20:])
			is("the owner's", own.until("[end]"), "Password: "+key+" done\n[end]")
			is("the owner's replay", streamOpen(t, w, owner, id, "offset=35").until("[end]"), masked[35:])
			is("logs -f", strings.ReplaceAll(following.Wait().Stdout, "\r", "")+"[end]", masked)
			if tty {
				continue
			}
			is("stored", stdout(owner, id, ""), "Password: [masked] done\n")
			is("raw", stdout(owner, id, "?mask=off"), "Password: "+key+" done\n")
			is("logs", w.MustDraftbox("logs", id)+"[end]", masked)
			is("logs --raw", w.MustDraftbox("logs", "--raw", id), "Password: "+key+" done\n")
			for _, c := range []*harness.Caller{agent, viewer} {
				apiProblem(t, c.Do("GET", "/v1/runs/"+id+"/output?mask=off", nil), 403, api.CodeForbidden)
				apiProblem(t, c.Do("GET", "/v1/runs/"+id+"/stream?mask=off", nil, apiHandshake...), 403, api.CodeForbidden)
			}
		}

		script := "printf " + first + "; echo between >&2; sleep 0.05; echo " + second + "; echo " + key + " >key.txt"
		is("waited for", apiRun(t, agent, "work", script)["stdout"], "[masked]\n")
		is("the owner's wait", apiRun(t, owner, "work", script)["stdout"], key+"\n")
		is("exec", w.MustDraftbox("exec", "work", "--", "cat", "key.txt"), key+"\n")
		is("a file", agent.Do("GET", "/v1/sandboxes/work/files/content?path=key.txt", nil).Body, key+"\n")
		for _, body := range []string{agent.Do("GET", "/v1/sandboxes/work/diff", nil).Body, w.MustDraftbox("exec", "work", "--json", "--", "cat", "key.txt")} {
			if !strings.Contains(body, key) {
				t.Errorf("masked: %s", body)
			}
		}

		id := streamStart(t, owner, "sleep 1000; : "+key, apiObject{})
		apiRun(t, agent, "work", "git push https://me:"+key+"@example.test/x")
		for _, path := range []string{
			"runs/" + id, "sandboxes/work/runs", "sandboxes/work/runs?state=running", "sandboxes/work/activity", "sandboxes/work/processes", "approvals?state=all",
		} {
			if seen := viewer.Do("GET", "/v1/"+path, nil).Body; strings.Contains(seen, key) || !strings.Contains(seen, "[masked]") {
				t.Errorf("a viewer reads in %s: %s", path, seen)
			}
			if seen := owner.Do("GET", "/v1/"+path, nil).Body; !strings.Contains(seen, key) {
				t.Errorf("the owner reads in %s: %s", path, seen)
			}
		}
	})
}

func TestGuardsRate(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	slow := w.HTTP(w.Token("agent", "--rate", "1"))
	apiWant(t, slow.Do("GET", "/v1/info", nil), 200)
	for _, r := range []harness.Response{
		slow.Do("POST", "/v1/sandboxes", nil, "Idempotency-Key: k", "Origin: wails://wails"), slow.Do("GET", "/v1/events", nil, apiHandshake...), slow.Do("POST", "/mcp", "{}"),
	} {
		apiProblem(t, r, 429, api.CodeRateLimited)
		if seconds, _ := strconv.Atoi(r.Header.Get("Retry-After")); seconds < 1 || seconds > 61 {
			t.Errorf("the headers are %v", r.Header)
		}
	}
	apiWant(t, owner.Do("GET", "/v1/info", nil), 200)
	// A new manager knows the rate, has counted nothing, and has stored no answer.
	w.MustDraftbox("shutdown")
	slow = w.HTTP(slow.Token)
	apiWant(t, slow.Do("POST", "/v1/sandboxes", nil, "Idempotency-Key: k"), 201)
	apiProblem(t, slow.Do("GET", "/v1/info", nil), 429, api.CodeRateLimited)
}

func TestGuardsQueue(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent := w.HTTP(w.Token("agent"))
	w.Write("draftbox.yaml", "serial: true\n")
	apiCreate(t, agent, "work", w.Project)
	apiProblem(t, agent.Do("PATCH", "/v1/sandboxes/work", apiObject{"serial": false}), 403, api.CodeForbidden)
	queued := func(n int) {
		t.Helper()
		w.Eventually(fmt.Sprint(n, " commands wait"), func() bool {
			var sandbox api.Sandbox
			owner.Do("GET", "/v1/sandboxes/work", nil).JSON(&sandbox)
			return sandbox.Queued == n
		})
	}
	hold := func() string { return streamStart(t, agent, "sleep 1000", apiObject{}) }
	answers := func(status <-chan int, want int) {
		t.Helper()
		if got := <-status; got != want {
			t.Errorf("got status %d, want %d", got, want)
		}
	}

	held := hold()
	var statuses []<-chan int
	for i, key := range []string{"", "", "left", "", "stays"} {
		status, hangUp := apiInBackground(w, agent, fmt.Sprintf("echo %d >>order; sleep 0.02; echo %[1]d >>order", i), key)
		if queued(len(statuses) + 1); i == 1 || i == 2 {
			hangUp()
			queued(len(statuses))
		} else {
			statuses = append(statuses, status)
		}
	}
	// The owner's shell, Draftbox's own git and all that takes the sandbox's lock go on.
	apiWant(t, owner.Do("POST", "/v1/sandboxes/work/runs", apiObject{"shell": true, "tty": true}), 200)
	w.MustDraftbox("snap", "create", "work")
	apiProblem(t, agent.Do("POST", "/v1/sandboxes/work/runs", apiObject{}), 400, api.CodeInvalidRequest)
	queued(3)
	w.MustDraftbox("kill", held)
	for _, status := range statuses {
		answers(status, 200)
	}
	if r := agent.Do("POST", "/v1/sandboxes/work/runs", apiScript("cat order"), "Idempotency-Key: left"); apiWant(t, r, 200)["stdout"] != "0\n0\n3\n3\n4\n4\n" {
		t.Errorf("they ran as %s", r)
	}

	hold()
	lifted, _ := apiInBackground(w, agent, "true", "")
	queued(1)
	w.MustDraftbox("update", "work", "--serial=false")
	answers(lifted, 200)
	w.MustDraftbox("update", "work", "--serial")
	statuses = nil
	for range 100 {
		status, _ := apiInBackground(w, agent, "echo ran >order", "")
		statuses = append(statuses, status)
	}
	queued(100)
	apiProblem(t, agent.Do("POST", "/v1/sandboxes/work/runs", apiScript("true")), 409, api.CodeQueueFull)
	w.MustDraftbox("stop", "work")
	for _, status := range statuses {
		answers(status, 409)
	}

	hold()
	waiting := w.CLI("exec", "work", "--", "true").Start()
	queued(1)
	w.MustDraftbox("rm", "-f", "work")
	runsWant(t, waiting.Wait(), 125, "", "removed while the command waited")

	w.Write("draftbox.yaml", "serial: false\n")
	w.Write(w.Paths().Profiles()+"/turns.yaml", "serial: yes\n")
	bound := w.HTTP(w.Token("agent", "--profile", "turns"))
	if made := apiWant(t, bound.Do("POST", "/v1/sandboxes", apiObject{"project": w.Project, "profile": "turns"}), 201); made["serial"] != true {
		t.Errorf("the project's file loosened %v", made)
	}
	apiProblem(t, bound.Do("POST", "/v1/sandboxes", apiObject{"profile": "standard"}), 403, api.CodeForbidden)
}

func TestGuardsShare(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent, other := w.HTTP(w.Token("agent", "--name", "guest")), w.HTTP(w.Token("agent"))
	w.MustDraftbox("create", "--name", "work", "--serial")
	earlier := fmt.Sprint("/v1/runs/", apiRun(t, owner, "work", "true")["id"])
	for token, cause := range map[string]string{
		w.Token("agent", "--project", w.Mkdir("../other")): "does not cover", w.Token("viewer"): "viewer role", "nobody": "no valid token",
	} {
		runsWant(t, w.Draftbox("share", "work", token), 1, "", cause)
	}
	apiProblem(t, agent.Do("GET", earlier, nil), 404, api.CodeNotFound)
	events := apiDial(t, w, agent, "/v1/events")
	w.MustDraftbox("share", "work", agent.Token)
	w.MustDraftbox("share", "work", "guest")
	apiRun(t, agent, "work", "echo new >new.txt; git push")
	apiEvents(t, w, events, api.EventRunEnded, "work")
	var asked []api.Approval
	if agent.Do("GET", "/v1/approvals?state=all", nil).JSON(&asked); len(asked) != 1 || asked[0].AskedAs == nil || asked[0].AskedAs.Name != "guest" {
		t.Fatalf("the agent sees %+v", asked)
	}
	reached := []string{"/v1/sandboxes/work", earlier, "/v1/approvals/" + asked[0].ID}
	for _, path := range reached {
		apiWant(t, agent.Do("GET", path, nil), 200)
		apiProblem(t, other.Do("GET", path, nil), 404, api.CodeNotFound)
	}
	w.MustDraftbox("snap", "create", "work", "now")
	w.MustDraftbox("fork", "work", "copy")
	apiProblem(t, agent.Do("GET", "/v1/sandboxes/copy", nil), 404, api.CodeNotFound)
	w.MustDraftbox("share", "copy", "guest")
	for _, r := range []harness.Response{
		agent.Do("DELETE", "/v1/sandboxes/copy?force=true", nil), agent.Do("POST", "/v1/sandboxes/work/fork", nil), agent.Do("POST", "/v1/sandboxes/work/apply", nil),
		agent.Do("POST", "/v1/sandboxes", apiObject{"template": "work@now"}), agent.Do("POST", "/v1/sandboxes/work/shares", apiObject{"token": other.Token}),
	} {
		apiProblem(t, r, 403, api.CodeForbidden)
	}
	w.MustDraftbox("rm", "-f", "copy")
	apiEvents(t, w, events, api.EventSandboxRemoved, "copy")

	id := streamStart(t, agent, "echo ready; cat", apiObject{"stdin": true})
	typing, reading := streamOpen(t, w, agent, id, ""), streamOpen(t, w, agent, id, "")
	typing.until("ready")
	reading.until("ready")
	w.MustDraftbox("unshare", "work", "guest")
	typing.write(websocket.MessageBinary, "\x00agent\n")
	typing.until("[error]")
	own := streamOpen(t, w, owner, id, "")
	own.send(api.ChannelStdin, "owner")
	if got := own.until("owner") + reading.until("[error]"); got != "ready\nowner\nready\n[error]" {
		t.Errorf("after the share: %q", got)
	}
	for _, path := range append(reached, "/v1/runs/"+id) {
		apiProblem(t, agent.Do("GET", path, nil), 404, api.CodeNotFound)
	}
	runsWant(t, w.Draftbox("unshare", "work", "guest"), 1, "", "not shared")
}

// announce sends the head of a request, and none of the body that it promises.
func announce(t *testing.T, w *harness.World, c *harness.Caller, method, path string, size int64) harness.Response {
	t.Helper()
	host := strings.TrimPrefix(c.Endpoint, "http://")
	conn, err := net.Dial("tcp", host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	deadline, _ := w.Context().Deadline()
	_ = conn.SetDeadline(deadline)
	fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", method, path, host, c.Token, size)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%s %s: %v", method, path, err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return harness.Response{Status: response.StatusCode, Header: response.Header, Body: string(body)}
}

func TestGuardsLimits(t *testing.T) {
	t.Parallel()
	w, owner := apiWorld(t)
	agent := w.HTTP(w.Token("agent"))
	apiWant(t, agent.Do("POST", "/v1/sandboxes", apiObject{"name": "work", "project": w.Project, "disk": "64m"}), 201)
	const files = "/v1/sandboxes/work/files"
	long := strings.Repeat("x/", 2048)
	for spec, op := range apiOperations(t, owner) {
		method, path, _ := strings.Cut(strings.NewReplacer("{name}", "work", "{", "", "}", "").Replace(spec), " ")
		if path == "/v1/images/import" {
			// An image may have 64 GiB.
			apiProblem(t, announce(t, w, owner, method, path+"?name=big", 1<<40), 413, api.CodeTooLarge)
		} else if method != "GET" && method != "DELETE" {
			for _, size := range []int64{9 << 20, 1 << 40} {
				if size > 64<<20 || path != files+"/content" {
					apiProblem(t, announce(t, w, owner, method, path, size), 413, api.CodeTooLarge)
				}
			}
		}
		for _, parameter := range op.Parameters {
			if parameter.Name == "path" {
				apiProblem(t, owner.Do(method, path+"?path="+long, nil), 400, api.CodeInvalidRequest)
			}
		}
	}
	apiRun(t, agent, "work", "echo new >new.txt")
	long = strings.Repeat(long, 3)
	for path, body := range map[string]apiObject{
		"/v1/sandboxes": {"project": "/" + long}, "/v1/previews": {"mounts": []string{"/" + long + ":/mnt/x"}}, "/v1/projects/trust": {"project": "/" + long},
		"/v1/profiles/check": {"profile": "/" + long}, "/v1/tokens": {"role": "agent", "projects": []string{"/" + long}},
		"/v1/sandboxes/work/apply": {"paths": []string{long}}, "/v1/sandboxes/work/discard": {"paths": []string{long}},
		"/v1/sandboxes/work/promote": {"artifacts": []string{"new.txt"}, "to": "/" + long}, files + "?path=link": {"kind": "link", "target": long},
		"/v1/sandboxes/work/runs": {"command": []string{"true"}, "workdir": long, "wait": true}, "/v1/sandboxes/work/approvals": {"kind": "apply", "paths": []string{long}},
	} {
		if problem := apiProblem(t, owner.Do("POST", path, body), 400, api.CodeInvalidRequest); !strings.Contains(problem.Detail, "4095") {
			t.Errorf("a long path to %s: %.300s", path, problem.Detail)
		}
	}

	// The links are the project's own, and the agent's.
	canary := w.Write("../canary/file", "canary")
	w.Symlink(canary, "host-link")
	apiCreate(t, agent, "links", w.Project)
	apiRun(t, agent, "links", "ln -s "+w.Path("../canary")+" way; ln -s ../canary near")
	for _, path := range []string{"host-link", "way/file", "near/file", "../canary/file", canary, w.Paths().Socket()} {
		apiProblem(t, agent.Do("GET", "/v1/sandboxes/links/files/content?path="+path, nil), 404, api.CodeNotFound)
		for _, route := range []string{"changes/content?side=before&", "changes/content?side=after&", "conflict?", "diff?"} {
			if r := agent.Do("GET", "/v1/sandboxes/links/"+route+"path="+path, nil); r.Status >= 500 || r.Body == "canary" || strings.Contains(r.Body, "-canary") {
				t.Errorf("%s of %s: %s", route, path, r)
			}
		}
	}
	for _, path := range []string{"way/file", "near/file", canary} {
		apiProblem(t, agent.Do("PUT", "/v1/sandboxes/links/files/content?path="+path, "changed"), 404, api.CodeNotFound)
	}
	apiProblem(t, agent.Do("GET", "/v1/sandboxes/links/files?path=way/", nil), 404, api.CodeNotFound)
	apiWant(t, agent.Do("PUT", "/v1/sandboxes/links/files/content?path=host-link", "changed"), 204)
	if got := w.Read(canary); got != "canary" {
		t.Errorf("the canary holds %q", got)
	}
}
