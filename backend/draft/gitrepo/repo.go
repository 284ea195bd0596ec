// Package gitrepo holds what the manager knows about a project's repository.
//
// It learns it by reading files, because a repository's config runs programs.
// Those files are not trusted: every read has a size limit, none waits on a
// FIFO, and none follows a link out of the repository. Only [User.Settings]
// runs git, and only to list the user's own settings.
//
// Paths in a project are slash-separated, relative, and arbitrary bytes.
package gitrepo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

// maxPointerSize limits the files that hold one path: .git, gitdir, commondir.
const maxPointerSize = 32 << 10

// Repo locates a project's repository. Its paths are absolute, with links resolved.
type Repo struct {
	// Root is the project.
	Root string
	// GitDir holds HEAD and the index. It is empty if the project is no repository.
	GitDir string
	// CommonDir holds objects, refs and config. It differs from GitDir in a linked worktree.
	CommonDir string
	// Unfollowed says why a .git file or link was not followed, if it was not.
	Unfollowed string
}

// Open finds the repository whose work tree is root. It does not look above root.
//
// A .git folder is taken as it is, and a commondir file in it is not followed.
// A .git file or link is followed only if its target points back at root.
func Open(root string) (Repo, error) {
	abs, err := filepath.Abs(root)
	if err == nil {
		abs, err = resolveDir(abs, ".")
	}
	if err != nil {
		return Repo{}, api.Errorf(api.CodeInvalidProject, "cannot open the project %q: %v", root, cause(err)).
			Hintf("Name a folder that exists and that you can read.")
	}
	r := Repo{Root: abs}
	dotGit := filepath.Join(abs, ".git")
	info, err := os.Lstat(dotGit)
	switch {
	case absent(err):
	case err != nil:
		return Repo{}, unreadable(abs, ".git", err)
	case info.IsDir():
		r.GitDir, r.CommonDir = dotGit, dotGit
	default:
		if r.GitDir, r.CommonDir, err = follow(abs, info); err != nil {
			r.Unfollowed = err.Error()
		}
	}
	return r, nil
}

// External reports whether CommonDir lies outside Root.
func (r Repo) External() bool {
	if r.CommonDir == "" {
		return false
	}
	rel, err := filepath.Rel(r.Root, r.CommonDir)
	return err != nil || !filepath.IsLocal(rel)
}

// follow returns the folders that root's .git file or link leads to.
func follow(root string, dotGit fs.FileInfo) (gitDir, commonDir string, err error) {
	var target string
	if dotGit.Mode()&fs.ModeSymlink != 0 {
		target, err = os.Readlink(filepath.Join(root, ".git"))
	} else {
		target, err = readPointer(root, ".git", "gitdir: ")
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot read .git: %w", cause(err))
	}
	if gitDir, err = resolveDir(root, target); err != nil {
		return "", "", fmt.Errorf(".git leads to %q: %w", target, cause(err))
	}
	// A work tree's files prove nothing: they may have come with the project.
	if _, err := os.Lstat(filepath.Join(gitDir, ".git")); err == nil || holds(gitDir, root) {
		return "", "", fmt.Errorf(".git leads to %q, which is a work tree or holds the project", gitDir)
	}
	if commonDir, err = pointsBack(root, gitDir); err != nil {
		return "", "", fmt.Errorf(".git leads to %q, which does not point back: %w", gitDir, err)
	}
	if !isGitDir(commonDir) {
		return "", "", fmt.Errorf(".git leads to %q, which is not a repository", commonDir)
	}
	return gitDir, commonDir, nil
}

// pointsBack checks that gitDir names root as its work tree, and returns its common folder.
func pointsBack(root, gitDir string) (string, error) {
	common, err := readPointer(gitDir, "commondir", "")
	if absent(err) {
		return gitDir, checkCoreWorktree(root, gitDir)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read its commondir file: %w", cause(err))
	}
	back, err := readPointer(gitDir, "gitdir", "")
	if err != nil {
		return "", fmt.Errorf("cannot read its gitdir file: %w", cause(err))
	}
	// The last component stays unresolved, or a link to another worktree's .git would pass.
	if dir, name := filepath.Split(back); name != ".git" || !leadsTo(gitDir, dir, root) {
		return "", fmt.Errorf("it belongs to %q (after a move, run `git worktree repair`)", back)
	}
	worktrees := filepath.Dir(gitDir)
	commonDir := filepath.Dir(worktrees)
	if filepath.Base(worktrees) != "worktrees" || !leadsTo(gitDir, common, commonDir) {
		return "", fmt.Errorf("it is not among the worktrees of %q", common)
	}
	if holds(root, gitDir) && holds(commonDir, root) {
		return "", errors.New("it lies in the project, and cannot speak for a folder around it")
	}
	return commonDir, nil
}

func checkCoreWorktree(root, gitDir string) error {
	// A sparse checkout moves the setting to config.worktree.
	for _, name := range []string{"config.worktree", "config"} {
		c, err := readConfig(gitDir, name)
		if err != nil {
			return err
		}
		if v, ok := c.get("core", "worktree"); ok {
			if !leadsTo(gitDir, v, root) {
				return fmt.Errorf("it belongs to %q", v)
			}
			return nil
		}
	}
	return errors.New("it does not set core.worktree")
}

func readPointer(dir, name, prefix string) (string, error) {
	data, err := readFile(dir, name, maxPointerSize)
	if err != nil {
		return "", err
	}
	path, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	if !ok || path == "" {
		return "", fmt.Errorf("it does not have the form %q", prefix+"PATH")
	}
	return path, nil
}

func isGitDir(dir string) bool {
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
			return false
		}
	}
	return true
}

// resolveDir returns the real path of the folder at path, which may be relative to base.
func resolveDir(base, path string) (string, error) {
	if !filepath.IsAbs(path) {
		// Join would drop "link/.." before the link is resolved.
		path = base + string(filepath.Separator) + path
	} else if v := filepath.VolumeName(path); len(v) > len("C:") && !strings.EqualFold(filepath.FromSlash(v), filepath.VolumeName(base)) {
		// Merely looking at a share makes Windows sign in to its server.
		return "", errors.New("it is on a network share")
	}
	path, err := hostpath.Real(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", errors.New("it is not a folder")
	}
	return path, nil
}

// leadsTo reports whether path, which may be relative to base, names the folder want.
func leadsTo(base, path, want string) bool {
	got, err := resolveDir(base, path)
	return err == nil && (got == want || holds(got, want) && holds(want, got))
}

// holds reports whether path is dir or lies beneath it. It compares files, not
// names, since a file system may take several spellings of one name.
func holds(dir, path string) bool {
	want, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for {
		if info, err := os.Stat(path); err == nil && os.SameFile(want, info) {
			return true
		}
		parent := filepath.Dir(path)
		if parent == path {
			return false
		}
		path = parent
	}
}
