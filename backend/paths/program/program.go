// Package program finds the user's own programs on the host, and never one
// that a project or a draft has supplied.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// Finder holds the folders whose content is not trusted.
type Finder []string

func (f Finder) trusts(path string) bool {
	resolved, err := hostpath.Real(path)
	return err == nil && filepath.IsAbs(path) && !slices.ContainsFunc(f, func(dir string) bool {
		return holds(dir, path) || holds(dir, resolved)
	})
}

// holds compares files, since a file system may take several spellings of one name.
func holds(dir, path string) bool {
	want, err := os.Stat(dir)
	for last := ""; err == nil && path != last; last, path = path, filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(want, info) {
			return true
		}
	}
	return false
}

// Path is PATH without the entries that those folders could have filled.
func (f Finder) Path() string { return f.Trusted(os.Getenv("PATH")) }

// Trusted is [Finder.Path] for another list of folders.
func (f Finder) Trusted(list string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return !f.trusts(dir) })
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// Find returns the program of that name or absolute path, or "".
func (f Finder) Find(name string) string { return f.FindIn(os.Getenv("PATH"), name) }

// FindIn is [Finder.Find] in another list of folders than PATH.
func (f Finder) FindIn(list, name string) string {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(f.Trusted(list)) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil && f.trusts(found) {
			return found
		}
	}
	return ""
}
