package sandbox

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// maxJudging bounds the commands of one sandbox that wait for a verdict.
	maxJudging = 512
	// maxTickets bounds the approvals that one run remembers. Past it, a part may ask again.
	maxTickets = 1024
	// maxShown is how much of a refused command is kept.
	maxShown = 2000

	auditCommandRefused = "command.refused"
)

// approvedCommands holds what a person has approved in one run, so that the
// same parts do not ask again as they start.
type approvedCommands struct {
	mu sync.Mutex
	// byTicket holds grants. Those of the run's own line have the ticket 0.
	byTicket map[uint64][]string
	last     uint64
}

func (a *approvedCommands) of(ticket uint64) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if grants, ok := a.byTicket[ticket]; ok {
		return grants
	}
	return a.byTicket[0]
}

// add returns the ticket of grants, which for the run's own line is 0.
func (a *approvedCommands) add(grants []string, ownLine bool) (ticket uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.byTicket) >= maxTickets {
		return 0
	}
	if a.byTicket == nil {
		a.byTicket = map[uint64][]string{}
	}
	if !ownLine {
		// By the clock, so that it exceeds those of an earlier manager.
		a.last = max(a.last+1, uint64(time.Now().UnixMicro()))
		ticket = a.last
	}
	a.byTicket[ticket] = grants
	return ticket
}

// judgeRun answers [wire.JudgeRun].
func (s *Service) judgeRun(ctx context.Context, ref wire.RunRef, stream *wire.Stream) error {
	return s.answerCommand(ctx, ref, stream, func(_ record, run *liveRun) (judged, error) {
		if run == nil || run.held == nil {
			return judged{}, api.Errorf(api.CodeNotFound, "there is no held run %.80q", ref.Run)
		}
		return *run.held, nil
	})
}

// judgeExec answers [wire.JudgeExec].
func (s *Service) judgeExec(ctx context.Context, e wire.Exec, stream *wire.Stream) error {
	return s.answerCommand(ctx, e.RunRef, stream, func(r record, run *liveRun) (judged, error) {
		c := r.commandOfExec(e)
		if run != nil {
			c.approved = run.approved.of(e.Ticket)
		}
		return c, nil
	})
}

func (s *Service) answerCommand(ctx context.Context, ref wire.RunRef, stream *wire.Stream, command func(record, *liveRun) (judged, error)) error {
	b, err := s.askingBox(ctx, ref.Sandbox)
	if err != nil {
		return err
	}
	crowded := b.judging.Add(1) > maxJudging
	defer b.judging.Add(-1)
	r, run := b.row(), s.runIn(ref.Sandbox, ref.Run)
	c, err := command(r, run)
	if err != nil {
		return err
	}
	d := policy.Decision{Effect: policy.Deny, Rule: policy.RuleLimit, Why: "too many commands wait for a decision already"}
	if !crowded {
		d = s.judgeCommand(ctx, r, c)
	}
	if d.Effect == policy.Allow {
		return stream.SendMessage(wire.Verdict{Allowed: true, Vetted: d.Vetted})
	}

	ctx, withdraw := untilHangUp(ctx, stream)
	defer withdraw()
	q := commandQuestion(c, d)
	if run != nil {
		q.run = ref.Run
	}
	if d.Effect == policy.Ask && !r.DryRun && len(d.Grants) > 0 && d.Command != "" && d.Command != q.action {
		q.why = strings.TrimSuffix(q.why, ".") + ". An approval covers each `" + strings.Join(d.Grants, "` and `") + "` that this line starts"
	}
	q.liftedBy = s.commandLiftedBy(r, c)
	q.held = tellHeld(stream)
	blocked := &api.Blocked{Kind: q.kind, Action: api.Text(q.action), Why: q.why, Hint: "No grant lifts this. Only another profile allows it."}
	switch {
	case crowded:
		blocked.Hint = "See `draftbox approvals`."
	case r.DryRun:
		blocked.DryRun, blocked.Hint = true, ""
		blocked.Why = map[policy.Effect]string{policy.Ask: "it would ask: ", policy.Deny: "it would be denied: "}[d.Effect] + q.why
	case d.Effect == policy.Ask:
		blocked = s.askPerson(ctx, r, q)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if blocked != nil {
		blocked.Action = api.Text(shortened(string(blocked.Action)))
		s.noteBlocked(r, q.run, *blocked)
		if !blocked.DryRun {
			s.metrics.Of(r.Profile).BlockedCommand()
			s.audit(r, auditCommandRefused, "", string(blocked.Action)+": "+blocked.Why)
			return stream.SendMessage(wire.Verdict{Message: refusalMessage(*blocked)})
		}
	}
	c.approved = slices.Concat(c.approved, d.Grants)
	verdict := wire.Verdict{Allowed: true, Vetted: s.judgeCommand(ctx, r, c).Vetted}
	if run != nil && len(d.Grants) > 0 {
		verdict.Ticket = run.approved.add(c.approved, !c.Exec || c.shell)
	}
	return stream.SendMessage(verdict)
}

// commandQuestion shows the whole line, since an answer covers all of it.
func commandQuestion(c judged, d policy.Decision) question {
	q := question{kind: api.KindCommand, action: policy.Quote(c.Argv), rule: d.Rule, why: d.Why}
	if d.Command != "" && d.Command != q.action {
		q.why = "`" + shortened(d.Command) + "`: " + d.Why
	}
	if c.cut {
		q.action += " …"
	}
	for _, grant := range d.Grants {
		q.grants = append(q.grants, api.GrantCommand+grant)
	}
	return q
}

// shortened masks first, since half a key would not be known for one.
func shortened(text string) string {
	if text = mask.Text(text); len(text) <= maxShown {
		return text
	}
	return strings.ToValidUTF8(text[:maxShown], "") + "…"
}

// refusalMessage is one line that cannot drive a terminal.
func refusalMessage(b api.Blocked) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.TrimSpace("refused `"+string(b.Action)+"`: "+strings.TrimSuffix(b.Why, ".")+". "+b.Hint))
}
