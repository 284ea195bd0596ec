package approval

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// briefly is how long "once" covers a run's further connections.
	briefly = time.Minute
	// nextTryLife is how long "once" waits for an action that was not being held.
	nextTryLife = 15 * time.Minute
)

// pass is what is left of an answer for once.
type pass struct {
	about        topic
	sandbox, run string
	// nextTry is for any run, and is used up. It goes to the project once its sandbox has gone.
	nextTry bool
	until   time.Time
}

func (d *Desk) usePass(q Question, about topic) bool {
	// The wall clock, which goes on while a laptop sleeps.
	now := time.Now().Round(0)
	d.passes = slices.DeleteFunc(d.passes, func(p pass) bool { return now.After(p.until) })
	if slices.ContainsFunc(d.passes, func(p pass) bool { return !p.nextTry && p.about == about && p.sandbox == q.SandboxID && p.run == q.Run }) {
		return true
	}
	i := slices.IndexFunc(d.passes, func(p pass) bool {
		return p.nextTry && p.about == about && (p.sandbox == q.SandboxID || !d.Exists(p.sandbox))
	})
	if i < 0 {
		return false
	}
	d.passes = slices.Delete(d.passes, i, i+1)
	d.passRuns(q, about, q.Run)
	return true
}

// passRuns lets runs connect again, since one clone or download takes several connections.
func (d *Desk) passRuns(q Question, about topic, runs ...string) {
	if q.Kind != api.KindConnection {
		return
	}
	for _, run := range runs {
		d.passes = append(d.passes, pass{about: about, sandbox: q.SandboxID, run: run, until: time.Now().Add(briefly)})
	}
}

// Answer settles a question that waits or was missed. By is who answers. An
// approved apply is carried out by apply, without the lock, and its failure is
// kept with the answer.
func (d *Desk) Answer(id string, answer api.Answer, by string, apply func(Question) *api.Error) (Question, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	it := d.find(func(it *item) bool { return it.ID == id })
	if it == nil {
		return Question{}, ErrNotFound(id)
	}
	q := d.view(it)
	if answer.Decision == api.Approve {
		answer.Scope = cmp.Or(answer.Scope, q.Scopes[0])
	}
	answer.Scope, answer.Reason = cmp.Or(answer.Scope, api.ScopeOnce), strings.TrimSpace(answer.Reason)
	err := it.checkAnswer(answer, q.Scopes)
	switch {
	case err != nil:
	case answer.Decision == api.Deny:
		next := it.answered(answer, by)
		if err = d.write(next); err == nil {
			it.become(next, next.denial())
		}
	case it.Kind == api.KindApply:
		it.busy = true
		d.mu.Unlock()
		failure := apply(q)
		d.mu.Lock()
		next := it.answered(answer, by)
		it.busy, next.Error = false, failure
		d.Warn("record an approved apply", d.write(next))
		it.become(next, nil)
	case answer.Scope == api.ScopeOnce:
		err = d.approveOnce(it, it.answered(answer, by))
	default:
		err = d.grant(q.grantsIn(answer.Scope), answer, by, it)
	}
	return d.view(it), err
}

func (it *item) checkAnswer(answer api.Answer, scopes []string) error {
	switch {
	case answer.Decision != api.Approve && answer.Decision != api.Deny:
		return api.Errorf(api.CodeInvalidRequest, "there is no decision %.80q", answer.Decision).Hintf("Say approve or deny.")
	case it.busy:
		return api.Errorf(api.CodeWrongState, "%s was approved, and is being applied", it.ID).Hintf("`draftbox undo %s` takes an apply back.", it.Sandbox)
	case !it.open():
		state := it.State
		if it.Answer.Reason != "" {
			state += " (" + it.Answer.Reason + ")"
		}
		return api.Errorf(api.CodeWrongState, "%s is %s already", it.ID, state).Hintf("See `draftbox approvals`. `draftbox allow` and `draftbox revoke` change what is granted.")
	case answer.Decision == api.Deny && answer.Scope != api.ScopeOnce:
		return api.Errorf(api.CodeInvalidRequest, "a denial takes no scope").Hintf("To refuse something for good, put it in a profile.")
	case answer.Decision == api.Approve && !slices.Contains(scopes, answer.Scope):
		return api.Errorf(api.CodeInvalidRequest, "%s cannot be approved with the scope %.80q", it.ID, answer.Scope).Hintf("It takes: %s.", strings.Join(scopes, ", "))
	}
	return nil
}

func (d *Desk) approveOnce(it *item, next entry) error {
	if err := d.write(next); err != nil {
		return err
	}
	if it.hold != nil && it.hold.askers > 0 {
		d.passRuns(it.Question, it.about, it.runs...)
	} else {
		d.passes = append(d.passes, pass{about: it.about, sandbox: it.SandboxID, nextTry: true, until: time.Now().Add(nextTryLife)})
	}
	it.become(next, nil)
	return nil
}

func (q Question) grantsIn(scope string) (grants []Grant) {
	for _, text := range q.Grants {
		g := Grant{Grant: api.Grant{Grant: text, Scope: scope}}
		if scope != api.ScopeAlways {
			g.Project = q.Project
		}
		if scope == api.ScopeSandbox {
			g.SandboxID, g.Sandbox, g.CreatedBy = q.SandboxID, q.Sandbox, q.CreatedBy
		}
		grants = append(grants, g)
	}
	return grants
}
