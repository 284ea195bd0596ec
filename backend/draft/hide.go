package draft

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const maxHidden = 100_000

// hider judges which paths of one project are hidden.
type hider struct {
	project  string
	patterns gitrepo.Patterns
	// private holds Draftbox's own folders in the project.
	private []string
	// instead, unless it is nil, takes the place of all that.
	instead func(path string, isDir bool) bool
}

func (l Live) hider() hider {
	lines := slices.Clone(l.Hide)
	for _, line := range l.Hide {
		// The folder too, so that what the host adds to it later is hidden at once.
		if dir, ok := strings.CutSuffix(line, "/**"); ok && strings.Trim(dir, "/*") != "" {
			if !strings.Contains(dir, "/") {
				dir = "/" + dir
			}
			lines = append(lines, dir+"/")
		}
	}
	parse := gitrepo.ParsePatterns
	if cmp.Or(l.System, hostpath.This).IgnoresCase() {
		parse = gitrepo.ParseInAnyCase
	}
	return hider{project: l.Project, patterns: parse(lines), private: beneath(l.Project, l.Private)}
}

// Hides returns the test of whether a path of the project is hidden, and with
// it all beneath. It is safe for concurrent use.
func (l Live) Hides() func(path string, isDir bool) bool { return l.hider().hides }

// hides judges path itself. All beneath a hidden folder is hidden too.
func (h hider) hides(path string, isDir bool) bool {
	if h.instead != nil {
		return h.instead(path, isDir)
	}
	return h.isEnvFile(path, isDir) || h.patterns.Match(path, isDir) || slices.Contains(h.private, path)
}

var exampleWords = []string{"example", "sample", "template", "dist", "defaults", "schema"}

// isEnvFile is the default rule: .env*, but no example and no virtualenv.
func (h hider) isEnvFile(path string, isDir bool) bool {
	_, name := tree.Split(path)
	if len(name) < 4 || !strings.EqualFold(name[:4], ".env") {
		return false
	}
	if isDir {
		_, err := os.Lstat(filepath.Join(h.project, path, "pyvenv.cfg"))
		return err != nil
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("._-", r) })
	return !slices.Contains(exampleWords, words[len(words)-1])
}

// find lists the hidden paths that exist. The default rule is applied only in
// the root and on the way to each of workdirs, so that the time it takes does
// not grow with the project.
func (h hider) find(workdirs []string) ([]string, error) {
	found := slices.Clone(h.private)
	var visit func(dir string)
	visit = func(dir string) {
		// What the user cannot list, the sandbox cannot either.
		entries, _ := os.ReadDir(filepath.Join(h.project, dir))
		for _, entry := range entries {
			path := tree.Join(dir, entry.Name())
			switch {
			case len(found) > maxHidden, entry.Name() == ".git", slices.Contains(h.private, path):
			case h.hides(path, entry.IsDir()):
				found = append(found, path)
			case entry.IsDir() && (h.patterns.MayMatchBeneath(path) || slices.ContainsFunc(workdirs, func(w string) bool { return tree.Within(w, path) })):
				visit(path)
			}
		}
	}
	if visit(""); len(found) > maxHidden {
		return nil, api.Errorf(api.CodeTooLarge, "more than %d paths are to be hidden", maxHidden).Hintf("Hide their folders instead, as in `secrets/`.")
	}
	return found, nil
}

// expected returns the likeliest hidden names that the project's root lacks. They
// are hidden in advance, since a run may be going on when the user makes one.
func (l Live) expected() (paths []string) {
	for _, name := range append([]string{".env", ".env.local"}, l.Hide...) {
		if name = strings.TrimPrefix(name, "/"); tree.ValidPath(name) && !strings.ContainsAny(name, `/*?[\ #`) {
			path := filepath.Join(l.Project, name)
			if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// beneath returns those of the absolute paths that lie in dir, relative to it.
func beneath(dir string, paths []string) (inside []string) {
	for _, path := range paths {
		if rest, ok := relative(dir, path); ok {
			inside = append(inside, rest)
		}
	}
	return inside
}

func relative(dir, path string) (string, bool) {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
	return filepath.ToSlash(rest), ok && dir != ""
}
