package sandbox

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// loadProfile takes a name, or from the owner a file.
func (s *Service) loadProfile(caller auth.Caller, ref string) (profile.Profile, error) {
	if !filepath.IsAbs(ref) {
		return s.profiles.Named(ref)
	}
	if err := caller.May(auth.NameHostPaths); err != nil {
		return profile.Profile{}, err
	}
	return s.profiles.File(ref)
}

// profileFor is what a new sandbox gets: the one named, and the project's own file.
func (s *Service) profileFor(caller auth.Caller, dir, ref string) (profile.Profile, error) {
	if ref == "" && caller.Ceiling != profile.Default {
		ref = caller.Ceiling
	}
	var chosen *profile.Profile
	if ref != "" {
		p, err := s.loadProfile(caller, ref)
		if err != nil {
			return p, err
		}
		if caller.Role != api.Owner && p.Source != profile.BuiltIn && ref != caller.Ceiling && len(p.Env) > 0 {
			return p, api.Errorf(api.CodeForbidden, "the profile %s sets variables, which may be secret", p.Name).
				Hintf("The owner can issue a token that has it as its ceiling, with `draftbox token create --role agent --profile %s`.", p.Name)
		}
		chosen = &p
	}
	return s.profiles.ForProject(dir, chosen, func(digest string) bool { return s.trusts(dir, digest) })
}

// trusts takes a whole digest, or its first part.
func (s *Service) trusts(dir, digest string) bool {
	trusted, err := s.Store.GetTrust(context.Background(), dir)
	return err == nil && digest != "" && strings.HasPrefix(trusted, digest)
}

func profileAPI(caller auth.Caller, p profile.Profile) api.Profile {
	out := api.Profile{
		Name: p.Name, Description: p.Description, Source: api.Text(p.Source), Image: p.Image, Machine: p.Machine, Net: p.Net, Allow: orEmpty(p.Allow),
		ReadOnly: p.ReadOnly, Serial: p.Serial, Seccomp: p.Seccomp, Mounts: []api.Mount{}, Env: api.Texts(p.Env),
		Entrypoint: api.Texts(p.Entrypoint), Hide: orEmpty(p.Hide), Intents: p.Intents, Secrets: p.Secrets, Tools: p.Tools.API(),
		Limits: api.Limits{
			CPU: cmp.Or(p.CPU, p.Cap.CPU), MemoryBytes: cmp.Or(p.Memory, p.Cap.Memory), Pids: cmp.Or(p.Pids, p.Cap.Pids),
			DiskBytes: cmp.Or(p.Disk, p.Cap.Disk), TimeoutSeconds: p.Timeout.Seconds(), LifetimeSeconds: p.Lifetime.Seconds(),
		},
	}
	for _, m := range p.Mounts {
		out.Mounts = append(out.Mounts, api.Mount{Host: api.Text(m.Host), Guest: api.Text(m.Guest), Mode: modeOf(m)})
	}
	if c := p.Commands; c != nil {
		out.Commands = &api.Commands{Allow: orEmpty(c.Allow), Ask: orEmpty(c.Ask), Deny: orEmpty(c.Deny), Default: c.Default, BuiltIn: c.Asking()}
	}
	for _, policy := range p.Policies {
		out.Policies = append(out.Policies, api.Text(policy.Path))
	}
	if caller.Role == api.Owner {
		out.Setup, out.SetupInputs = p.Setup.Commands, p.Setup.Inputs
	} else {
		for i, entry := range p.Env {
			name, _, _ := strings.Cut(entry, "=")
			out.Env[i] = api.Text(name)
		}
	}
	return out
}

func modeOf(m profile.Mount) string {
	if m.Writable {
		return modeWritable
	}
	return modeReadOnly
}

// Profiles lists the built-in profiles and the user's own.
func (s *Service) Profiles(caller auth.Caller) ([]api.Profile, error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	all, err := s.profiles.List()
	list := []api.Profile{}
	for _, p := range all {
		list = append(list, profileAPI(caller, p))
	}
	return list, err
}

// CheckProfile loads a profile, or the one that a project's sandboxes get.
func (s *Service) CheckProfile(caller auth.Caller, request api.CheckProfile) (api.Profile, error) {
	var p profile.Profile
	var dir string
	err := caller.May(auth.Look)
	if err == nil && request.Profile == "" && request.Project != "" {
		dir, err = s.resolveProject(caller, string(request.Project))
	}
	if err == nil {
		p, err = s.profileFor(caller, dir, string(request.Profile))
	}
	return profileAPI(caller, p), err
}

func (s *Service) ownProject(caller auth.Caller, dir api.Text) (string, error) {
	if err := caller.May(auth.Administer); err != nil {
		return "", err
	}
	return s.resolveProject(caller, string(dir))
}

func (s *Service) projectFile(caller auth.Caller, dir string) (api.ProjectFile, string, error) {
	digest, p, err := s.profiles.ProjectDigest(dir)
	return api.ProjectFile{Path: api.Text(filepath.Join(dir, profile.ProjectFile)), Trusted: s.trusts(dir, digest), Profile: profileAPI(caller, p)}, digest, err
}

// InitProject gives a project a draftbox.yaml, unless it has one.
func (s *Service) InitProject(caller auth.Caller, request api.InitProject) (api.ProjectFile, error) {
	dir, err := s.ownProject(caller, request.Project)
	if err != nil {
		return api.ProjectFile{}, err
	}
	starter := profile.Starter(dir)
	if request.Image != "" {
		stored, err := s.images.Get(request.Image)
		if err != nil {
			return api.ProjectFile{}, err
		}
		starter = profile.WithImage(starter, stored.Name)
	}
	created, err := project.CreateFile(dir, profile.ProjectFile, starter)
	if err != nil {
		return api.ProjectFile{}, err
	}
	file, _, err := s.projectFile(caller, dir)
	// The image is the owner's own word. Commands that the project's files gave rise to would not be.
	if err == nil && created && request.Image != "" && len(file.Profile.Setup) == 0 {
		file, err = s.Trust(caller, api.Project{Project: request.Project})
	}
	file.Created = created
	return file, err
}

// Trust lets the present content of a project's draftbox.yaml set anything.
func (s *Service) Trust(caller auth.Caller, request api.Project) (api.ProjectFile, error) {
	dir, err := s.ownProject(caller, request.Project)
	if err != nil {
		return api.ProjectFile{}, err
	}
	file, digest, err := s.projectFile(caller, dir)
	if err != nil {
		return file, err
	}
	file.Trusted = true
	return file, s.Store.WriteDurably(func(tx store.Tx) error {
		return cmp.Or(tx.PutTrust(tx.Ctx, db.PutTrustParams{Project: dir, Digest: digest}), s.auditTrust(tx, caller, api.AuditTrusted, dir, digest))
	})
}

// Distrust undoes [Service.Trust].
func (s *Service) Distrust(caller auth.Caller, request api.Project) error {
	dir, err := s.ownProject(caller, request.Project)
	if err != nil {
		return err
	}
	return s.Store.WriteDurably(func(tx store.Tx) error {
		return cmp.Or(tx.DeleteTrust(tx.Ctx, dir), s.auditTrust(tx, caller, api.AuditDistrusted, dir, ""))
	})
}
