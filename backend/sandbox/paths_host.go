package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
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
