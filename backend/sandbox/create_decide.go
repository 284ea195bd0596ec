package sandbox

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

const onlyDriver = "bwrap"

// decide turns a request into a sandbox's config, or refuses it.
func (s *Service) decide(ctx context.Context, caller auth.Caller, request api.CreateSandbox, r *record) error {
	if err := checkChoices(caller, request); err != nil {
		return err
	}
	var err error
	if request.Project != "" {
		if r.Project, err = s.resolveProject(caller, string(request.Project)); err != nil {
			return err
		}
	}
	p, err := s.profileFor(caller, r.Project, request.Profile)
	if err != nil {
		return err
	}
	m, err := s.chooseMachine(ctx, caller, request, p)
	if err != nil {
		return err
	}
	if r.Machine = placed(m); r.remote() && r.Project != "" && within(r.Project, "/usr") {
		return api.Errorf(api.CodeInvalidProject, "%s cannot be a project on machine %s, whose own /usr is read-only", r.Project, r.Machine).
			Hintf("Keep the project in another folder, such as one in your home.")
	}
	if ceiling, err := s.profiles.Named(caller.Ceiling); err == nil && caller.Role != api.Owner {
		// An agent may use a toolchain's profile, and its package hosts then ask like any other.
		p = p.WithoutPresetsBeyond(ceiling)
	}
	if r.setup, err = planSetup(caller, request, p, r.Project); err != nil {
		return err
	}
	if err := override(&p, request); err != nil {
		return err
	}
	guest, err := s.helloOf(ctx, r)
	if err != nil {
		return err
	}
	usual := guest
	if m.IsMember() {
		// Its own size may follow from what was asked.
		usual = guessHello(ctx, m.Head())
	}
	if caller.Role != api.Owner {
		if err := s.checkCeiling(caller, p, defaultLimits(usual)); err != nil {
			return err
		}
	}
	hostEnv := os.Environ()
	if caller.Role == api.Owner && len(request.HostEnv) > 0 {
		hostEnv = api.Strings(request.HostEnv)
	}
	r.config = config{
		Machine: r.Machine, Profile: p.Name, Workdir: cmp.Or(api.Text(guestDir(hostpath.This, r.Project, string(request.Workdir))), r.callerWorkdir(request.CallerDir)), FixedWorkdir: request.Workdir != "",
		ReadOnly: p.ReadOnly, Serial: p.Serial, Seccomp: p.Seccomp, SeccompJSON: p.SeccompJSON,
		Env: fillEnv(p.Env, hostEnv), HostEnv: withoutLogins(fillEnv(guest.HostVars, hostEnv)), Entrypoint: api.Texts(p.Entrypoint), Hide: p.Hide,
		CreatedAs: caller.Holder, Policies: p.Policies, Intents: p.Intents,
	}
	if err := s.decideNetwork(caller, request, p, guest, hostEnv, r); err != nil {
		return err
	}
	if err := s.decideSecrets(caller, request, p, guest, r); err != nil {
		return err
	}
	if err := s.decideTools(p, guest, r); err != nil {
		return err
	}
	if err := s.decideCommands(caller, request, p, guest, r); err != nil {
		return err
	}
	if request.TTL != "" {
		ttl, err := profile.ParseDuration(request.TTL)
		if err != nil {
			return about("ttl", err)
		}
		r.ExpiresAt = r.CreatedAt.Add(ttl)
	}
	return cmp.Or(decideLimits(r, p, guest), decideRoom(ctx, r, m, p, defaultLimits(usual)), s.decideMounts(r, p.Mounts), s.regoMounts(ctx, caller, r, nil), decideRepo(r), decideBase(r, request), s.decideImage(caller, p.Image, guest, r), decideLease(ctx, guest, r))
}

func checkChoices(caller auth.Caller, request api.CreateSandbox) error {
	if request.Driver != "" && request.Driver != onlyDriver {
		return api.Errorf(api.CodeUnsupported, "there is no driver %.80q", request.Driver).Hintf("At present the only driver is %s.", onlyDriver)
	}
	if strings.ContainsRune(string(request.Workdir), 0) {
		return api.Errorf(api.CodeInvalidRequest, "the workdir holds a NUL byte").Hintf("Name a folder of the sandbox.")
	}
	if len(request.Mounts) > 0 {
		if err := caller.May(auth.NameHostPaths); err != nil {
			return err
		}
	}
	if request.AfterRun == api.AfterApply {
		return caller.May(auth.Apply)
	}
	return nil
}

// override lays what a request sets over its profile.
func override(p *profile.Profile, request api.CreateSandbox) error {
	p.Pids = cmp.Or(request.Pids, p.Pids)
	p.Image = cmp.Or(request.Image, p.Image)
	p.Serial = p.Serial || request.Serial
	p.TimeoutIsCap = p.TimeoutIsCap && request.Timeout == ""
	err := cmp.Or(
		parseInto("cpu", request.CPU, profile.ParseCPU, &p.CPU),
		parseInto("memory", request.Memory, profile.ParseSize, &p.Memory),
		parseInto("disk", request.Disk, profile.ParseSize, &p.Disk),
		parseInto("timeout", request.Timeout, profile.ParseDuration, &p.Timeout),
		parseInto("net", request.Net, profile.ParseNet, &p.Net),
		overrideAllow(p, request),
		overrideTools(p, request),
	)
	for _, entry := range api.Strings(request.Env) {
		err, p.Env = cmp.Or(err, profile.CheckEnv(entry)), append(p.Env, entry)
	}
	for _, spec := range request.Mounts {
		m, mountErr := profile.ParseMount(string(spec), "")
		err, p.Mounts = cmp.Or(err, mountErr), append(p.Mounts, m)
	}
	return cmp.Or(err, profile.CheckLimits(p.CPU, p.Memory, p.Disk, p.Pids))
}

// fillEnv gives each bare name its value in from, and drops those that have none.
func fillEnv(entries, from []string) (filled []api.Text) {
	for _, entry := range entries {
		if !strings.Contains(entry, "=") {
			i := slices.IndexFunc(from, func(candidate string) bool {
				return len(candidate) > len(entry) && candidate[len(entry)] == '=' && hostpath.This.SameVariable(candidate[:len(entry)], entry)
			})
			if i < 0 {
				continue
			}
			entry += from[i][len(entry):]
		}
		filled = append(filled, api.Text(entry))
	}
	return filled
}

var userInAddress = regexp.MustCompile(`://[^/\s]*@`)

// withoutLogins keeps the passwords in mirrors' addresses out of the database and off the machine.
func withoutLogins(env []api.Text) []api.Text {
	for i, entry := range env {
		env[i] = api.Text(userInAddress.ReplaceAllString(string(entry), "://"))
	}
	return env
}
