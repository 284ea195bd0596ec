// Package draft knows how a draft relates to its project: what a sandbox is
// shown of the base, and what it has changed. It only reads the project.
package draft

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Live is a base that is the project itself.
type Live struct {
	// Project is "" for an empty base.
	Project string
	Repo    gitrepo.Repo
	// Hide holds patterns beyond the default rule.
	Hide []string
	// Private lists Draftbox's own folders.
	Private []string
	// Excludes is the user's global ignore file.
	Excludes []byte
	// System is the host's, where "" is this one.
	System hostpath.System
	// mount is set where Project is the folder of one.
	mount *Mount
}

// View is what sandboxes are not to see of the host, by absolute path.
type View struct {
	// Hidden lists the project's hidden paths, relative to it.
	Hidden []string

	hidden []string
	// expected are hidden names that the host does not have yet.
	expected []string
	replaced map[string][]byte
	private  []string
}

// View looks at the project as it is now. Workdirs are relative to it.
func (l Live) View(workdirs ...string) (View, error) {
	v := View{private: l.Private, replaced: map[string][]byte{}}
	if l.Project == "" {
		return v, nil
	}
	var err error
	if v.Hidden, err = l.hider().find(workdirs); err != nil {
		return v, err
	}
	for _, path := range v.Hidden {
		v.hidden = append(v.hidden, filepath.Join(l.Project, path))
	}
	v.expected = l.expected()
	if l.Repo.GitDir == "" {
		return v, nil
	}
	configs, err := l.Repo.CleanConfigs()
	for path, content := range configs {
		v.replaced[filepath.Join(l.Repo.CommonDir, path)] = content
	}
	v.hidden = append(v.hidden, l.otherWorktrees()...)
	return v, err
}

var repositoryNames = []string{
	"HEAD", "config", "config.worktree", "description", "hooks", "index", "info", "lfs", "logs", "modules",
	"objects", "packed-refs", "refs", "reftable", "shallow", "worktrees",
}

// otherWorktrees lists what a bare repository holds besides itself, where it
// holds the project too.
func (l Live) otherWorktrees() (others []string) {
	way, inside := relative(l.Repo.CommonDir, l.Project)
	if !inside {
		return nil
	}
	dir, keep := l.Repo.CommonDir, repositoryNames
	for step := range strings.SplitSeq(way, "/") {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Name() != step && !slices.Contains(keep, entry.Name()) {
				others = append(others, filepath.Join(dir, entry.Name()))
			}
		}
		dir, keep = filepath.Join(dir, step), nil
	}
	return others
}

// Mask returns the part of the view that lies beneath a folder of the host.
func (v View) Mask(dir string) wire.Mask {
	mask := wire.Mask{Hidden: beneath(dir, slices.Concat(v.hidden, v.expected, v.private))}
	for path, content := range v.replaced {
		if rest, ok := relative(dir, path); ok {
			if mask.Files == nil {
				mask.Files = map[string][]byte{}
			}
			mask.Files[rest] = content
		}
	}
	return mask
}

// CheckWritable refuses a writable mount that would show what the view hides.
// Such a mount is the host's own folder, with nothing between.
func (v View) CheckWritable(source string) error {
	v.private, v.expected = nil, nil
	mask := v.Mask(source)
	for path := range mask.Files {
		mask.Hidden = append(mask.Hidden, path)
	}
	for _, path := range mask.Hidden {
		return api.Errorf(api.CodeInvalidMount, "the rw mount of %s would show %q, which is kept from sandboxes", source, path).
			Hintf("Mount it ro, or mount a folder that holds nothing hidden.")
	}
	return nil
}

// The limits of the search for repositories beneath a writable mount.
const (
	maxMountEntries = 1_000_000
	maxRepositories = 100
)

// Repositories lists each .git beneath a writable mount, relative to it. It
// leaves out the private folders, which the mount will not show.
func Repositories(source string, private ...string) (found []string, _ error) {
	entries := 0
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(private, path) {
			return filepath.SkipDir
		}
		if entries++; entries > maxMountEntries || len(found) > maxRepositories {
			return api.Errorf(api.CodeTooLarge, "the rw mount of %s holds over %d files or %d repositories", source, maxMountEntries, maxRepositories).
				Hintf("Mount a smaller folder.")
		}
		if err != nil {
			return api.Errorf(api.CodeInvalidMount, "cannot look for repositories beneath the rw mount: %v", err).Hintf("Make it readable, or mount it ro.")
		}
		if rest, ok := relative(source, path); ok && gitrepo.IsGitPath(entry.Name()) {
			if found = append(found, rest); entry.IsDir() {
				return filepath.SkipDir
			}
		}
		return nil
	})
	return found, err
}

// rules says which paths apply never touches.
type rules struct {
	hider
	ignore *gitrepo.Ignore
	// repository is where the project holds its repository under another name than .git.
	repository string
}

func (l Live) rules() rules {
	if l.mount != nil {
		return l.mount.rules()
	}
	r := rules{hider: l.hider(), ignore: l.Repo.Ignore(l.Excludes)}
	if rest, ok := relative(l.Project, l.Repo.CommonDir); ok {
		r.repository = rest
	}
	return r
}

func (r rules) isGit(path string) bool {
	return gitrepo.IsGitPath(path) || r.repository != "" && tree.Within(path, r.repository)
}

// Barred returns the test by which the writer of the project checks each path once more.
func (l Live) Barred() func(path string, isDir bool) bool {
	r := l.rules()
	return func(path string, isDir bool) bool {
		for parent := range tree.Parents(path) {
			if r.hides(parent, true) {
				return true
			}
		}
		return r.isGit(path) || r.hides(path, isDir) || r.ignore.Ignored(path, isDir) || r.ignore.Err() != nil
	}
}
