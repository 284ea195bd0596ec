package sandbox

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/preset"
)

// codingAgent is the part of a [config] that is about the agent for which the sandbox was made.
type codingAgent struct {
	api.CodingAgent
	// Program is the user's copy as the sandbox sees it, or "" for one that setup installed.
	Program api.Text `json:"program,omitempty"`
	// Quiet and Prompts say how the latest run is judged.
	Quiet   time.Duration `json:"quiet,omitempty"`
	Prompts bool          `json:"prompts,omitempty"`
}

// boxAgent is the part of a [box] that is about its coding agent.
type boxAgent struct {
	// turn is held for each start of it, and is taken before the box's lock.
	turn sync.Mutex
	run  atomic.Pointer[liveRun]
}

// forFork has the history, and no run.
func (a *codingAgent) forFork() *codingAgent {
	if a == nil {
		return nil
	}
	return &codingAgent{CodingAgent: api.CodingAgent{Preset: a.Preset, Status: api.AgentFinished, Since: time.Now().UTC()}, Program: a.Program}
}

func (a *codingAgent) shown() *api.CodingAgent {
	if a == nil {
		return nil
	}
	return new(a.CodingAgent)
}

func (s *Service) presets() preset.Library { return preset.Library{Dir: s.Home.Presets()} }

// Presets lists the coding agents, and which of their keys are there.
func (s *Service) Presets(caller auth.Caller) ([]api.Preset, error) {
	if err := caller.May(auth.StartAgents); err != nil {
		return nil, err
	}
	list := []api.Preset{}
	for _, name := range s.presets().Names() {
		p, err := s.presets().Get(name)
		if err != nil {
			// Starting it says what is wrong, and the others still work.
			list = append(list, api.Preset{Name: name, Title: name, Keys: []api.PresetKey{}})
			continue
		}
		list = append(list, api.Preset{Name: p.Name, Title: p.Title, Keys: s.presetKeys(p), SignIn: p.SignIn != nil})
	}
	return list, nil
}

// StartAgent makes a sandbox for a coding agent, and runs that in it. If that fails, nothing is left.
func (s *Service) StartAgent(ctx context.Context, caller auth.Caller, request api.StartAgent) (api.Sandbox, error) {
	if err := caller.May(auth.StartAgents); err != nil {
		return api.Sandbox{}, err
	}
	p, err := s.presets().Get(request.Preset)
	if err != nil {
		return api.Sandbox{}, err
	}
	user := s.presetUser(request.Sandbox.HostEnv)
	wanted, program, err := s.planAgent(ctx, caller, p, user, request.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	made, err := s.Create(ctx, caller, wanted)
	if err != nil {
		return api.Sandbox{}, aboutInstall(p, err)
	}
	b, err := s.find(caller, auth.Work, made.ID)
	if err != nil {
		return api.Sandbox{}, err
	}
	b.agent.turn.Lock()
	defer b.agent.turn.Unlock()
	if len(p.Unasked) > 0 {
		b.mu.Lock()
		err = s.save(b, update{edit: func(r *record) { r.Unasked = p.Unasked }})
		b.mu.Unlock()
	}
	if err == nil {
		home, left := p.Collect(user)
		err = s.runAgent(ctx, caller, b, launch{preset: p, program: program, brought: home, left: left}, request.ResumeAgent)
	}
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if s.boxByID(made.ID) == b {
			s.warn("clear a sandbox whose agent did not start", s.remove(b, nil))
		}
		return api.Sandbox{}, err
	}
	return b.api(), nil
}

// planAgent adds to a request what the agent needs, and returns the path of the user's own program, if that serves.
func (s *Service) planAgent(ctx context.Context, caller auth.Caller, p preset.Preset, user preset.User, request api.CreateSandbox) (api.CreateSandbox, string, error) {
	if request.AfterRun != "" {
		return request, "", api.Errorf(api.CodeInvalidRequest, "a coding agent's sandbox outlasts its run, so it takes no after_run").Hintf("Leave it out.")
	}
	request.Env, request.Allow = slices.Concat(api.Texts(p.Environ()), request.Env), slices.Concat(p.Allow, request.Allow)
	// Before the key is asked for, so that nobody signs in only to hear of a bad flag or a missing program.
	planned, err := s.planAhead(ctx, caller, request)
	if err != nil {
		return request, "", err
	}
	program, err := planProgram(p, user, planned.record, &request)
	if err != nil {
		return request, "", err
	}
	keys, err := s.chooseKeys(p, planned.record)
	request.Secrets = slices.Concat(request.Secrets, keys)
	return request, program, err
}

// planProgram has a request mount the user's own program, whose path it returns, or install one.
func planProgram(p preset.Preset, user preset.User, planned record, request *api.CreateSandbox) (string, error) {
	if runtime.GOOS == "linux" && !planned.remote() && planned.Image == nil {
		if found, ok := p.Find(user); ok {
			if found.Folder != "" {
				request.Mounts = slices.Concat(request.Mounts, []api.Text{api.Text(found.Folder + ":" + preset.MountPoint + ":" + modeReadOnly)})
			}
			return found.Path, nil
		}
	}
	if request.Template != "" {
		// It takes no setup, and may hold the program.
		return "", nil
	}
	if len(p.Program.Install) == 0 {
		return "", api.Errorf(api.CodeNotFound, "%s is not installed where this sandbox could use it", p.Title).Hintf("Install it, or give its preset a program.install.")
	}
	request.Setup = slices.Concat(request.Setup, p.Program.Install)
	return "", nil
}

// aboutInstall replaces the hint of a failed install, which is no command of the user's and cannot be skipped.
func aboutInstall(p preset.Preset, err error) error {
	failed, ok := errors.AsType[*api.Error](err)
	if !ok || !slices.ContainsFunc(p.Program.Install, func(command string) bool { return strings.HasPrefix(failed.Detail, setupCommandNamed(command)) }) {
		return err
	}
	return api.Errorf(api.CodeSetupFailed, "%s could not be installed: %s", p.Title, failed.Detail).
		Hintf("Nothing was cached. The built-in presets need Node and npm: install them, or choose an image that has them. If a host was blocked, add --allow HOST.")
}

// planAhead tells where a sandbox would be made, and holds nothing for it.
func (s *Service) planAhead(ctx context.Context, caller auth.Caller, request api.CreateSandbox) (planned, error) {
	if request.Template != "" {
		return s.planTemplate(ctx, caller, request)
	}
	if p, err := s.plan(ctx, caller, request); err == nil {
		// This computer needs no waking, and no pool is asked for a member, since a key may still be missing.
		if m, err := s.machineOf(p.record); err != nil || !m.Managed() {
			return p, err
		}
	}
	p, release, err := s.planWithImage(ctx, caller, request, false)
	if p.seat.Leave(); err == nil {
		release()
	}
	return p, err
}

// ResumeAgent runs a sandbox's coding agent again, with its history. One that still runs is left as it is.
func (s *Service) ResumeAgent(ctx context.Context, caller auth.Caller, name string, request api.ResumeAgent) (api.Sandbox, error) {
	b, err := s.find(caller, auth.StartAgents, name)
	if err != nil {
		return api.Sandbox{}, err
	}
	b.agent.turn.Lock()
	defer b.agent.turn.Unlock()
	r := b.row()
	if r.Agent == nil {
		return api.Sandbox{}, api.Errorf(api.CodeWrongState, "sandbox %s was not made for a coding agent", r.Name).Hintf("Start one with `draftbox agent claude`.")
	}
	if run := b.agent.run.Load(); run != nil && run.now().State == api.RunRunning {
		if len(request.Args) > 0 || request.Pipes {
			return api.Sandbox{}, api.Errorf(api.CodeWrongState, "the agent of sandbox %s is still running", r.Name).
				Hintf("Return to it with `draftbox attach %s`, or end it with `draftbox kill %s`.", r.Name, run.ref.Run)
		}
		return b.api(), nil
	}
	p, err := s.presets().Get(r.Agent.Preset)
	if err == nil {
		err = s.checkKeys(p, r)
	}
	if err == nil {
		_, err = s.Start(caller, Ref{Name: r.ID})
	}
	if err != nil {
		return api.Sandbox{}, err
	}
	program := string(r.Agent.Program)
	// The user's installer may have replaced that version since.
	if found, ok := p.Find(s.presetUser(r.HostEnv)); ok && program != "" &&
		slices.Contains(r.Mounts, api.Mount{Host: api.Text(found.Folder), Guest: preset.MountPoint, Mode: modeReadOnly}) {
		program = found.Path
	}
	err = s.runAgent(ctx, caller, b, launch{preset: p, program: program}, request)
	return b.api(), err
}
