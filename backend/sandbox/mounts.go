package sandbox

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const maxMounts = 64

// AddMounts gives a sandbox more mounts. That takes a restart, so it refuses
// while anything runs there.
func (s *Service) AddMounts(ctx context.Context, caller auth.Caller, ref Ref, request api.AddMounts) (api.Sandbox, error) {
	b, err := s.lock(caller, auth.NameHostPaths, ref)
	if err != nil {
		return api.Sandbox{}, err
	}
	defer b.mu.Unlock()
	old := b.row()
	changed, err := s.withMounts(old, request.Mounts)
	if err == nil {
		changed.Warnings = slices.Clone(changed.Warnings)
		err = s.regoMounts(ctx, caller, &changed, old.Mounts)
	}
	if err != nil {
		return api.Sandbox{}, err
	}
	if old.State == api.Running {
		processes, err := machine.Call(ctx, s.Machine, old.ID, wire.ListProcesses, old.ID)
		if err == nil && len(processes) > 0 {
			err = api.Errorf(api.CodeWrongState, "a mount takes a restart, and sandbox %s has processes", old.Name).
				Hintf("Wait for them, or end them with `draftbox stop %s`.", old.Name)
		}
		if err == nil {
			err = s.stop(b)
		}
		if err != nil {
			return api.Sandbox{}, err
		}
	}
	// Only mounts that have worked are stored, or one could keep the sandbox from starting.
	if err = s.tryStart(b, changed); err == nil {
		event := old.eventAbout(api.EventSandboxUpdated, "added "+phrase.Count(len(request.Mounts), "mount"))
		err = s.save(b, update{event: event, edit: func(r *record) { r.Mounts, r.Warnings = changed.Mounts, changed.Warnings }})
	}
	if old.State == api.Running {
		err = cmp.Or(err, s.start(b))
	}
	return b.row().api(), err
}

func (s *Service) withMounts(r record, specs []api.Text) (record, error) {
	var asked profile.Profile
	if err := cmp.Or(r.usable("mount in"), override(&asked, api.CreateSandbox{Mounts: specs})); err != nil {
		return r, err
	}
	r.Mounts = slices.Clone(r.Mounts)
	if err := s.decideMounts(&r, asked.Mounts); err != nil {
		return r, err
	}
	if len(r.Mounts) > maxMounts {
		return r, api.Errorf(api.CodeTooLarge, "a sandbox takes %d mounts at most", maxMounts).Hintf("Mount a folder that holds several of them.")
	}
	return r, nil
}

// tryStart starts and stops a stopped sandbox as r describes it.
func (s *Service) tryStart(b *box, r record) error {
	view, err := s.viewToStart(r)
	if err != nil {
		return err
	}
	spec, err := s.spec(r, view)
	if err == nil {
		_, err = s.startOnMachine(b, r, spec)
	}
	if err == nil {
		_, err = machine.Call(s.ctx, s.Machine, r.ID, wire.StopSandbox, r.ID)
	}
	return err
}

func (s *Service) decideMounts(r *record, mounts []profile.Mount) error {
	for _, m := range mounts {
		source, err := s.resolveMount(r.Project, m)
		if err != nil {
			return err
		}
		mount := api.Mount{Host: api.Text(source), Guest: api.Text(m.Guest), Mode: modeOf(m)}
		r.Mounts = append(slices.DeleteFunc(r.Mounts, func(old api.Mount) bool { return old.Guest == mount.Guest }), mount)
	}
	return nil
}

func (s *Service) resolveMount(project string, m profile.Mount) (string, error) {
	refuse := func(why string) *api.Error {
		return api.Errorf(api.CodeInvalidMount, "cannot mount %.200q on %.200q: %s", m.Host, m.Guest, why)
	}
	if !filepath.IsAbs(m.Host) {
		return "", refuse("the host's path is not absolute").Hintf("Give its whole path.")
	}
	source, err := hostpath.Real(m.Host)
	switch {
	case err != nil:
		return "", refuse("there is nothing at the host's path").Hintf("Make the file or folder first, or mend the path.")
	case leavesByLink(project, m.Host, source):
		return "", refuse("a link in the project leads out of it").Hintf("If you mean %s, name that.", source)
	case withinAny(source, s.private...):
		return "", refuse("it lies in Draftbox's own folder").Hintf("Keep what you mount outside DRAFTBOX_HOME.")
	case isKernels(source) || filepath.Dir(source) == source:
		return "", refuse("it is or holds the host's devices and processes").Hintf("Mount a folder of ordinary files.")
	case m.Writable && gitrepo.IsGitPath(filepath.ToSlash(source)):
		return "", refuse("nothing in .git is ever writable, since git runs what it finds there").Hintf("Mount it ro.")
	case isKernels(m.Guest) || within(m.Guest, "/run/draftbox") || m.Guest == workspace || m.Guest == "/" || project != "" && within(project, m.Guest):
		return "", refuse("the sandbox needs that path itself").Hintf("Choose a path such as /mnt/data or /workspace/data.")
	}
	return source, nil
}
