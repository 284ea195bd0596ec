package cli

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// currentDir returns the current folder, without links.
func currentDir() (string, error) {
	dir, err := physicalDir()
	if err != nil {
		return "", api.Errorf(api.CodeInvalidProject, "the current folder cannot be found: %v", err).Hintf("Change to a folder that exists.")
	}
	return dir, nil
}

// absolute also expands ~, which a shell leaves alone after = and in quotes.
func absolute(name string) (string, error) {
	if name == "~" || len(name) > 1 && name[0] == '~' && os.IsPathSeparator(name[1]) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", api.Errorf(api.CodeInvalidRequest, "%s cannot be expanded: %v", name, err).Hintf("Give the whole path.")
		}
		return filepath.Join(home, name[1:]), nil
	}
	if name != "" && os.IsPathSeparator(name[0]) || filepath.VolumeName(name) != "" {
		return filepath.Abs(hostpath.This.Plain(name))
	}
	dir, err := currentDir()
	return filepath.Join(dir, name), err
}

// findProject returns the named folder, or the project of the current one.
func findProject(named string) (string, error) {
	if named == "" {
		dir, err := currentDir()
		if err != nil {
			return "", err
		}
		return projectOf(dir), nil
	}
	dir, err := absolute(named)
	if err != nil {
		return "", err
	}
	if dir, err = hostpath.Real(dir); err != nil {
		return "", api.Errorf(api.CodeInvalidProject, "the project %s cannot be opened: %v", named, err).Hintf("Give --project a folder that exists.")
	}
	return dir, nil
}

// projectOf returns the git root at or above dir, or else dir. A home folder
// under git, as dotfiles often are, is no project.
func projectOf(dir string) string {
	for root := dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			if root != dir && isHome(root) {
				return dir
			}
			return root
		}
		if root == filepath.Dir(root) {
			return dir
		}
	}
}

func isHome(dir string) bool {
	home, _ := os.UserHomeDir()
	a, errA := os.Stat(home)
	b, errB := os.Stat(dir)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// inside returns name relative to root, with slashes, if it lies there.
func inside(root, name string) (string, bool) {
	rel, err := filepath.Rel(root, name)
	if root == "" || err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// startDir returns where a new sandbox's runs start, for a caller in dir.
func startDir(project, dir, workdir string) string {
	if path.IsAbs(workdir) || filepath.IsAbs(workdir) {
		return workdir
	}
	rel, _ := inside(project, dir)
	if workdir = path.Join(rel, filepath.ToSlash(workdir)); workdir == "." {
		return ""
	}
	return workdir
}

// draftPaths turns the PATH arguments of a caller in dir into paths of a
// draft. None means all of it.
func draftPaths(project, dir string, args []string) ([]string, error) {
	var list []string
	all := false
	for _, arg := range args {
		rel, ok := draftPath(project, dir, arg)
		if !ok {
			return nil, api.Errorf(api.CodeInvalidRequest, "%s is outside the sandbox's project", arg).
				Hintf("Give a path that `draftbox diff NAME --name-status` lists, or a folder above one.")
		}
		list, all = append(list, rel), all || rel == "."
	}
	if all {
		return nil, nil
	}
	return list, nil
}

func draftPath(project, dir, arg string) (string, bool) {
	if !filepath.IsAbs(arg) && !path.IsAbs(arg) {
		if _, ok := inside(project, dir); !ok {
			return path.Clean(filepath.ToSlash(arg)), filepath.IsLocal(arg)
		}
		arg = filepath.Join(dir, arg)
	}
	if rel, ok := inside(project, arg); ok {
		return rel, true
	}
	// A link may lead to the project. Those within it are the draft's own paths,
	// so the shortest prefix that gets there is the one to resolve.
	arg = filepath.Clean(arg)
	for end := 1; end <= len(arg); end++ {
		if end < len(arg) && !os.IsPathSeparator(arg[end]) {
			continue
		}
		if resolved, err := hostpath.Real(arg[:end]); err == nil {
			if rel, ok := inside(project, resolved+arg[end:]); ok {
				return rel, true
			}
		}
	}
	return inside(filepath.FromSlash("/workspace"), arg)
}

// profileRef returns a profile's name as it is, and a file's absolute path.
func profileRef(ref string) (string, error) {
	ext := strings.ToLower(filepath.Ext(ref))
	if strings.ContainsAny(ref, "/"+string(filepath.Separator)) || ext == ".yaml" || ext == ".yml" {
		return absolute(ref)
	}
	return ref, nil
}

// absoluteMount makes the HOST of HOST:GUEST[:ro|rw] absolute.
func absoluteMount(mount string) (string, error) {
	host, rest, ok := hostpath.This.CutMount(mount)
	if !ok || host == "" {
		return "", api.Errorf(api.CodeInvalidMount, "--mount %s is not HOST:GUEST[:ro|rw]", mount).Hintf("Write it as in --mount ./data:/data:ro.")
	}
	host, err := absolute(host)
	return host + ":" + rest, err
}

func projectFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().StringVar(value, "project", "", "the project's `DIR` (default: the git root, else the current folder)")
}

// isTooWide reports whether dir is the home folder or the root, where clients without a project start their servers.
func isTooWide(dir string) bool { return isHome(dir) || filepath.Dir(dir) == dir }
