package sandbox

import (
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
)

// question is an action of a sandbox that needs a person's leave.
type question struct {
	kind, action, rule, why string
	// run is "" if it is not known.
	run string
	// grants would let it through without asking.
	grants []string
	// liftedBy, unless it is nil, judges it again with one more grant. It is called with the desk's lock.
	liftedBy func(grant string) bool
	// neverHold puts it in the inbox, and refuses it at once.
	neverHold bool
	// held is called once it waits.
	held func()
}

// askPerson returns nil if the action may go on. The caller notes a refusal,
// and must not hold the box's lock. Ending ctx withdraws the question.
func (s *Service) askPerson(ctx context.Context, r record, q question) *api.Blocked {
	asked := r.asking(q.kind)
	asked.Action, asked.Rule, asked.Why, asked.Run, asked.Grants = api.Text(q.action), q.rule, q.why, q.run, q.grants
	asked.LiftedBy = q.liftedBy
	if run := s.runIn(r.ID, q.run); run != nil && run.started.StartedAs != nil && run.started.StartedAs.Role == api.Agent {
		// In a shared sandbox that is not its maker.
		asked.AskedBy, asked.AskedAs = run.started.StartedBy, run.started.StartedAs
	}
	var refusal *approval.Refusal
	if q.neverHold {
		refusal = s.desk.Note(asked)
	} else {
		refusal = s.desk.Ask(ctx, asked, q.held)
	}
	if refusal == nil {
		return nil
	}
	return &api.Blocked{
		Kind: q.kind, Action: asked.Action, Why: explainRefusal(asked, refusal), Hint: refusalHint(r, asked, refusal), Approval: refusal.Approval,
	}
}

// asking begins a question about the sandbox.
func (r record) asking(kind string) approval.Question {
	return approval.Question{CreatedBy: r.CreatedBy, Approval: api.Approval{
		Kind: kind, SandboxID: r.ID, Sandbox: r.Name, Project: api.Text(r.Project), AskedBy: r.CreatedBy, AskedAs: r.CreatedAs,
	}}
}

func explainRefusal(q approval.Question, refusal *approval.Refusal) string {
	switch {
	case refusal.Denied || q.Why == "":
		return refusal.Why
	case refusal.Why == "":
		return q.Why
	}
	return strings.TrimSuffix(q.Why, ".") + ", and " + refusal.Why
}

// refusalHint gives the line that would allow what no person has denied.
func refusalHint(r record, q approval.Question, refusal *approval.Refusal) string {
	switch {
	case refusal.Denied:
		return "Do not try again, or by another way, unless they say so."
	case len(q.Grants) > 0:
		return "A person can allow it with `" + r.allowLine(q.Grants) + "`."
	case refusal.Approval != "":
		return "A person can let the next try through with `draftbox approve " + refusal.Approval + "`."
	}
	return ""
}

// allowLine names the sandbox, unless that was made for one run.
func (r record) allowLine(grants []string) string {
	words := []string{"draftbox", "allow"}
	if r.Name != "" && !r.RunsSetup && (r.AfterRun == "" || r.AfterRun == api.AfterKeep) {
		words = append(words, r.Name)
	} else if r.Project == "" {
		words = append(words, "--always")
	}
	for _, grant := range grants {
		if strings.Trim(strings.ToLower(grant), "abcdefghijklmnopqrstuvwxyz0123456789-_.:/") != "" {
			grant = "'" + strings.ReplaceAll(grant, "'", `'\''`) + "'"
		}
		words = append(words, grant)
	}
	return strings.Join(words, " ")
}
