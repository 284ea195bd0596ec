package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestOneAnswerReleasesAll(t *testing.T) {
	o := newOffice(t)
	leave := o.Watch("one")
	first, second := o.held(t.Context(), host("one", "r1", "a")), o.held(t.Context(), host("one", "r2", "a"))
	o.is(o.now(host("two", "r3", "a")), "nobody is watching")
	leave()
	q := o.only(api.ApprovalWaiting)
	if q.Count != 2 || q.ExpiresAt == nil || len(q.Scopes) != 4 || !o.Waits() {
		t.Errorf("%+v", q)
	}
	o.answer(q.ID, api.Approve, "", "")
	o.is(<-first, "")
	o.is(<-second, "")
	if want := []string{api.EventAsked, api.EventMissed, api.EventApproved + " owner"}; !slices.Equal(o.told(), want) || o.Waits() {
		t.Errorf("told %q", o.told())
	}
	if _, err := o.Answer(q.ID, api.Answer{Decision: api.Deny}, "owner", nil); !api.IsCode(err, api.CodeWrongState) {
		t.Errorf("a second answer: %v", err)
	}

	// Once goes on for those runs, that host and a short while.
	o.is(o.now(host("one", "r1", "a")), "")
	o.is(o.now(host("one", "r1", "a")), "")
	o.is(o.now(host("one", "r1", "b")), "nobody")
	o.is(o.now(host("one", "r4", "a")), "nobody")
	o.is(o.now(host("two", "r1", "a")), "nobody")
	for i := range o.passes {
		o.passes[i].until = time.Now().Add(-time.Second)
	}
	o.is(o.now(host("one", "r1", "a")), "nobody")

	leave = o.Watch("")
	push := question(api.KindCommand, "one", "r1", "git push")
	verdict := o.held(t.Context(), push)
	leave()
	o.answer(o.only(api.ApprovalWaiting).ID, api.Approve, api.ScopeOnce, "")
	o.is(<-verdict, "")
	o.is(o.now(push), "nobody")
}

func TestDenialHoldsForTheRun(t *testing.T) {
	o := newOffice(t)
	o.Watch("")
	verdict := o.held(t.Context(), host("one", "r1", "a"))
	id := o.only(api.ApprovalWaiting).ID
	for _, bad := range []api.Answer{{Decision: "maybe"}, {Decision: api.Deny, Scope: api.ScopeAlways}, {Decision: api.Approve, Scope: "ever"}} {
		if _, err := o.Answer(id, bad, "owner", nil); !api.IsCode(err, api.CodeInvalidRequest) {
			t.Errorf("%+v: %v", bad, err)
		}
	}
	o.answer(id, api.Deny, "", " use the mirror\n")
	o.is(<-verdict, "denied it: use the mirror")
	o.is(o.now(host("one", "r1", "a")), "denied it: use the mirror")
	other := o.held(t.Context(), host("one", "r2", "a"))
	_, err := o.Allow(Grant{Grant: api.Grant{Grant: "a", Scope: api.ScopeAlways}}, "owner")
	must(t, err)
	o.is(<-other, "")
	o.is(o.now(host("one", "r1", "a")), "")
}

func TestWhatIsNotAnsweredIsMissed(t *testing.T) {
	o := newOffice(t)
	leave := o.Watch("")
	ctx1, cancel1 := context.WithCancel(t.Context())
	ctx2, cancel2 := context.WithCancel(t.Context())
	first, second := o.held(ctx1, host("one", "r1", "a")), o.held(ctx2, host("one", "r2", "a"))
	cancel1()
	o.is(<-first, "gave up")
	id := o.only(api.ApprovalWaiting).ID
	cancel2()
	o.is(<-second, "gave up")
	o.only(api.ApprovalMissed)

	o.Patience = time.Millisecond
	o.is(o.Ask(t.Context(), host("one", "r1", "a"), nil), "nobody answered within 1ms")
	if q := o.only(api.ApprovalMissed); q.ID != id || q.Count != 3 || q.ExpiresAt != nil {
		t.Errorf("%+v", q)
	}
	if refusal := o.Note(host("one", "r1", "a")); refusal == nil || refusal.Approval != id {
		t.Errorf("%+v", refusal)
	}
	leave()

	// The next try is that sandbox's, and its project's only once it has gone.
	o.answer(id, api.Approve, api.ScopeOnce, "")
	o.is(o.now(host("two", "r5", "a")), "nobody is watching")
	o.remove("one")
	elsewhere := host("three", "r6", "a")
	elsewhere.Project = "/q"
	o.is(o.now(elsewhere), "nobody is watching")
	o.is(o.now(host("two", "r7", "a")), "")
	o.is(o.now(host("two", "r7", "a")), "")
	o.is(o.now(host("two", "r8", "a")), "nobody is watching")
}

func TestGrants(t *testing.T) {
	o := newOffice(t)
	o.is(o.now(host("two", "r", "b")), "nobody")
	o.Watch("")
	both := host("one", "r", "c")
	both.Grants = []string{"a", "c"}
	first, second, third := o.held(t.Context(), host("one", "r", "a")), o.held(t.Context(), host("two", "r", "a")), o.held(t.Context(), both)
	o.answer(o.List(api.ApprovalWaiting)[0].ID, api.Approve, api.ScopeSandbox, "")
	o.is(<-first, "")
	if waiting := o.List(api.ApprovalWaiting); len(waiting) != 2 {
		t.Fatalf("%+v", waiting)
	}
	wide := Grant{Grant: api.Grant{Grant: "*", Scope: api.ScopeProject, Project: "/p"}}
	made, err := o.Allow(wide, "owner")
	must(t, err)
	o.is(<-second, "")
	o.is(<-third, "")
	if again, err := o.Allow(wide, "owner"); err != nil || again.ID != made.ID || len(o.List(api.ApprovalApproved)) != 4 {
		t.Errorf("%+v, %v, %+v", again, err, o.List(""))
	}

	o.crash()
	o.is(o.now(host("two", "r", "z")), "")
	ungrantable := host("two", "r", "z")
	ungrantable.Grants = nil
	o.is(o.now(ungrantable), "nobody")
	must(t, o.Revoke(made.ID, "owner"))
	o.crash()
	o.is(o.now(host("two", "r", "a")), "nobody")
	o.is(o.now(host("one", "r", "a")), "")

	id := o.now(host("one", "r", "late")).Approval
	o.remove("one")
	if _, err := o.Answer(id, api.Answer{Decision: api.Approve, Scope: api.ScopeSandbox}, "owner", nil); !api.IsCode(err, api.CodeInvalidRequest) {
		t.Errorf("a grant for a sandbox that has gone: %v", err)
	}
	o.answer(id, api.Approve, api.ScopeProject, "")
	for range 2 {
		if grants := o.Grants(); len(grants) != 1 || grants[0].Text() != "late" {
			t.Errorf("%+v", grants)
		}
		o.crash()
	}
}

func TestFloods(t *testing.T) {
	o := newOffice(t)
	leave := o.Watch("")
	for i := range maxWaiting.all {
		o.held(context.Background(), host(fmt.Sprint("box", i/maxWaiting.each), "r", fmt.Sprint(i)))
		if i == maxWaiting.each-1 {
			o.is(o.now(host("box0", "r", "more")), "too many questions are waiting")
		}
	}
	o.is(o.now(host("two", "r", "more")), "too many questions are waiting")
	o.is(o.now(host("two", "r", strings.Repeat("x", maxAction+1))), "too long")
	leave()

	before := len(o.told())
	for i := range 1000 {
		if o.now(host("one", "r", "same")) == nil || o.now(host("one", "r", fmt.Sprint(i))) == nil {
			t.Fatal("a flood got through")
		}
	}
	missed := slices.DeleteFunc(o.List(api.ApprovalMissed), func(q Question) bool { return q.SandboxID != "one" })
	if events := len(o.told()) - before; events != maxPerMinute.each || len(missed) != maxMissed.each || missed[0].Count != 1000 {
		t.Errorf("%d events, and %d in the inbox, of which the first is %+v", events, len(missed), missed[0])
	}
	for i := range 1000 {
		o.now(host(fmt.Sprint("many", i), "r", "a"))
	}
	if events := len(o.told()); events != maxPerMinute.all {
		t.Errorf("%d events", events)
	}
	if q, err := o.Post(apply("one", "rev")); err != nil || q.State != api.ApprovalWaiting {
		t.Errorf("the flood kept an apply out: %+v, %v", q, err)
	}

	for _, it := range o.items {
		it.Touched = it.Touched.Add(-missedLife - time.Second)
	}
	left := len(o.List(""))
	rows, err := o.Store.ListApprovals(t.Context())
	if left != maxWaiting.all+1 || len(rows) != left || err != nil {
		t.Errorf("after a week: %d, in %d rows: %v", left, len(rows), err)
	}
}

func TestAppliesOutlastTheManager(t *testing.T) {
	o := newOffice(t)
	older, err := o.Post(apply("one", "rev1"))
	must(t, err)
	asked, _ := o.Post(apply("one", "rev2"))
	if again, _ := o.Post(apply("one", "rev2")); again.ID != asked.ID || again.ExpiresAt != nil || !slices.Equal(again.Scopes, []string{api.ScopeOnce}) {
		t.Errorf("%+v", again)
	}
	if _, err := o.Answer(older.ID, api.Answer{Decision: api.Approve}, "owner", nil); !api.IsCode(err, api.CodeWrongState) {
		t.Errorf("a request that was replaced: %v", err)
	}
	o.Outdate("one", asked.CreatedAt.Add(-time.Second), "stale")
	_, err = o.Post(apply("two", "rev3"))
	must(t, err)
	o.remove("two")
	o.Watch("")
	_, err = o.Post(host("one", "", "a"))
	must(t, err)

	o.crash()
	if o.only(api.ApprovalWaiting).ID != asked.ID || o.only(api.ApprovalMissed).Action != "a" || o.Review("one") != "rev2" {
		t.Fatalf("%+v", o.List(""))
	}
	ended := make(chan Question)
	go func() {
		q, _ := o.Get(t.Context(), asked.ID, true)
		ended <- q
	}()
	_, err = o.Answer(asked.ID, api.Answer{Decision: api.Approve}, "owner", func(q Question) *api.Error {
		o.Outdate("one", time.Now(), "its own apply")
		if _, err := o.Answer(q.ID, api.Answer{Decision: api.Approve}, "owner", nil); !api.IsCode(err, api.CodeWrongState) {
			t.Errorf("a second answer during the apply: %v", err)
		}
		return api.Errorf(api.CodeConflict, "%s clashes", q.Review)
	})
	must(t, err)
	if q := <-ended; q.State != api.ApprovalApproved || q.Error == nil || q.Error.Detail != "rev2 clashes" || q.AnsweredBy != "owner" {
		t.Errorf("%+v", q)
	}
}
