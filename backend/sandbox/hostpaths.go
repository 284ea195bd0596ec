package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	workspace    = wire.Workspace
	modeReadOnly = "ro"
	modeWritable = "rw"
)

func within(path, dir string) bool { return hostpath.This.Within(path, dir) }

func withinAny(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

// isKernels reports whether a path lies in one of the kernel's own file systems.
func isKernels(path string) bool {
	return withinAny(path, "/proc", "/sys", "/dev") && (!within(path, "/dev/shm") || path == "/dev/shm")
}

// resolveProject returns the path of a project without links, if caller may use it.
func (s *Service) resolveProject(caller auth.Caller, path string) (string, error) {
	refuse := func(format string, args ...any) *api.Error {
		return api.Errorf(api.CodeInvalidProject, format, args...)
	}
	if !filepath.IsAbs(path) {
		return "", refuse("the project %.200q is not an absolute path", path).Hintf("Give its whole path.")
	}
	// Windows would sign in to whichever server an agent named.
	if err := caller.MayUse(filepath.Clean(path)); err != nil && hostpath.This.IsShare(path) {
		return "", err
	}
	project, err := hostpath.Real(path)
	if err != nil {
		project = filepath.Clean(path)
	}
	// First, so that an agent learns nothing of the host's other paths.
	if err := caller.MayUse(project); err != nil {
		return "", err
	}
	const elsewhere = "Change to your project's folder, name it with --project DIR, or use --no-project."
	home, _ := os.UserHomeDir()
	home, _ = hostpath.Real(home)
	switch info, statErr := os.Stat(project); {
	case err != nil || statErr != nil || !info.IsDir():
		return "", refuse("the project %.200q is not a folder that exists", path).Hintf(elsewhere)
	case filepath.Dir(project) == project:
		return "", refuse("the root folder cannot be a project").Hintf(elsewhere)
	case within(home, project):
		return "", refuse("%s cannot be a project: it is or holds your home folder, with your keys", project).Hintf(elsewhere)
	case withinAny(project, s.private...):
		return "", refuse("%s cannot be a project: it lies in Draftbox's own folder", project).Hintf("Keep projects outside DRAFTBOX_HOME.")
	case isKernels(project) || hostpath.This.IsSystemFolder(project):
		return "", refuse("%s cannot be a project: it is a system folder", project).Hintf(elsewhere)
	}
	return project, nil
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

// leavesByLink reports whether the way to path leaves the project through a
// link in it, which a sandbox's applied draft or a clone could have put there.
func leavesByLink(project, path, resolved string) bool {
	if project == "" || within(resolved, project) {
		return false
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if above, err := hostpath.Real(dir); err == nil && within(above, project) {
			return true
		}
	}
	return false
}
