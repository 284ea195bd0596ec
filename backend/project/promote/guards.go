package promote

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/project"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// objection says why something is never written at to, if it is not.
func (p *planner) objection(to string, info wire.PathInfo, depth int) string {
	isLink, target := info.Kind == wire.PathLink, filepath.ToSlash(info.Target)
	switch {
	case p.Barred(to, info.Kind == wire.PathFolder):
		return "it is hidden, or part of a .git"
	case !isLink && info.Kind != wire.PathFile && info.Kind != wire.PathFolder:
		return "it is not a regular file, a folder or a link"
	case isLink && hostpath.MayLeadOut(target, depth):
		return "it is a link that may lead out of the destination"
	case isLink:
		if end := path.Join(path.Dir(to), target); end != "." && (p.Barred(end, false) || p.Barred(end, true)) {
			return "it is a link to what is hidden, or part of a .git"
		}
	}
	return ""
}

// inTheWay returns what the host has at a step's path, if that may be replaced or filled.
func (p *planner) inTheWay(s project.Step) (tree.Entry, error) {
	at := p.To.Host(s.Path)
	info, err := os.Lstat(at)
	if errors.Is(err, fs.ErrNotExist) {
		return tree.Entry{}, nil
	} else if err != nil {
		return tree.Entry{}, api.Errorf(api.CodeInvalidRequest, "nothing was promoted: %v", err).Hintf("Check that path on the host.")
	}
	there := tree.FromInfo(s.Path, info)
	switch {
	case there.Kind == tree.Dir && s.After.Kind == tree.Dir:
	case there.Kind == tree.Dir || there.Kind == tree.Special:
		return there, api.Errorf(api.CodeConflict, "nothing was promoted: %q is in the way, and is no file or link", at).Hintf("Move it away, or choose another folder.")
	case !p.Force:
		return there, api.Errorf(api.CodeConflict, "nothing was promoted: %q exists", at).Hintf("Replace it with --force, or choose another folder.")
	}
	return there, nil
}

// wouldBeRepository reports whether git would take a folder for a bare
// repository, once items have joined what it holds.
func (p *planner) wouldBeRepository(dir string, items []origin) bool {
	has := func(name string) bool {
		_, err := os.Lstat(p.To.Host(tree.Join(dir, name)))
		return err == nil || slices.ContainsFunc(items, func(item origin) bool { return strings.EqualFold(item.info.Name, name) })
	}
	// With commondir, the objects and refs are in another folder.
	return has("HEAD") && (has("objects") && has("refs") || has("commondir"))
}

func isGitSetting(name string) bool {
	return slices.ContainsFunc([]string{"config", "config.worktree", "commondir", "hooks"}, func(s string) bool { return strings.EqualFold(s, name) })
}
