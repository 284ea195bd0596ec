package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/mask"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/policy/rego"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/tool"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	auditToolAllowed = "tool.allowed"
	auditToolRefused = "tool.refused"
	// toolCallsPerMinute is each sandbox's.
	toolCallsPerMinute = 1000
	// maxOpenToolCalls is twice what an honest guest passes on at once.
	maxOpenToolCalls = 64
	// maxEventArguments is what an event repeats. The audit log has more.
	maxEventArguments = 500
)

// boxTools is what a sandbox's calls share.
type boxTools struct {
	limiter atomic.Pointer[rate.Limiter]
	open    atomic.Int64
	// asking holds, by action, a channel that is closed once that question is settled.
	asking sync.Map
}

// toolCall is one that is being judged.
type toolCall struct {
	tool.Request
	record record
	// run is "" if it is not known.
	run string
	// shown is the arguments, less the real values of the sandbox's own secrets.
	shown string
	held  func()
}

func (c toolCall) action() string { return c.ShownName() + " " + c.shown }

// callTool answers [wire.CallTool].
func (s *Service) callTool(ctx context.Context, b *box, request wire.ToolRequest, stream *wire.Stream) error {
	ctx, cancel := untilHangUp(ctx, stream)
	defer cancel()
	decided := sync.OnceFunc(func() { _ = stream.SendMessage(wire.Verdict{}) })
	result, err := s.serveTool(ctx, b, request, tellHeld(stream), decided)
	reply := map[string]any{"result": result}
	if known, ok := errors.AsType[*api.Error](err); ok {
		reply = map[string]any{"error": map[string]any{"code": known.Code, "message": known.Detail, "hint": known.Hint}}
	} else if err != nil {
		return wire.Errorf(string(api.CodeUnavailable), "the manager stopped during the call").Hintf("Find out whether it took effect before you call again.")
	}
	line, err := tool.Encode(reply)
	if decided(); err != nil {
		return err
	}
	return stream.Send(wire.Frame{Kind: wire.Data, Payload: append(line, '\n')})
}

// serveTool calls held when a person is being asked, and decided before the server is.
func (s *Service) serveTool(ctx context.Context, b *box, request wire.ToolRequest, held, decided func()) (_ any, err error) {
	c := toolCall{record: b.row(), held: held}
	defer b.tools.open.Add(-1)
	if b.tools.limiter.Load() == nil {
		b.tools.limiter.CompareAndSwap(nil, rate.NewLimiter(toolCallsPerMinute/60.0, toolCallsPerMinute))
	}
	if b.tools.open.Add(1) > maxOpenToolCalls || !b.tools.limiter.Load().Allow() {
		s.audit(c.record, auditToolRefused, "", "it calls too fast")
		return nil, api.Errorf(api.CodeRateLimited, "the tool was not called: a sandbox makes at most %d calls a minute", toolCallsPerMinute).Hintf("Wait a moment, and call again.")
	}
	if c.Request, err = tool.ParseRequest(request.Line); err != nil {
		return nil, err
	} else if c.List {
		servers, err := s.tools.Reach(c.record.Tools)
		return map[string]any{"servers": servers}, err
	}
	arguments, err := tool.Encode(c.Arguments)
	if err != nil {
		return nil, err
	}
	if c.shown = s.coverSecrets(c.record, string(arguments)); s.runIn(c.record.ID, request.Run) != nil {
		c.run = request.Run
	}
	rule, err := s.judgeTool(ctx, b, c)
	if err != nil {
		return nil, err
	}
	decided()
	// Before the call, which a crash of the manager would not undo.
	s.audit(c.record, auditToolAllowed, "", fmt.Sprintf("%s by %s, run %s: %s", c.ShownName(), rule, cmp.Or(c.run, "unknown"), c.shown))
	started := time.Now()
	result, err := s.tools.Call(ctx, c.Server, c.Tool, arguments)
	s.toolCalled(c, outcomeOf(result, err), time.Since(started))
	return result, err
}

// coverSecrets keeps the real values that a sandbox was given out of what is recorded.
func (s *Service) coverSecrets(r record, text string) string {
	var known mask.Known
	for _, g := range r.Secrets {
		if g.real() {
			known = known.With(s.vault.Peek(g.Name))
		}
	}
	return known.Cover(text)
}

// judgeTool returns the rule that lets a call go on.
func (s *Service) judgeTool(ctx context.Context, b *box, c toolCall) (string, error) {
	list, pattern := c.record.Tools.Judge(c.Name())
	rule := "tools." + list + ": " + pattern
	refuse := func(blocked api.Blocked) (string, error) {
		blocked.Kind, blocked.Action = api.KindTool, api.Text(c.ShownName())
		s.audit(c.record, auditToolRefused, "", c.ShownName()+", since "+blocked.Why+": "+c.shown)
		s.noteBlocked(c.record, c.run, blocked)
		return "", api.Errorf(api.CodePolicy, "%s was not called: %s", c.ShownName(), blocked.Why).Hintf("%s", blocked.Hint)
	}
	// Before it is looked for, so that a sandbox cannot learn what else there is.
	if pattern == "" {
		return refuse(api.Blocked{Why: "the sandbox's profile does not name it", Hint: "A person can make a sandbox that has it, with --tool or the profile's `tools`."})
	} else if list == "deny" {
		return refuse(api.Blocked{Why: "the profile denies it (" + rule + ")", Hint: "Do without it."})
	}
	if err := s.tools.Has(c.Server, c.Tool); err != nil {
		return "", err
	}
	why := "the profile asks about this tool"
	switch v := s.regoVerdict(ctx, c.record, rego.Input{Kind: rego.KindTool, Tool: &rego.Tool{Server: c.Server, Name: c.Tool, Arguments: c.Arguments}}); {
	case v.Effect == policy.Deny:
		return refuse(api.Blocked{Why: s.coverSecrets(c.record, v.Why) + " (" + v.Rule + ")", Hint: "Do without it, or ask a person to change the policy."})
	case v.Effect == policy.Ask:
		rule, why = v.Rule, s.coverSecrets(c.record, v.Why)
	case list == "allow":
		return rule, nil
	}
	if blocked := s.askAboutTool(ctx, b, c, rule, why); blocked != nil {
		return refuse(*blocked)
	}
	return "a person's leave (" + rule + ")", nil
}

func (s *Service) askAboutTool(ctx context.Context, b *box, c toolCall, rule, why string) *api.Blocked {
	q := question{kind: api.KindTool, action: c.action(), rule: rule, why: why, run: c.run, held: c.held}
	// A name with a star would grant others too.
	if pattern, err := profile.ParseToolPattern(c.Name()); err == nil && pattern == c.Name() && !strings.Contains(pattern, "*") {
		q.grants = []string{api.GrantTool + pattern}
	}
	// Like questions are merged, and one answer for once must not let ten like calls through. So they take turns.
	for turn := make(chan struct{}); ; {
		other, taken := b.tools.asking.LoadOrStore(q.action, turn)
		if !taken {
			defer close(turn)
			defer b.tools.asking.Delete(q.action)
			return s.askPerson(ctx, c.record, q)
		}
		c.held()
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return &api.Blocked{Why: "it gave up before a person answered"}
		}
	}
}

func outcomeOf(result tool.Result, err error) string {
	known, ok := errors.AsType[*api.Error](err)
	switch {
	case ok:
		return "failed (" + string(known.Code) + ")"
	case err != nil:
		return "was cancelled"
	case result.IsError:
		return "reported an error"
	}
	return "succeeded"
}

// toolCalled puts a call in the timeline, which leaves out an event that names a run.
func (s *Service) toolCalled(c toolCall, outcome string, took time.Duration) {
	arguments := mask.Text(c.shown[:min(len(c.shown), 16<<10)])
	if len(arguments) > maxEventArguments || len(c.shown) > 16<<10 {
		arguments = strings.ToValidUTF8(arguments[:min(len(arguments), maxEventArguments)], "") + "…"
	}
	detail := fmt.Sprintf("%s %s after %v: %s", c.ShownName(), outcome, took.Round(time.Millisecond), arguments)
	s.tell(c.record.target(), c.record.eventAbout(api.EventToolInvoked, detail))
}
