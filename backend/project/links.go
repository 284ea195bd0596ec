package project

import (
	"crypto/sha256"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

func (a *application) isPlaceholder(path string) bool {
	return a.Placeholder != nil && a.Placeholder(path)
}

// stageLink returns a hash where it has written a placeholder.
func (a *application) stageLink(staging *os.Root, name string, s Step) (hash []byte, _ error) {
	target := s.After.Target
	if a.isPlaceholder(s.Path) {
		sum := sha256.Sum256([]byte(target))
		_, err := writeNew(staging, name, strings.NewReader(target), 0o644)
		return sum[:], err
	}
	if !a.system().CanLink(target) {
		return nil, api.Errorf(api.CodeUnsupported, "nothing was changed: the link %q leads to %q, which would mean something else on this host", s.Path, target).
			Hintf("Make it relative in the sandbox, or choose the other paths by name.")
	}
	return nil, symlink(staging, name, s, func() bool { return a.isFolder(path.Join(path.Dir(s.Path), target)) })
}

// isFolder reports whether a path will be one after the apply.
func (a *application) isFolder(at string) bool {
	if i := slices.IndexFunc(a.Steps, func(s Step) bool { return s.Path == at }); i >= 0 {
		return a.Steps[i].After.Kind == tree.Dir
	}
	info, err := a.root.Stat(at)
	return err == nil && info.IsDir()
}

// asPlanned takes a placeholder for the link that it stands for.
func (a *application) asPlanned(s Step, now tree.Entry) tree.Entry {
	if s.Before.Kind == tree.Link && now.Kind == tree.File && now.Size == int64(len(s.Before.Target)) && a.isPlaceholder(s.Path) {
		now.Kind, now.Size = tree.Link, 0
	}
	return now
}
