package sandbox

import (
	"cmp"
	"path"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// draftPath is where the sandbox has its draft.
func (r record) draftPath() string {
	root, _ := r.repo().InSandbox(hostpath.This)
	return cmp.Or(root, workspace)
}

// placeOn puts the guest's paths into a spec that has the host's. Those of
// Windows mean nothing there, and its frozen bases need no masks.
func (r record) placeOn(system hostpath.System, spec *wire.Spec) {
	if system != hostpath.Windows {
		return
	}
	delete(spec.Masks, spec.Project)
	delete(spec.Masks, spec.GitDir)
	spec.Project, spec.GitDir = r.repo().InSandbox(system)
	spec.Private = nil
}

// guestDir returns a working folder as the sandbox spells it, where a caller on
// Windows has given backslashes or a path of the project.
func guestDir(system hostpath.System, project, dir string) string {
	if rest, ok := system.Rel(project, dir); ok && system == hostpath.Windows {
		return path.Join(workspace, rest)
	}
	return system.Slashes(dir)
}

// windowsWorkdir is [record.workdirInProject] for Windows. It looks at no file,
// since the name may be that of a share.
func windowsWorkdir(project, dir string) string {
	dir = guestDir(hostpath.Windows, project, dir)
	if hostpath.Windows.HasVolume(dir) {
		return ""
	} else if !path.IsAbs(dir) {
		dir = workspace + "/" + dir
	}
	if dir = path.Clean(dir); !tree.Within(dir, workspace) {
		return ""
	}
	return path.Clean("." + dir[len(workspace):])
}
