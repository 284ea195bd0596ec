package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// doctorPrefix starts the name of the doctor's project.
const doctorPrefix = "draftbox-doctor-"

// Doctor checks the machine. It runs a real sandbox by the path that every
// other takes, so that it cannot pass where they fail.
func (s *Service) Doctor(ctx context.Context, caller auth.Caller, request api.Doctor) ([]api.Check, error) {
	if err := caller.May(auth.Administer); err != nil {
		return nil, err
	}
	checks := []api.Check{passed("manager", "version %s, with its state in %s", api.Version, s.Home.State)}
	m, err := s.Machine.Default()
	if request.Machine != "" {
		m, err = s.Machine.Named(request.Machine)
	}
	if err != nil {
		return append(checks, failed("machine", err)), nil
	}
	if request.Machine = m.Name; m.IsPool() {
		seat, err := s.wakeSeat(ctx, caller, m, machine.Need{})
		if err != nil {
			return append(checks, failed("machine", err)), nil
		}
		// The member stays on for the trial sandbox, which is placed as any other is.
		m = seat.Machine
		defer m.Hold()()
		seat.Leave()
	}
	if m.Managed() {
		if checks = append(checks, s.checkMachine(ctx, caller, m)); checks[len(checks)-1].Status != api.CheckOK {
			return append(checks, s.diskChecks(ctx, caller)...), nil
		}
	}
	for _, warning := range warningsOf(ctx, m) {
		checks = append(checks, api.Check{Name: strings.ReplaceAll(warning.Code, "_", " "), Status: api.CheckWarn, Message: warning.Message, Hint: warning.Hint})
	}
	guest, err := m.Guest(ctx)
	if err != nil {
		return append(checks, failed("guest", err)), nil
	}
	checks = append(checks, passed("guest", "Linux %s, %s, %s of memory", guest.Kernel, phrase.Count(guest.CPUs, "CPU"), wire.Size(guest.Memory)))
	checks = append(checks, checkGuestAge(m, guest)...)
	checks = append(checks, s.trySandbox(ctx, caller, request))
	for _, controller := range []string{"cpu", "memory", "pids"} {
		check := passed(controller+" limit", "enforced %s", cmp.Or(guest.Enforced[controller], fmt.Sprintf("by cgroup v%d", guest.Cgroup)))
		if why, missing := guest.Unenforced[controller]; missing {
			check.Status, check.Message, check.Hint = api.CheckWarn, "not enforced: "+why, guest.UnenforcedHint
		}
		checks = append(checks, check)
	}
	checks = append(checks, s.diskChecks(ctx, caller)...)
	checks = append(checks, s.checkSecretKey(ctx))
	var unknown []string
	for _, b := range s.boxes() {
		if r := b.row(); r.State == api.Unknown {
			unknown = append(unknown, r.Name)
		}
	}
	if len(unknown) > 0 {
		checks = append(checks, api.Check{
			Name: "drafts", Status: api.CheckWarn, Message: "the database does not know " + phrase.SomeOf(unknown),
			Hint: "Their files are in " + s.Home.Guest() + ", or on the machine that `draftbox inspect` names. Remove each with `draftbox rm -f` once you have what you need.",
		})
	}
	return checks, nil
}

// checkMachine starts a managed machine, but never makes the VM.
func (s *Service) checkMachine(ctx context.Context, caller auth.Caller, m *machine.Machine) api.Check {
	const name = "machine"
	switch status := m.Status(ctx); {
	case m.On() || m.Added():
	case status.Problem != nil && status.State != api.MachineRunning:
		// A start could go on with a download that failed.
		return api.Check{Name: name, Status: api.CheckFail, Message: m.Name + ": " + status.Problem.Message, Hint: status.Problem.Hint}
	case status.State == api.MachineAbsent:
		return api.Check{
			Name: name, Status: api.CheckWarn, Message: m.Name + " has not been made yet, so no sandbox was tried",
			Hint: "Its first use downloads and makes it, and so does `draftbox machine add " + m.Name + "`.",
		}
	}
	if err := s.wakeMachine(caller, m); err != nil {
		return failed(name, err)
	}
	return passed(name, "%s is running", m.Name)
}

func passed(name, format string, args ...any) api.Check {
	return api.Check{Name: name, Status: api.CheckOK, Message: fmt.Sprintf(format, args...)}
}

func failed(name string, err error) api.Check {
	check := api.Check{Name: name, Status: api.CheckFail, Message: err.Error(), Hint: "See manager.log and guest/log in Draftbox's state folder."}
	if e, ok := errors.AsType[*api.Error](err); ok {
		check.Hint = e.Hint
	}
	return check
}

// trialEnv takes the caller's project off PATH, as a sandbox on that project
// would, so that a bwrap planted there is not run.
func (s *Service) trialEnv(caller auth.Caller, request api.Doctor) []api.Text {
	project, err := s.resolveProject(caller, string(request.Project))
	if err != nil {
		return request.HostEnv
	}
	env := api.Strings(request.HostEnv)
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			dirs := filepath.SplitList(path)
			for j, dir := range dirs {
				if program, _ := filepath.EvalSymlinks(filepath.Join(dir, "bwrap")); within(dir, project) || within(program, project) {
					// Not dropped, since an empty PATH stands for the guest's own.
					dirs[j] = os.DevNull
				}
			}
			env[i] = "PATH=" + strings.Join(dirs, string(filepath.ListSeparator))
		}
	}
	return api.Texts(env)
}

func (s *Service) trySandbox(ctx context.Context, caller auth.Caller, request api.Doctor) api.Check {
	const name = "sandbox"
	project, err := os.MkdirTemp("", doctorPrefix)
	if err != nil {
		return failed(name, err)
	}
	defer os.RemoveAll(project)
	if err := os.WriteFile(filepath.Join(project, "base"), []byte("base\n"), 0o600); err != nil {
		return failed(name, err)
	}
	sandbox, err := s.create(ctx, caller, api.CreateSandbox{Project: api.Text(project), Machine: request.Machine, HostEnv: s.trialEnv(caller, request), TTL: "5m"}, true)
	if err != nil {
		return failed(name, err)
	}
	defer func() { s.warn("remove the doctor's sandbox", s.Remove(s.ctx, caller, Ref{Name: sandbox.ID}, true)) }()
	run, err := s.CreateRun(ctx, caller, sandbox.ID, api.CreateRun{
		Command: []api.Text{"sh", "-c", "cat base && echo draft > base"}, Wait: true, Timeout: "30s",
	})
	if err != nil {
		return failed(name, err)
	}
	if *run.ExitCode != 0 || run.Stdout != "base\n" {
		said := strings.TrimSpace(run.Stderr)
		for _, note := range run.Notes {
			said += " " + note.Message
		}
		return failed(name, fmt.Errorf("a trial command ended with code %d: %s", *run.ExitCode, strings.TrimSpace(said)))
	}
	changes, err := s.Changes(ctx, caller, View{Name: sandbox.ID}, false)
	if err != nil {
		return failed(name, err)
	}
	if onHost, _ := os.ReadFile(filepath.Join(project, "base")); string(onHost) != "base\n" || len(changes.Changes) != 1 {
		return failed(name, errors.New("a trial command's write did not land in its draft"))
	}
	return passed(name, "a trial command ran in bubblewrap, and its write stayed in the draft")
}
