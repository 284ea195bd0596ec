package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/client"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestApprovalOfAnApply(t *testing.T) {
	t.Parallel()
	harness.Each(t, func(t *testing.T, w *harness.World) {
		w.Repo(map[string]string{"a.txt": "one\n"})
		agent, stranger, toApply := w.HTTP(w.Token("agent")), w.HTTP(w.Token("agent")), apiObject{"kind": "apply", "note": "d\u043ene\x1b[2J"}
		outcome := func(id string) (a api.Approval) {
			agent.Do("GET", "/v1/approvals/"+id+"?wait=true", nil).JSON(&a)
			return a
		}
		apiCreate(t, agent, "work", w.Project)
		apiProblem(t, agent.Do("POST", "/v1/sandboxes/work/approvals", toApply), 409, api.CodeWrongState)
		apiRun(t, agent, "work", "echo asked > a.txt")
		asked := approvalAsk(t, agent, toApply)
		if body := stranger.Do("GET", "/v1/approvals?state=all", nil).Body; strings.Contains(body, asked.ID) {
			t.Errorf("another agent sees %s", body)
		}

		// Neither later writes, nor newer reviews, nor a crash change what it applies.
		for range 9 {
			apiRun(t, agent, "work", "echo later >> a.txt; echo later > b.txt")
			w.MustDraftbox("diff", "work", "--review", "new")
		}
		watcher := w.CLI("approvals", "--watch").Start()
		watcher.Expect(`d\u043ene\x1b[2J`)
		watcher.Expect("draftbox diff work --review " + asked.Review)
		if err := syscall.Kill(w.ManagerPID(), syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		watcher.ExpectStderr("the manager has stopped")
		w.Eventually("a new manager", func() bool { return w.Draftbox("endpoint").Code == 0 })
		agent = w.HTTP(agent.Token)
		watcher.ExpectStderr("watching")
		approvalResult(t, w.Draftbox("approve", asked.ID, "--always"), 1, "It takes: once")
		w.MustDraftbox("approve", asked.ID)
		if a := outcome(asked.ID); w.Read("a.txt") != "asked\n" || w.Exists("b.txt") || a.State != api.ApprovalApproved || a.AnsweredBy != "owner" {
			t.Errorf("applied %q for %+v", w.Read("a.txt"), a)
		}

		asked = approvalAsk(t, agent, toApply)
		watcher.Expect(asked.ID)
		w.Write("b.txt", "the user's\n")
		approvalResult(t, w.Draftbox("approve", asked.ID), 1, "conflicts")
		if a := outcome(asked.ID); a.Error == nil || a.Error.Code != api.CodeConflict || w.Read("a.txt") != "asked\n" {
			t.Errorf("the agent is told %+v", a)
		}

		for _, end := range []struct{ command, reason string }{
			{"deny ID --reason untested", "untested"}, {"discard work b.txt", "discard"}, {"rm -f work", "removed"},
		} {
			apiRun(t, agent, "work", "echo more >> a.txt")
			asked = approvalAsk(t, agent, toApply)
			w.MustDraftbox(strings.Fields(strings.Replace(end.command, "ID", asked.ID, 1))...)
			if a := outcome(asked.ID); a.State != api.ApprovalDenied || !strings.Contains(a.Answer.Reason, end.reason) {
				t.Errorf("after %s: %+v", end.command, a)
			}
			approvalResult(t, w.Draftbox("approve", asked.ID), 1, end.reason)
		}
	})
}

func TestApprovalOfAProfile(t *testing.T) {
	t.Parallel()
	w, _ := apiWorld(t)
	agent, other := w.HTTP(w.Token("agent")), w.HTTP(w.Token("agent"))
	wide := apiObject{"project": w.Project, "profile": "dev"}
	refused := func(c *harness.Caller, request apiObject) api.Error {
		return apiProblem(t, c.Do("POST", "/v1/sandboxes", request), 403, api.CodeForbidden)
	}
	// No profile would allow these, so nobody is asked.
	refused(agent, apiObject{"project": w.Mkdir("../other"), "profile": "dev"})
	refused(agent, apiObject{"profile": "dev", "disk": "1t"})
	problem, missed := refused(agent, wide), approvalList(w, "--all")
	if len(missed) != 1 || missed[0].State != api.ApprovalMissed || !strings.Contains(problem.Hint, "draftbox allow "+missed[0].Grants[0]) {
		t.Fatalf("%+v left %+v", problem, missed)
	}

	watcher, results := approvalWatcher(w), make(chan error, 1)
	create := func(name string) string {
		ctx := w.Context()
		go func() {
			c := client.New(agent.Endpoint, agent.Token)
			defer c.Close()
			_, err := c.CreateSandbox(ctx, api.CreateSandbox{Name: name, Project: api.Text(w.Project), Profile: "permissive"})
			results <- err
		}()
		return approvalNext(t, watcher, "dev").ID
	}
	w.MustDraftbox("approve", create("first"))
	if err := <-results; err != nil {
		t.Fatal(err)
	}
	apiProblem(t, agent.Do("POST", "/v1/sandboxes/first/fork", nil), 403, api.CodeForbidden)
	w.MustDraftbox("deny", create("second"), "--reason", "standard will do")
	if err := <-results; !api.IsCode(err, api.CodeForbidden) || !strings.Contains(err.Error(), "standard will do") {
		t.Errorf("denied: %v", err)
	}
	watcher.Signal(syscall.SIGTERM)
	watcher.Wait()

	w.MustDraftbox("allow", strings.Replace(missed[0].Grants[0], ":dev", ":Permissive", 1))
	apiWant(t, agent.Do("POST", "/v1/sandboxes", wide), 201)
	apiWant(t, agent.Do("POST", "/v1/sandboxes/first/fork", nil), 201)
	refused(other, wide)
	refused(agent, apiObject{"profile": "dev"})
	refused(agent, apiObject{"project": w.Project, "net": "public"})
	if body := other.Do("GET", "/v1/grants", nil).Body; strings.Contains(body, "profile:") {
		t.Errorf("another agent sees %s", body)
	}
	w.MustDraftbox("revoke", missed[0].Grants[0])
	refused(agent, wide)
}

func TestGrantCommands(t *testing.T) {
	t.Parallel()
	w, _ := apiWorld(t)
	agent, elsewhere := w.HTTP(w.Token("agent")), w.Mkdir("../other")
	apiCreate(t, agent, "work", w.Project)
	w.MustDraftbox("create", "--name", "closed", "--no-net")
	grants := func(c *harness.Caller, query string) string {
		var list []api.Grant
		var all []string
		c.Do("GET", "/v1/grants"+query, nil).JSON(&list)
		for _, g := range list {
			all = append(all, g.Scope+" "+g.Grant)
		}
		return strings.Join(all, ", ")
	}

	// A host ahead of need is missed with nobody watching, and a grant settles it.
	ahead := apiObject{"kind": "connection", "action": "Files.Example.Test.:443"}
	if asked := approvalAsk(t, agent, ahead); asked.State != api.ApprovalMissed || asked.Action != "files.example.test:443" {
		t.Errorf("%+v", asked)
	}
	apiProblem(t, agent.Do("POST", "/v1/sandboxes/work/approvals", apiObject{"kind": "connection", "action": "*.test:443"}), 400, api.CodeInvalidRequest)
	w.MustDraftbox("allow", "work", " NET:egress:*.Example.Test.:443", "net:egress:*.example.test:443")
	if missed, again := approvalList(w, "--missed"), approvalAsk(t, agent, ahead); len(missed) != 0 || again.State != api.ApprovalApproved {
		t.Errorf("after the grant: %+v and %+v", missed, again)
	}
	w.MustDraftbox("allow", "cmd: git  push")
	w.MustDraftbox("allow", "closed", "cmd:make")
	w.MustDraftbox("allow", "--project", elsewhere, "net:egress:other.test:80")
	w.MustDraftbox("allow", "--always", "net:egress:all.test")
	for args, want := range map[string]string{
		"allow closed net:egress:a.test:443": "--net", "allow work": "needs a grant", "allow cmd:git push": "Quote", "allow cmd:": "start of a command",
		"allow net:egress:a.test:99999": "not a port", "allow a.test:443": "net:egress:a.test:443", "allow nosuch cmd:x": "no sandbox",
		"allow work --always cmd:x": "excludes", "allow profile:tok_x:dev": "token ls", "revoke cmd:make": "scope sandbox closed",
		"approve apr_x": "no approval", "approve apr_x --scope projct": "--scope project", "revoke grt_x": "no grant",
	} {
		approvalResult(t, w.Draftbox(strings.Fields(args)...), 1, want)
	}

	w.MustDraftbox("shutdown")
	const forWork = "sandbox net:egress:*.example.test:443, project cmd:git push, always net:egress:all.test:*"
	owner, viewer := w.HTTP(w.Token("owner")), w.HTTP(w.Token("viewer", "--project", elsewhere))
	if own, named, viewed := grants(w.HTTP(agent.Token), ""), grants(owner, "?sandbox=work"), grants(viewer, ""); own != forWork || named != forWork ||
		viewed != "project net:egress:other.test:80, always net:egress:all.test:*" {
		t.Errorf("the agent sees %q, the owner %q and the viewer %q", own, named, viewed)
	}
	approvalResult(t, w.Draftbox("grants", "closed"), 0, "cmd:make", "cmd:git push")
	w.MustDraftbox("rm", "closed")
	w.MustDraftbox("revoke", "work", "net:egress:*.EXAMPLE.test:443")
	w.MustDraftbox("revoke", "cmd:git   push")
	w.MustDraftbox("revoke", "--always", "net:egress:all.test")
	if left := grants(owner, ""); left != "project net:egress:other.test:80" {
		t.Errorf("left: %s", left)
	}
}
