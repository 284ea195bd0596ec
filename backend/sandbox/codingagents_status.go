package sandbox

import (
	"context"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/approval"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/preset"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const lookTimeout = 5 * time.Second

var agentEvents = map[api.AgentStatus]string{
	api.AgentWorking: api.EventAgentWorking, api.AgentWaiting: api.EventAgentWaiting, api.AgentFinished: api.EventAgentFinished,
}

// agentNow knows of the run's end before that is saved, as its clients do.
func (b *box) agentNow(saved *api.CodingAgent) *api.CodingAgent {
	if run := b.agent.run.Load(); saved != nil && run != nil && run.ref.Run == saved.Run {
		if ended := run.now().EndedAt; ended != nil {
			saved.Status, saved.Since = api.AgentFinished, *ended
		}
	}
	return saved
}

// recoverAgents follows again those that had not finished. The live runs must be tracked by then.
func (s *Service) recoverAgents() {
	for _, b := range s.boxes() {
		agent := b.row().Agent
		if agent == nil || agent.Status == api.AgentFinished {
			continue
		}
		run, err := s.findRun(auth.Owner, auth.Look, agent.Run)
		if err != nil {
			s.spawn(func() { s.setAgentStatus(b, agent.Run, api.AgentFinished) })
			continue
		}
		b.agent.run.Store(run)
		s.spawn(func() { s.followAgent(b, *agent, run) })
	}
}

// followAgent keeps an agent's status until its run ends. It asks only how long the output is, and reads none.
func (s *Service) followAgent(b *box, agent codingAgent, run *liveRun) {
	activity := preset.Activity{Prompts: agent.Prompts, Idle: agent.Status == api.AgentWaiting}
	ticks := time.NewTicker(max(agent.Quiet/preset.Looks, time.Millisecond))
	defer ticks.Stop()
	var printed int64
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-run.done:
			s.setAgentStatus(b, agent.Run, api.AgentFinished)
			return
		case <-ticks.C:
		}
		look := preset.Look{Typed: run.typed.Swap(false), Held: s.holdsApproval(run.ref.Sandbox)}
		if agent.Prompts {
			size, err := s.outputSize(run.ref, printed)
			if err != nil {
				// A machine that is out of reach says nothing of the agent.
				continue
			}
			// One that has printed nothing yet is starting.
			look.Printed, printed = size != printed || size == 0, size
		}
		if status := activity.See(look); status != agent.Status {
			agent.Status = status
			s.setAgentStatus(b, agent.Run, status)
		}
	}
}

func (s *Service) holdsApproval(sandbox string) bool {
	return slices.ContainsFunc(s.desk.List(api.ApprovalWaiting), func(q approval.Question) bool { return q.SandboxID == sandbox })
}

func (s *Service) outputSize(ref wire.RunRef, known int64) (int64, error) {
	ctx, cancel := context.WithTimeout(s.ctx, lookTimeout)
	defer cancel()
	stream, err := machine.Open(ctx, s.Machine, ref.Sandbox, wire.AttachRun, wire.Attach{RunRef: ref, Offset: known, Screen: true})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	f, err := stream.Receive()
	if err != nil || f.Kind != wire.Backlog {
		return known, err
	}
	return f.Number(), nil
}

func (s *Service) setAgentStatus(b *box, run string, status api.AgentStatus) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.row()
	if s.boxByID(r.ID) != b || r.Agent == nil || r.Agent.Run != run {
		return
	}
	agent := *r.Agent
	agent.Status, agent.Since = status, time.Now().UTC()
	s.warn("record an agent's status", s.save(b, update{event: r.eventAbout(agentEvents[status], agent.Preset), edit: func(r *record) { r.Agent = &agent }}))
}
