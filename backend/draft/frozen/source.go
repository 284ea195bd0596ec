package frozen

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// A git-ignored folder or file is carried up to this size.
const (
	MaxIgnoredBytes   = 512 << 20
	MaxIgnoredEntries = 100_000
)

// Source is a folder of the host, and the rules for what a base takes of it.
type Source struct {
	dir string
	// project is the one that the folder is frozen for.
	project string
	// system is the host's, where "" is this one, and repo the project's.
	system hostpath.System
	repo   gitrepo.Repo
	// hides judges the paths outside any .git, and may be nil.
	hides func(path string, isDir bool) bool
	// mount says that it has the limits of one. Unless only is "", that file is all of it.
	mount bool
	only  string
	// omitted paths are left out without a word.
	omitted []string
	// repository is where the project's own lies in the folder, if not at .git. It is "." for all of it.
	repository string
	// index is where the project's git index lies in the folder, or "". Its files are in the base worktree, unless that is "".
	index, worktree string
	// ignore returns the project's ignore rules as they are now, and may be nil.
	ignore  func() *gitrepo.Ignore
	include []string
	// oversized reports whether something that git ignores is too large to carry.
	oversized func(entries, bytes int64, isDir bool) bool

	// rules names the folder and what is hidden in it. Sources that agree in that share layers.
	rules string
}

// Project is the source of a draft. Paths in include are carried whatever their size.
func Project(l draft.Live, include []string) Source {
	s := Source{
		dir: l.Project, project: l.Project, system: l.System, repo: l.Repo, hides: l.Hides(), omitted: beneath(l.Project, l.Private...),
		ignore: func() *gitrepo.Ignore { return l.Repo.Ignore(l.Excludes) }, include: include, oversized: oversized,
		rules: digest(append([]string{l.Project}, l.Hide...)), index: indexIn(l.Project, l.Repo),
	}
	if inside := beneath(l.Project, l.Repo.CommonDir); len(inside) > 0 {
		s.repository = inside[0]
	}
	return s
}

// Repository is the source of a repository that lies outside its project, whose base worktree must be pinned.
func Repository(l draft.Live, worktree string) Source {
	dir, seenFrom := l.Repo.CommonDir, beneath(l.Repo.CommonDir, l.Project)
	if cmp.Or(l.System, hostpath.This) == hostpath.Windows {
		seenFrom = []string{l.Project}
	}
	return Source{
		dir: dir, project: l.Project, system: l.System, repo: l.Repo, repository: ".", index: indexIn(dir, l.Repo), worktree: worktree,
		omitted: beneath(dir, slices.Concat(l.Private, l.OtherWorktrees(), []string{l.Project})...),
		// A repository that holds its worktrees, or whose pointers are moved, looks different to each.
		rules: digest(append([]string{"", dir}, seenFrom...)),
	}
}

func indexIn(dir string, repo gitrepo.Repo) string {
	if inside := beneath(dir, filepath.Join(repo.GitDir, "index")); repo.GitDir != "" && len(inside) > 0 {
		return inside[0]
	}
	return ""
}

// oversized takes no folder from another system, whose builds would not run in a sandbox.
func oversized(entries, bytes int64, isDir bool) bool {
	return entries > MaxIgnoredEntries || bytes > MaxIgnoredBytes || isDir && runtime.GOOS != "linux"
}

// key names the sources whose freezes follow one another.
func (s Source) key() string { return s.rules + digest(slices.Sorted(slices.Values(s.include))) }

// includes reports whether path is to be carried, or lies on the way to what is.
func (s Source) includes(path string) bool {
	return slices.ContainsFunc(s.include, func(included string) bool { return tree.Within(path, included) || tree.Within(included, path) })
}

func digest(words []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", words))
	return fmt.Sprintf("%x", sum[:16])
}

// beneath returns those of the absolute paths that lie in dir, relative to it.
func beneath(dir string, paths ...string) (inside []string) {
	for _, path := range paths {
		if rest, err := filepath.Rel(dir, path); err == nil && rest != "." && filepath.IsLocal(rest) {
			inside = append(inside, filepath.ToSlash(rest))
		}
	}
	return inside
}
