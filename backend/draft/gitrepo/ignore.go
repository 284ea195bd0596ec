package gitrepo

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Limits of one ignore file, and of all those in a project.
const (
	maxIgnoreSize  = 1 << 20
	maxIgnoreTotal = 8 << 20
)

// Ignore decides which of a project's paths git ignores. It reads each file
// when first needed, and only once. It is not safe for concurrent use.
type Ignore struct {
	repo    Repo
	project *ignoreState
	fold    bool               // core.ignoreCase
	folders map[string]*folder // by path with a final slash, and "" for the root
	tracked *Tracked
	nothing bool
}

// ignoreState is shared with the repositories inside the project.
type ignoreState struct {
	global []byte
	size   int
	err    error
}

// rules is one ignore file, linked to those of lower precedence.
type rules struct {
	patterns Patterns
	prefix   string // the folder that it speaks for
	next     *rules
}

// folder holds what applies to the paths directly in one folder.
type folder struct {
	rules    *rules
	excluded bool // it or a folder above it matches a pattern
	onDisk   bool // it is a real folder, reached through no link

	inner       *Ignore // the repository within this one that the folder belongs to
	innerPrefix string
}

// Ignore returns the project's ignore rules: its .gitignore files, which count
// even if it is no repository, then info/exclude, then globalExcludes.
// The repository's own core.excludesFile is not read, since it can name any file.
func (r Repo) Ignore(globalExcludes []byte) *Ignore {
	return &Ignore{repo: r, project: &ignoreState{global: globalExcludes}}
}

// IgnoreNothing returns the rules of a folder in which every path counts.
func IgnoreNothing() *Ignore { return &Ignore{project: &ignoreState{}, nothing: true} }

// Err returns the first failure to read something that exists. After one, the
// answers of Ignored cannot be relied on.
func (i *Ignore) Err() error { return i.project.err }

func (i *Ignore) fail(err error) { i.project.err = cmp.Or(i.project.err, err) }

// Ignored reports whether git ignores path, which need not exist. All beneath
// an ignored folder is ignored, except tracked paths and folders that hold some.
//
// In a submodule only the submodule's rules count. In any other repository
// within the project, both its rules and the project's do.
func (i *Ignore) Ignored(path string, isDir bool) bool {
	if path == "" || i.nothing {
		return false
	}
	f := i.parent(path)
	ignored := i.matches(f, path, isDir)
	if f.inner != nil {
		rest := path[len(f.innerPrefix):]
		ignored = f.inner.Ignored(rest, isDir) ||
			ignored && !i.index().isSubmodule(strings.TrimSuffix(f.innerPrefix, "/")) && !f.inner.tracks(rest, isDir)
	}
	return ignored && !i.tracks(path, isDir)
}

func (i *Ignore) tracks(path string, isDir bool) bool {
	t := i.index()
	return t.Has(path) || isDir && t.HasBeneath(path)
}

func (i *Ignore) index() *Tracked {
	if i.tracked == nil {
		t, err := i.repo.Tracked()
		i.fail(err)
		i.tracked = cmp.Or(t, &Tracked{})
	}
	return i.tracked
}

// matches judges path, which lies directly in f, by patterns alone.
func (i *Ignore) matches(f *folder, path string, isDir bool) bool {
	if f.excluded {
		return true
	}
	if i.fold {
		path = lowered(path)
	}
	for r := f.rules; r != nil; r = r.next {
		if matched, decided := r.patterns.Decide(path[len(r.prefix):], isDir); decided {
			return matched
		}
	}
	return false
}

// parent returns the folder that path lies directly in.
func (i *Ignore) parent(path string) *folder {
	if i.folders == nil {
		i.folders = map[string]*folder{"": i.loadRoot()}
	}
	prefix := path[:strings.LastIndexByte(path, '/')+1]
	f, ok := i.folders[prefix]
	if !ok {
		f = i.load(prefix)
		i.folders[prefix] = f
	}
	return f
}

func (i *Ignore) loadRoot() *folder {
	var exclude []byte
	if common := i.repo.CommonDir; common != "" {
		c, err := readConfig(common, "config")
		i.fail(err)
		ignoreCase, _ := c.get("core", "ignorecase")
		i.fold = isTrue(ignoreCase)
		if exclude, err = readFile(common, "info/exclude", maxIgnoreSize); err != nil && !absent(err) {
			i.fail(unreadable(common, "info/exclude", err))
		}
	}
	f := &folder{onDisk: true}
	i.addRules(f, "", i.project.global)
	i.addRules(f, "", exclude)
	i.addGitignore(f, "")
	return f
}

func (i *Ignore) load(prefix string) *folder {
	dir := strings.TrimSuffix(prefix, "/")
	f := *i.parent(dir)
	f.excluded = i.matches(&f, dir, true)
	if f.excluded && !i.index().isSubmodule(dir) {
		// Nothing in here can lift the exclusion, short of a submodule further down.
		f.onDisk = f.onDisk && i.index().HasBeneath(dir) && i.isFolder(dir)
		return &f
	}
	if f.onDisk = f.onDisk && i.isFolder(dir); !f.onDisk {
		return &f
	}
	abs := filepath.Join(i.repo.Root, dir)
	if _, err := os.Lstat(filepath.Join(abs, ".git")); err == nil {
		repo, err := Open(abs)
		i.fail(err)
		if repo.GitDir != "" {
			// The inner repository reads the disk from here on.
			f.inner, f.innerPrefix, f.onDisk = &Ignore{repo: repo, project: i.project}, prefix, false
			return &f
		}
	}
	i.addGitignore(&f, prefix)
	return &f
}

func (i *Ignore) isFolder(dir string) bool {
	if !filepath.IsLocal(dir) {
		return false
	}
	info, err := os.Lstat(filepath.Join(i.repo.Root, dir))
	if _, name := tree.Split(dir); err != nil && !absent(err) && hostpath.This.Objection(name) == "" {
		i.fail(unreadable(i.repo.Root, dir, err))
	}
	return err == nil && info.IsDir()
}

func (i *Ignore) addGitignore(f *folder, prefix string) {
	name := prefix + ".gitignore"
	// Most folders have none, and this finds out in one call.
	if _, err := os.Lstat(filepath.Join(i.repo.Root, name)); absent(err) {
		return
	}
	switch data, err := readFile(i.repo.Root, name, maxIgnoreSize); {
	case err == nil:
		i.addRules(f, prefix, data)
	case absent(err), errors.Is(err, errNotRegular): // git does not follow a link here either
	default:
		i.fail(unreadable(i.repo.Root, name, err))
	}
}

func (i *Ignore) addRules(f *folder, prefix string, data []byte) {
	if i.project.size += len(data); i.project.size > maxIgnoreTotal {
		i.fail(api.Errorf(api.CodeInvalidProject, "the project's ignore files together pass the limit of %d MiB", maxIgnoreTotal>>20).
			Hintf("Shorten them, or choose a smaller folder as the project."))
		return
	}
	if p := parsePatterns(strings.Split(string(data), "\n"), i.fold); len(p.list) > 0 {
		f.rules = &rules{patterns: p, prefix: prefix, next: f.rules}
	}
}
