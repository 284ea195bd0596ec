package sandbox

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// agentTimeout ends a run that an agent waits for and that names no timeout.
const agentTimeout = 30 * time.Minute

// CreateRun starts a command in a sandbox, which it starts if need be.
func (s *Service) CreateRun(ctx context.Context, caller auth.Caller, name string, request api.CreateRun) (api.RunResult, error) {
	b, err := s.lockForRun(ctx, caller, name, request)
	if err != nil {
		return api.RunResult{}, err
	}
	if request.Attach && caller.Request.HungUp() {
		b.mu.Unlock()
		return api.RunResult{}, api.Errorf(api.CodeWrongState, "the run's owner left before it started").Hintf("Send it again.")
	}
	r := b.row()
	first := r.AfterRun != "" && r.FirstRun == ""
	run, err := s.startRun(b, caller, request, first)
	if err != nil && first {
		s.warn("clear a sandbox whose run did not start", s.remove(b, nil))
	}
	b.mu.Unlock()
	if err != nil {
		return api.RunResult{}, err
	}
	if request.Attach && caller.Request.HungUp() {
		s.spawn(func() {
			_, err := s.kill(s.ctx, run)
			s.warn("end a run whose owner hung up", err)
		})
	}
	if request.Input != "" {
		if err := s.feed(run, []byte(request.Input), !request.Stdin); err != nil {
			return api.RunResult{}, err
		}
	}
	if !request.Wait && run.failed {
		ended, err := run.wait(ctx)
		return api.RunResult{Run: shownRun(caller, ended)}, err
	} else if !request.Wait {
		return api.RunResult{Run: run.started}, nil
	}

	defer b.owners.enter()()
	var result api.RunResult
	if result.Run, err = run.wait(ctx); err == nil {
		result.Output, err = s.output(ctx, run.ref, result.Run, !readsKeys(caller))
	}
	if err == nil {
		result.Run, err = s.finish(b, result.Run, spanOf(caller))
	}
	result.Run = shownRun(caller, result.Run)
	return result, err
}

func (r record) runSpec(caller auth.Caller, request api.CreateRun) (wire.RunSpec, error) {
	invalid := func(message string) *api.Error { return api.Errorf(api.CodeInvalidRequest, "%s", message) }
	spec := wire.RunSpec{
		RunRef: wire.RunRef{Sandbox: r.ID, Run: store.NewID(runPrefix)},
		Argv:   api.Strings(request.Command), Env: api.Strings(slices.Concat(r.Env, r.placeholderEnv(), r.withoutSecrets(request.Env))),
		Dir: r.startDir(request),
		TTY: request.TTY, Rows: request.Rows, Cols: request.Cols, Stdin: request.Stdin || request.Input != "",
		Timeout: seconds(r.Limits.TimeoutSeconds), Owned: request.Attach,
	}
	if !request.Shell {
		spec.Argv = r.command(spec.Argv)
	}
	if request.TTY {
		spec.Env = append([]string{"TERM=xterm-256color"}, spec.Env...)
	}
	switch {
	case request.Shell == (len(spec.Argv) > 0):
		return spec, invalid("a run needs either a command or the shell").Hintf("Give a command, as in `draftbox run -- npm test`, or an `entrypoint` in the profile.")
	case strings.ContainsRune(spec.Dir+strings.Join(spec.Argv, ""), 0):
		return spec, invalid("an argument or the workdir holds a NUL byte").Hintf("No program can take one there. Pass it on standard input.")
	case request.Attach && (request.Wait || request.Input != ""):
		return spec, invalid("attach cannot go with wait or input").Hintf("An attached run's input and output travel on its stream.")
	case len(request.Input) > api.InputWindow:
		return spec, api.Errorf(api.CodeTooLarge, "the input is over 1 MiB").Hintf("Send more on the run's stream.")
	}
	for _, entry := range api.Strings(request.Env) {
		if !strings.Contains(entry, "=") {
			return spec, api.Errorf(api.CodeInvalidRequest, "the variable %.80q has no value", entry).Hintf("Write it as NAME=value.")
		}
		if err := profile.CheckEnv(entry); err != nil {
			return spec, err
		}
	}
	ceiling := spec.Timeout
	err := parseInto("timeout", request.Timeout, profile.ParseDuration, &spec.Timeout)
	if caller.Role != api.Owner && ceiling > 0 && spec.Timeout > ceiling {
		return spec, api.Errorf(api.CodeForbidden, "the timeout is longer than the sandbox's, of %s", ceiling).Hintf("Ask for a shorter one.")
	}
	if caller.Role != api.Owner && request.Wait && spec.Timeout == 0 {
		spec.Timeout = agentTimeout
	}
	return spec, err
}

func (s *Service) startRun(b *box, caller auth.Caller, request api.CreateRun, first bool) (*liveRun, error) {
	r := b.row()
	if err := r.usable("run in"); err != nil {
		return nil, err
	}
	spec, err := r.runSpec(caller, request)
	if err != nil {
		return nil, err
	}
	view, err := s.viewToStart(r, r.workdirInProject(spec.Dir))
	if err == nil && r.State != api.Running {
		err = s.startWith(b, view)
	}
	if err == nil {
		err = s.followHostIndex(b)
	}
	if err == nil {
		err = s.followMounts(b, r)
	}
	if err != nil {
		return nil, err
	}
	spec.Masks = r.masks(view)
	run := newLiveRun(r.ID, r.target(), api.Run{
		ID: spec.Run, Sandbox: r.Name, Command: api.Texts(spec.Argv), TTY: spec.TTY, State: api.RunRunning, StartedAt: time.Now().UTC(),
		StartedBy: caller.ID, StartedAs: caller.Holder, TraceID: caller.Trace, Attached: spec.Owned,
	})
	run.owned = spec.Owned
	defer s.observeRun(b, run)()
	run.held, run.failed = s.gateRun(r, &spec)
	settled := make(chan struct{})
	s.starting.Store(spec.Run, startingRun{r.ID, settled})
	defer close(settled)
	defer s.starting.Delete(spec.Run)
	// The row comes first, so that no crash leaves a run that nobody knows of.
	if err := s.recordStart(b, run, first); err != nil {
		return nil, err
	}
	started, err := s.startOnGuest(b, spec)
	if api.IsCode(err, wire.CodeNotRunning) {
		// It has stopped by itself, and the news is still under way.
		if err = s.startWith(b, view); err == nil {
			started, err = s.startOnGuest(b, spec)
		}
	}
	if err != nil && !api.IsCode(err, api.CodeUnavailable) {
		s.recordEnd(run, failedEnding(err))
		return nil, err
	}
	if caller.Request != nil {
		caller.Request.Acted.Store(true)
	}
	s.track(run)
	if started.Failed {
		// A caller who does not wait must still learn of it.
		run.failed = true
		_, err = run.wait(s.ctx)
	}
	return run, err
}

func (s *Service) recordStart(b *box, run *liveRun, first bool) error {
	encoded, err := json.Marshal(runRecord{run.started, run.owned})
	if err != nil {
		return err
	}
	insert := func(tx store.Tx) error {
		err := tx.InsertRun(tx.Ctx, db.InsertRunParams{
			ID: run.ref.Run, SandboxID: run.ref.Sandbox, Project: run.target.Project, SandboxBy: run.target.CreatedBy,
			StartedAt: run.started.StartedAt.UnixNano(), Record: encoded,
		})
		if err != nil {
			return err
		}
		return s.events.AddOfRun(tx, run.target, run.event(api.EventRunStarted), &run.started)
	}
	if first {
		return s.save(b, update{also: insert, edit: func(r *record) { r.FirstRun = run.ref.Run }})
	}
	return s.Store.Write(insert)
}
