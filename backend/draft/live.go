// Package draft knows how a draft relates to its project: what a sandbox is
// shown of the base, and what it has changed. It only reads the project.
package draft

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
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
	v.hidden = append(v.hidden, l.OtherWorktrees()...)
	return v, err
}

var repositoryNames = []string{
	"HEAD", "config", "config.worktree", "description", "hooks", "index", "info", "lfs", "logs", "modules",
	"objects", "packed-refs", "refs", "reftable", "shallow", "worktrees",
}

// OtherWorktrees lists, by absolute path, what a bare repository that holds the
// project holds besides itself.
func (l Live) OtherWorktrees() (others []string) {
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
