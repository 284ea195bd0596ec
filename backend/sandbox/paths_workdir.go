package sandbox

import (
	"cmp"
	"path"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// startDir returns where a run starts: relative to the draft, or absolute.
func (r record) startDir(request api.CreateRun) string {
	switch asked := guestDir(hostpath.This, r.Project, string(request.Workdir)); {
	case path.IsAbs(asked):
		return asked
	case asked != "":
		return path.Join(string(r.callerWorkdir(request.CallerDir)), asked)
	case r.FixedWorkdir:
		return string(r.Workdir)
	}
	return string(cmp.Or(r.callerWorkdir(request.CallerDir), r.Workdir))
}

// callerWorkdir returns the draft's folder that matches the caller's, or "".
func (r record) callerWorkdir(dir api.Text) api.Text {
	if !within(string(dir), r.Project) {
		return ""
	}
	return api.Text(r.workdirInProject(string(dir)))
}

// workdirInProject returns a working folder relative to the project, or "".
func (r record) workdirInProject(dir string) string {
	if r.Project == "" || dir == "" {
		return ""
	}
	if dir == "." || dir == r.Project {
		return "."
	}
	if hostpath.This == hostpath.Windows {
		return windowsWorkdir(r.Project, dir)
	}
	if !within(r.Project, workspace) && within(dir, workspace) {
		dir = "." + dir[len(workspace):]
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Project, dir)
	}
	// The sandbox follows the project's links, so the rules must too.
	if resolved, err := hostpath.Real(dir); err == nil {
		dir = resolved
	}
	rest, err := filepath.Rel(r.Project, dir)
	if err != nil || !filepath.IsLocal(rest) {
		return ""
	}
	return filepath.ToSlash(rest)
}
