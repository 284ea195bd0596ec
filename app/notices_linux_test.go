package main

import (
	"context"
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestANoticeOffersAllowOnlyForWhatItShowsWhole(t *testing.T) {
	for action, whole := range map[string]bool{
		"git push origin main": true, "git push <b>": false, "git push\n": false, "git push $(id)": false,
		"g\u0456t push": false, "git push" + strings.Repeat(" ", 80) + "--force": false,
	} {
		n := noticeOf(api.Approval{Kind: api.KindCommand, Action: api.Text(action)})
		if n.whole != whole || strings.Contains(n.body, "push") != whole {
			t.Errorf("%q: got %+v", action, n)
		}
	}
	if noticeOf(api.Approval{Kind: api.KindApply, Action: "apply 1 change: a"}).whole {
		t.Error("an apply can be allowed unseen")
	}
}

func TestAFinishedAgentIsToldOfOnlyAwayFromTheWindow(t *testing.T) {
	var told []notice
	n := &notices{post: func(n notice) { told = append(told, n) }}
	finished := api.Event{Type: api.EventAgentFinished, SandboxID: "id1", Sandbox: "work"}
	n.tell(api.Event{Type: api.EventAgentWorking, SandboxID: "id1", Sandbox: "work"})
	n.tell(finished)
	n.focused.Store(true)
	n.tell(finished)
	if len(told) != 1 || !strings.Contains(told[0].title, "work") || told[0].whole {
		t.Fatalf("got %+v", told)
	}
	if route := routeOfNotice(told[0].id); route != "/sandboxes/id1/changes" {
		t.Errorf("it leads to %s", route)
	}
}

func TestNoticesFollowWhatWaits(t *testing.T) {
	w := harness.New(t, harness.User)
	w.MustDraftbox("create", "--name", "work", "--no-project")
	manager := w.Client()
	told := make(chan string, 10)
	n := &notices{home: w.Paths(), post: func(n notice) { told <- n.body }, remove: func(id string) { told <- id }}
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	go n.follow(ctx)
	expect := func(want string) {
		t.Helper()
		w.Eventually("a notice", func() bool { return len(told) > 0 })
		if got := <-told; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	// A question stays waiting only once the app is watching.
	ask := func(action api.Text) (asked api.Approval) {
		w.Eventually("the question to wait", func() bool {
			asked, _ = manager.Ask(ctx, "work", api.Ask{Kind: api.KindConnection, Action: action})
			return asked.State == api.ApprovalWaiting
		})
		return asked
	}

	first := ask("a.test:443")
	expect("a.test:443")
	n.focused.Store(true)
	ask("b.test:443")
	if !n.answer(first.ID, api.Approve) || n.answer(first.ID, api.Deny) {
		t.Error("want the first answer taken, and no second")
	}
	expect(first.ID)
	if got, err := manager.Approval(ctx, first.ID, false); err != nil || got.State != api.ApprovalApproved || got.Answer.Scope != api.ScopeOnce {
		t.Errorf("got %+v, %v", got, err)
	}
}
