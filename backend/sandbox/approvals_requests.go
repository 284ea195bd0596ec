package sandbox

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

// Ask puts a caller's own question about a sandbox to a person.
func (s *Service) Ask(ctx context.Context, caller auth.Caller, name string, ask api.Ask) (api.Approval, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return api.Approval{}, err
	}
	q := b.row().asking(ask.Kind)
	q.AskedBy, q.AskedAs, q.Note = caller.ID, caller.Holder, ask.Note
	switch {
	case ask.Kind == api.KindApply && ask.Action == "":
		q, err = s.askToApply(ctx, caller, q, ask.Paths)
	case ask.Kind == api.KindConnection && len(ask.Paths) == 0:
		q, err = s.askForHost(b.row(), q, string(ask.Action))
	default:
		err = api.Errorf(api.CodeInvalidRequest, "the question's fields do not suit its kind").Hintf("An apply takes paths, and a connection takes an action.")
	}
	if err == nil && ask.Wait && q.State == api.ApprovalWaiting {
		q, err = s.desk.Get(ctx, q.ID, true)
	}
	return q.Approval, err
}

// askToApply holds the sandbox's lock, so that no discard or apply comes between the review and the question.
func (s *Service) askToApply(ctx context.Context, caller auth.Caller, q approval.Question, paths []api.Text) (approval.Question, error) {
	b, err := s.lock(caller, auth.Work, Ref{Name: q.SandboxID})
	if err != nil {
		return q, err
	}
	defer b.mu.Unlock()
	if q.Review, err = s.pin(ctx, b); err != nil {
		return q, err
	}
	v, err := s.review(ctx, b, "apply", api.Selection{Paths: paths, Review: q.Review}, draft.ToApply)
	if err != nil {
		return q, err
	}
	defer v.Close()
	var changed []string
	for _, change := range v.List() {
		changed = append(changed, string(change.Path))
	}
	if len(changed) == 0 {
		return q, api.Errorf(api.CodeWrongState, "sandbox %s has no change to apply there", q.Sandbox).Hintf("See `draftbox diff %s`.", q.Sandbox)
	}
	q.Paths, q.Action = paths, api.Text(fmt.Sprintf("apply %s: %s", phrase.Count(len(changed), "change"), phrase.SomeOf(changed)))
	q.Rule, q.Why = "apply", "only a person writes to the project"
	return s.desk.Post(q)
}

// keepAskedReview marks the review of a request to apply as used, so that newer ones push out another.
func (s *Service) keepAskedReview(ctx context.Context, r record) {
	if id := s.desk.Review(r.ID); id != "" {
		// Should it be gone, the apply says so.
		if v, err := s.compareDraft(ctx, r, id); err == nil {
			v.Close()
		}
	}
}

// outdating holds the events after which a request to apply would not do what it says.
var outdating = map[string]string{
	api.EventDiscarded: "a discard", api.EventSynced: "a sync", api.EventSnapshotRestored: "a restore",
	api.EventApplied: "another apply", api.EventUndone: "an undo",
}

// outdateRequest is called within the event's transaction, so it must not wait for the desk.
func (s *Service) outdateRequest(e api.Event) {
	if what := outdating[e.Type]; what != "" && s.desk != nil {
		now := time.Now()
		s.spawn(func() { s.desk.Outdate(e.SandboxID, now, what+" came first, so ask again") })
	}
}

func (s *Service) askForHost(r record, q approval.Question, action string) (approval.Question, error) {
	wanted, err := hostrule.Parse(action)
	if err == nil && (wanted.Port == 0 || strings.HasPrefix(wanted.Host, "*")) {
		err = api.Errorf(api.CodeInvalidRequest, "%.80q is not one host and one port", action).Hintf("Write it as in example.com:443.")
	}
	if err == nil {
		err = r.checkNetwork()
	}
	if err != nil {
		return q, err
	}
	q.Action, q.Grants = api.Text(wanted.String()), []string{api.GrantEgress + wanted.String()}
	if wanted.Host == "localhost" {
		q.Grants = []string{api.GrantHost + strconv.Itoa(int(wanted.Port))}
	}
	q.Rule, q.Why = approval.RuleRequest, "it was asked for ahead of need"+guardedNote(wanted.Host)
	// An address may be a guarded one, and localhost is the host's, so the mode does not settle those.
	public := r.netMode() == profile.NetPublic && !hostrule.IsAddress(wanted.Host)
	if s.desk.Granted(q) || wanted.Host != "localhost" && (public || s.listed(r, wanted.Host, wanted.Port) != "") {
		q.State, q.Why, q.Scopes, q.CreatedAt = api.ApprovalApproved, "it is allowed already", []string{}, time.Now().UTC()
		return q, nil
	}
	return s.desk.Post(q)
}
