package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/image"
	"github.com/draftbox-dev/draftbox/backend/setup"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// startSetup runs a job in the background, so that it outlasts the first who asked.
func (s *Service) startSetup(ctx context.Context, job setupJob, build *setup.Build) {
	release := s.layers.Pin(job.of.Frozen.Draft, job.of.Frozen.Git)
	s.spawn(func() {
		defer release()
		ctx, cancel := s.untilClosed(ctx)
		defer cancel()
		result := s.buildSetup(ctx, job, build)
		if result.Err != nil && ctx.Err() != nil {
			// Whoever still waits did not ask for that.
			result.Err = errClosing()
		}
		build.End(result)
	})
}

// setupSandbox names all that it takes over, so that no secret, mount or variable of a request comes along.
func (s *Service) setupSandbox(job setupJob) record {
	of := job.of
	r := record{
		ID: store.NewID(sandboxPrefix), Name: makeName("setup"), Project: of.Project, State: api.Creating, CreatedBy: auth.Owner.ID, CreatedAt: time.Now().UTC(),
		config: config{
			Machine: of.Machine, Profile: of.Profile, Image: of.Image, Frozen: of.Frozen, GitDir: of.GitDir, CommonDir: of.CommonDir, Hide: of.Hide, Include: of.Include,
			Limits: of.Limits, Seccomp: of.Seccomp, SeccompJSON: of.SeccompJSON, Policies: of.Policies, Commands: of.Commands, DryRun: of.DryRun,
			Env: api.Texts(job.env), HostEnv: of.HostEnv, netConfig: of.netConfig, Trial: true, setupConfig: setupConfig{RunsSetup: true},
		},
	}
	r.Limits.TimeoutSeconds, r.Limits.LifetimeSeconds = 0, 0
	return r
}

func (s *Service) buildSetup(ctx context.Context, job setupJob, output io.Writer) (result setup.Result) {
	r := s.setupSandbox(job)
	if r.netMode() != profile.NetNone {
		hosts := s.uplink.packages.Hosts(ctx, profile.Toolchains("packages"), job.of.setup.hostEnv, append(s.writableMounts(), job.of.setup.project)...)
		r.PackageHosts = slices.Concat(r.PackageHosts, hosts)
	}
	b, err := s.reserve(r, "")
	if err != nil {
		return setup.Result{Err: err}
	}
	defer b.mu.Unlock()
	defer func() { s.warn("remove the sandbox that ran setup", s.remove(b, nil)) }()
	if !job.of.setup.again {
		// A build may have ended since the first look.
		if found, err := s.findSetup(ctx, r.ID, job); err != nil {
			return setup.Result{Err: err}
		} else if found != nil {
			return setup.Result{Release: found.release}
		}
	}
	if result.Err = s.startForSetup(ctx, b); result.Err != nil {
		return result
	}
	b.mu.Unlock()
	err = s.runSetup(ctx, b, job, output)
	if b.mu.Lock(); err == nil {
		err = b.row().usable("keep the setup of")
	}
	if result.Err = cmp.Or(err, ctx.Err()); result.Err == nil {
		result.Dropped, result.Release, result.Err = s.sealSetup(ctx, b, job)
	}
	return result
}

func (s *Service) startForSetup(ctx context.Context, b *box) error {
	r := b.row()
	err := s.Store.Write(r.insert)
	if err == nil {
		err = s.startWith(b, draft.View{})
	}
	if err != nil || r.Project == "" {
		return err
	}
	project, check, err := s.setupProject(ctx, r)
	if err != nil {
		return err
	}
	var unseen []draft.Version
	for _, dir := range project.Unseen() {
		unseen = append(unseen, draft.Version{Entry: tree.Entry{Path: dir}})
	}
	return cmp.Or(check(), s.writes(r).Put(ctx, "", unseen))
}

func (s *Service) runSetup(ctx context.Context, b *box, job setupJob, output io.Writer) error {
	limit := job.of.setup.timeout
	deadline := time.Now().Add(limit)
	for _, command := range job.commands {
		_, _ = fmt.Fprintf(output, "$ %s\n", firstLine(command))
		// The guest keeps the time, also while there is no manager.
		left := max(time.Until(deadline).Round(time.Millisecond), time.Millisecond)
		started, err := s.CreateRun(ctx, auth.Owner, b.row().ID, api.CreateRun{Command: []api.Text{"/bin/sh", "-ec", api.Text(command)}, Timeout: left.String()})
		if err != nil {
			return err
		}
		run, tail, err := s.followSetup(ctx, started.ID, output)
		if err != nil {
			return err
		} else if run.ExitCode == nil || *run.ExitCode != 0 {
			return errSetupFailed(command, run, tail, limit)
		}
	}
	return nil
}

// followSetup copies a run's output, and returns its end.
func (s *Service) followSetup(ctx context.Context, id string, output io.Writer) (_ api.Run, tail string, _ error) {
	a, err := s.Attach(ctx, auth.Owner, id, AttachOptions{Follow: true, Mask: api.MaskOn})
	if err != nil {
		return api.Run{}, "", err
	}
	defer a.Close(false)
	for {
		_, data, _, err := a.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return api.Run{}, "", err
		}
		_, _ = output.Write(data)
		tail += string(data)
		tail = tail[max(0, len(tail)-maxComplaint):]
	}
	if tail != "" && !strings.HasSuffix(tail, "\n") {
		_, _ = io.WriteString(output, "\n")
	}
	run, err := a.Result(ctx)
	return run, strings.ToValidUTF8(strings.TrimSpace(tail), "\uFFFD"), err
}

func setupCommandNamed(command string) string {
	return fmt.Sprintf("the setup command %.200q", firstLine(strings.TrimSpace(command)))
}

func errSetupFailed(command string, run api.Run, tail string, limit time.Duration) error {
	code, hint := -1, "Nothing was cached. Mend the command, or start with --no-setup."
	if run.ExitCode != nil {
		code = *run.ExitCode
	}
	lines := []string{fmt.Sprintf("%s ended with code %d", setupCommandNamed(command), code), tail}
	if run.Reason == "timeout" {
		lines[0], hint = fmt.Sprintf("%s, at setup's time limit of %s", lines[0], limit), "Nothing was cached. Raise `setup_timeout` in the profile."
	}
	for _, note := range run.Notes {
		lines = append(lines, note.Message)
	}
	for _, blocked := range run.Blocked[:min(len(run.Blocked), 5)] {
		lines = append(lines, fmt.Sprintf("blocked %.200s: %s. %s", blocked.Action, strings.TrimSuffix(blocked.Why, "."), blocked.Hint))
	}
	return api.Errorf(api.CodeSetupFailed, "%s", strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")).Hintf("%s", hint)
}

// sealSetup keeps what the commands wrote. The layers are safe from clean-up until release is called.
func (s *Service) sealSetup(ctx context.Context, b *box, job setupJob) (dropped []string, release func(), err error) {
	r := b.row()
	if err := s.stop(b); err != nil {
		return nil, nil, err
	}
	built := wire.Built{Sandbox: r.ID, Image: r.imageQuery()}
	if job.withProject {
		project, check, err := s.setupProject(ctx, r)
		if err == nil {
			dropped, err = project.Sort(func(yield func(tree.Entry) error) error { return s.writes(r).Scan(ctx, yield) }, &built)
		}
		if err = cmp.Or(err, check()); err != nil {
			return nil, nil, err
		}
	}
	release, err = s.layers.SealSetup(ctx, job.key(), built, func(home string) (err error) {
		if r.Image != nil {
			_, err = s.commitRoot(ctx, b, setupImage+home, image.SourceSetup)
		}
		return err
	})
	return dropped, release, err
}
