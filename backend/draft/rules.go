package draft

import (
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// StagingPrefix starts the name of the folder that an apply under way has in the project.
const StagingPrefix = ".draftbox-apply-"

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

func (r rules) shields(path string, isDir bool) bool {
	for parent := range tree.Parents(path) {
		if r.hides(parent, true) {
			return true
		}
	}
	return r.isGit(path) || r.hides(path, isDir)
}

// Shielded returns the test for the paths that not even promote touches: those
// of [Live.Barred], less what git only ignores.
func (l Live) Shielded() func(path string, isDir bool) bool { return l.rules().shields }

// Barred returns the test by which the writer of the project checks each path once more.
func (l Live) Barred() func(path string, isDir bool) bool {
	r := l.rules()
	return func(path string, isDir bool) bool {
		return r.shields(path, isDir) || r.ignore.Ignored(path, isDir) || r.ignore.Err() != nil
	}
}

// Unmirrored returns the test of why a path stays out of a mirror, which is ""
// for the others. An everyday one is not worth a word when a draft has it.
func (l Live) Unmirrored() func(path string, isDir bool) (reason string, everyday bool) {
	r := l.rules()
	return func(path string, isDir bool) (string, bool) {
		switch {
		case r.isGit(path):
			return "nothing under .git is mirrored", true
		case r.hides(path, isDir):
			return heldHidden, false
		case r.ignore.Ignored(path, isDir):
			return "git ignores it", true
		}
		return "", false
	}
}
