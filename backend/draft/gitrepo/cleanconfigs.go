package gitrepo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Limits of the search for config files.
const (
	maxWalkDepth = 64
	maxWalkNames = 50_000
	maxWalkBytes = 32 << 20
)

// CleanConfigs returns the repository's config files that carry credentials,
// freed of them and of comments, keyed by path relative to CommonDir.
//
// It looks at the config of the repository, of each worktree and of each
// submodule, and at the files beneath CommonDir that those include. A config
// that cannot be parsed, or is not a regular file, is an error. Copies such
// as config.bak, and a credential helper's file, come back blank.
func (r Repo) CleanConfigs() (map[string][]byte, error) { return cleanConfigs(r.CommonDir, nil) }

// cleanConfigs also returns those that edit, which may be nil, has changed.
func cleanConfigs(dir string, edit func(name string, c config) bool) (map[string][]byte, error) {
	if dir == "" {
		return nil, nil
	}
	w := configWalk{base: dir, edit: edit, seen: map[string]bool{}, cleaned: map[string][]byte{}}
	if err := w.folder(".", true, 0); err != nil {
		return nil, err
	}
	for _, name := range w.beside {
		if info, err := os.Lstat(filepath.Join(w.base, name)); err == nil && info.Mode().IsRegular() && !w.seen[name] {
			w.cleaned[name] = []byte("\n")
		}
	}
	return w.cleaned, nil
}

type configWalk struct {
	base         string
	seen         map[string]bool
	cleaned      map[string][]byte
	edit         func(name string, c config) bool
	names, bytes int
	// beside lists the copies of configs and the files of credential helpers.
	beside []string
}

// folder visits a git folder, or a folder on the way to some. Only in the
// former are objects, refs and logs passed over: a submodule may have any name.
func (w *configWalk) folder(dir string, isGit bool, depth int) error {
	entries, err := w.list(dir)
	if err != nil {
		return unreadable(w.base, dir, err)
	}
	if err := w.checkLimits(depth); err != nil {
		return err
	}
	for _, e := range entries {
		isGit = isGit || e.Name() == "HEAD" && !e.IsDir()
	}
	for _, e := range entries {
		switch name := e.Name(); {
		case e.IsDir() && (!isGit || name == "modules" || name == "worktrees"):
			err = w.folder(path.Join(dir, name), false, depth+1)
		case name == "config" || name == "config.worktree":
			err = w.file(path.Join(dir, name), depth)
		case strings.HasPrefix(name, "config") && !strings.HasSuffix(name, ".lock"):
			w.beside = append(w.beside, path.Join(dir, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *configWalk) list(dir string) ([]fs.DirEntry, error) {
	// The final "." makes the open fail unless dir is still a folder.
	f, err := os.OpenInRoot(w.base, filepath.FromSlash(dir+"/."))
	if absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var all []fs.DirEntry
	for w.names <= maxWalkNames {
		entries, err := f.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
		w.names += len(entries)
	}
	return all, nil
}

func (w *configWalk) file(name string, depth int) error {
	if w.seen[name] {
		return nil
	}
	w.seen[name] = true
	c, err := readConfig(w.base, name)
	if err != nil {
		return err
	}
	w.names++
	w.bytes += c.size
	if err := w.checkLimits(depth); err != nil {
		return err
	}
	w.noteStores(c)
	if edited := w.edit != nil && w.edit(name, c); c.clean() || edited {
		w.cleaned[name] = c.text()
	}
	for _, s := range c.sections {
		if kind := s.kind(); kind != "include" && kind != "includeif" {
			continue
		}
		for _, e := range s.entries {
			if included, ok := w.included(name, e); ok {
				if err := w.file(included, depth+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

var storeFile = regexp.MustCompile(`--file[=\s]+["']?([^"'\s]+)`)

// noteStores finds the files beneath the base in which a credential helper keeps passwords.
func (w *configWalk) noteStores(c config) {
	for _, s := range c.sections {
		for _, e := range s.entries {
			match := storeFile.FindStringSubmatch(e.value)
			if match == nil || s.kind() != "credential" {
				continue
			}
			// Git runs a helper in the working tree, which usually holds the base.
			if name, ok := w.included("../config", entry{key: "path", value: match[1]}); ok {
				w.beside = append(w.beside, name)
			}
		}
	}
}

// included returns the file beneath the base that an include entry names.
func (w *configWalk) included(from string, e entry) (string, bool) {
	if !strings.EqualFold(e.key, "path") || e.value == "" {
		return "", false
	}
	target := e.value
	if !filepath.IsAbs(target) {
		target = filepath.Join(w.base, path.Dir(from), target)
	}
	rel, err := filepath.Rel(w.base, target)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func (w *configWalk) checkLimits(depth int) error {
	if depth <= maxWalkDepth && w.names <= maxWalkNames && w.bytes <= maxWalkBytes {
		return nil
	}
	return api.Errorf(api.CodeInvalidProject, "cannot search %q for credentials: it passes the limit of %d names, %d levels or %d MiB of config",
		w.base, maxWalkNames, maxWalkDepth, maxWalkBytes>>20).
		Hintf("Remove what is no longer used from its modules and worktrees folders.")
}
