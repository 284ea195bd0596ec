package sandbox

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/metrics"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/setup"
)

const defaultSetupTimeout = 30 * time.Minute

// setupConfig is the part of a [config] that is about setup.
type setupConfig struct {
	// SetupLayers lie beneath the home, topmost first. The draft's is part of the base.
	SetupLayers []string `json:"setup_layers,omitempty"`
	SetupRan    bool     `json:"setup_ran,omitempty"`
	// RunsSetup marks a sandbox that is there only to run the commands.
	RunsSetup bool `json:"runs_setup,omitempty"`
}

func (c setupConfig) setupState() string {
	switch {
	case c.SetupRan:
		return api.SetupRan
	case len(c.SetupLayers) > 0:
		return api.SetupCached
	}
	return ""
}

// setupPlan is what a new sandbox is to start with. It is never stored.
type setupPlan struct {
	steps   []setupStep
	project string
	hostEnv []string
	timeout time.Duration
	again   bool
	// scope keeps what an agent's request may have shaped from all others.
	scope string
	// quiet keeps the commands and their output out of an error.
	quiet bool
	// wanted lasts until end is called, by the sandbox's maker or by whoever removes it.
	wanted context.Context
	end    context.CancelFunc
}

// awaitsSetup reports whether a sandbox's maker may hold its lock for as long as setup takes.
func (r record) awaitsSetup() bool { return r.setup != nil && r.setup.wanted.Err() == nil }

// giveUpSetup has the maker of a sandbox that awaits setup clear it, and reports whether it will.
func (r record) giveUpSetup(caller auth.Caller, ref Ref) bool {
	if !r.awaitsSetup() || r.refuseShared(caller) != nil || ref.Version != 0 && ref.Version != r.Version {
		return false
	}
	r.setup.end()
	return true
}

// setupStep is commands that are cached as one.
type setupStep struct {
	commands, inputs, env []string
	withProject           bool
	from                  string
}

// planSetup takes the profile before the request has changed it. It returns nil if there is nothing to run.
func planSetup(caller auth.Caller, request api.CreateSandbox, p profile.Profile, project string) (*setupPlan, error) {
	again := request.SetupMode == api.SetupAgain
	switch {
	case !slices.Contains([]string{"", api.SetupSkip, api.SetupAgain}, request.SetupMode), len(request.Setup) > profile.MaxSetup:
		return nil, api.Errorf(api.CodeInvalidRequest, "setup_mode is skip or again, and setup has at most %d commands", profile.MaxSetup).Hintf("See docs/setup.md.")
	case caller.Role != api.Owner && (again || len(request.Setup) > 0):
		return nil, api.Errorf(api.CodeForbidden, "only the owner can give setup commands, or run them again").Hintf("Use a profile that has `setup`, or run the commands in the sandbox.")
	case request.Template != "" && (again || len(request.Setup) > 0):
		return nil, api.Errorf(api.CodeInvalidRequest, "a template brings its own home and draft, so it takes no setup").Hintf("Install it in the sandbox that the template is made in.")
	}
	own := len(p.Setup.Commands) > 0 && request.SetupMode != api.SetupSkip && request.Template == ""
	if !own && len(request.Setup) == 0 {
		return nil, nil
	}
	plan := &setupPlan{project: project, hostEnv: os.Environ(), timeout: cmp.Or(p.Setup.Timeout, defaultSetupTimeout), again: again, quiet: caller.Role != api.Owner}
	plan.wanted, plan.end = context.WithCancel(context.Background())
	if caller.Role == api.Owner && len(request.HostEnv) > 0 {
		plan.hostEnv = api.Strings(request.HostEnv)
	}
	if caller.Role != api.Owner && (cmp.Or(request.From, request.Net, request.CPU, request.Memory, request.Disk) != "" || request.Pids+len(request.Allow) > 0) {
		plan.scope = caller.ID
	}
	if own {
		plan.steps = append(plan.steps, setupStep{
			commands: p.Setup.Commands, inputs: p.Setup.Inputs, env: api.Strings(fillEnv(p.Env, plan.hostEnv)), withProject: project != "", from: request.From,
		})
	}
	var shared setupStep
	for _, text := range request.Setup {
		command, err := profile.ParseSetup(text)
		if err != nil {
			return nil, about("setup", err)
		}
		shared.commands = append(shared.commands, command)
	}
	if len(shared.commands) > 0 {
		plan.steps = append(plan.steps, shared)
	}
	return plan, nil
}

// needsFrozen reports whether setup's result lies on the base.
func (p *setupPlan) needsFrozen() bool { return p != nil && p.steps[0].withProject }

// setUp gives a sandbox that has its base, and has not started, the result of its setup.
func (s *Service) setUp(ctx context.Context, b *box) error {
	r := b.row()
	if r.setup == nil {
		return nil
	}
	guest, err := s.Machine.Guest(ctx, r.ID)
	if err != nil {
		return err
	} else if !guest.Setups {
		return errOldGuest("run setup")
	}
	ctx, cancel := s.untilClosed(ctx)
	defer cancel()
	defer context.AfterFunc(r.setup.wanted, cancel)()
	for _, step := range r.setup.steps {
		switch err := s.setUpStep(ctx, b, step); {
		case !r.awaitsSetup():
			return api.Errorf(api.CodeConflict, "sandbox %s was removed while it waited for setup", r.Name).Hintf("Make it again.")
		case r.setup.quiet && api.IsCode(err, api.CodeSetupFailed):
			return api.Errorf(api.CodeSetupFailed, "a setup command of profile %s failed", r.Profile).
				Hintf("Start with --no-setup, or setup_mode skip. The owner sees its output with `draftbox create`.")
		case err != nil:
			return err
		}
	}
	// The wait is not its owner's absence.
	b.owners.seen()
	return s.save(b, update{edit: func(r *record) { r.setup = nil }})
}

func (s *Service) setUpStep(ctx context.Context, b *box, step setupStep) error {
	r := b.row()
	job, err := s.setupJob(ctx, r, step)
	if err != nil {
		return err
	}
	if !r.setup.again {
		taken, err := s.takeSetup(ctx, b, job)
		if s.metrics.LookedUp(metrics.Setups, taken); taken || err != nil {
			return err
		}
	}
	if err := s.save(b, update{event: r.eventAbout(api.EventSetupStarted, step.summary()), edit: func(r *record) { r.SetupRan = true }}); err != nil {
		return err
	}
	ended := "done"
	if err = s.awaitSetup(ctx, b, job); err != nil {
		ended = "failed"
	}
	return cmp.Or(err, s.save(b, update{event: r.eventAbout(api.EventSetupEnded, ended)}))
}

// summary has no arguments, since others than the owner read events.
func (step setupStep) summary() string { return phrase.Count(len(step.commands), "command") }

// awaitSetup tries twice, since the build that it joins may be of a base that its own has moved on from.
func (s *Service) awaitSetup(ctx context.Context, b *box, job setupJob) error {
	b.mu.releaseSlot()
	r := b.row()
	for range 2 {
		result, leave := s.setups.Join(ctx, r.Machine+" "+job.key(), setup.Waiter{Name: r.Name, Target: r.target()}, func(ctx context.Context, build *setup.Build) {
			s.startSetup(ctx, job, build)
		})
		taken, err := false, result.Err
		if err == nil {
			taken, err = s.takeSetup(ctx, b, job)
		}
		if leave(); err != nil {
			return err
		}
		if taken {
			return s.noteDropped(b, result.Dropped)
		}
	}
	return api.Errorf(api.CodeConflict, "the project changed while setup ran, and its result no longer fits").Hintf("Try again.")
}

func (s *Service) noteDropped(b *box, dropped []string) error {
	if len(dropped) == 0 {
		return nil
	}
	return s.save(b, update{edit: func(r *record) {
		r.Warnings = slices.Clone(r.Warnings)
		r.addWarning("setup_dropped", "Of the project, setup keeps only what git ignores and is not hidden. List in .gitignore what it should keep.",
			"what setup did to %s was dropped", phrase.SomeOf(dropped))
	}})
}

// Setups lists the setup commands that sandboxes wait for.
func (s *Service) Setups(caller auth.Caller) ([]api.Setup, error) {
	list := s.setups.List(caller)
	for i := range list {
		if caller.Role != api.Owner {
			// It can hold the profile's commands and variables.
			list[i].Output = ""
		}
	}
	return list, caller.May(auth.Look)
}

// firstLine keeps a command of several lines short.
func firstLine(command string) string {
	if line, _, more := strings.Cut(command, "\n"); more {
		return strings.TrimSpace(line) + " ..."
	}
	return command
}
