package project

import (
	"os"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// nameCheck finds the paths that the host would take for others.
type nameCheck struct {
	*application
	steps    map[string]Step
	listings map[string]listing
	// made holds each new path by its folder and key.
	made map[string]string
}

type listing struct {
	names []string
	byKey map[string]string
}

func (a *application) checkNames() error {
	c := nameCheck{a, map[string]Step{}, map[string]listing{}, map[string]string{}}
	for _, s := range a.Steps {
		c.steps[s.Path] = s
	}
	for _, s := range a.Steps {
		for parent := range tree.Parents(s.Path) {
			if _, seen := c.steps[parent]; !seen {
				folder := tree.Entry{Kind: tree.Dir}
				c.steps[parent] = Step{parent, folder, folder}
				if err := c.check(c.steps[parent]); err != nil {
					return err
				}
			}
		}
		if err := c.check(s); err != nil {
			return err
		}
	}
	return nil
}

func (c nameCheck) check(s Step) error {
	dir, name := tree.Split(s.Path)
	there := c.listing(dir)
	if _, found := slices.BinarySearch(there.names, name); found {
		return nil
	}
	if why := c.system().Objection(name); why != "" {
		return api.Errorf(api.CodeUnsupported, "nothing was changed: this host cannot hold %q, whose name %s", s.Path, why).
			Hintf("Rename it in the sandbox, or choose the other paths by name.")
	}
	key := tree.Join(dir, c.key(name))
	if other, taken := c.made[key]; taken && other != s.Path {
		return oneName(s.Path, other)
	}
	c.made[key] = s.Path
	twin := there.byKey[c.key(name)]
	if twin == "" {
		twin = c.aliasOf(s.Path, there)
	}
	other, isDir := tree.Join(dir, twin), s.After.Kind == tree.Dir
	switch gone, planned := c.steps[other]; {
	case twin == "":
		// A hidden file need not exist yet for its name to matter.
		if folded := tree.Join(dir, norm.NFC.String(c.key(name))); s.After.Kind != 0 && c.spelling != (spelling{}) && c.Barred(folded, isDir) {
			return oneName(s.Path, folded)
		}
	case s.Before.Kind == 0 && planned && gone.After.Kind == 0:
		c.respelled[s.Path] = true
	case s.Before.Kind != 0 && !planned && norm.NFD.String(name) == twin && !c.Barred(other, isDir):
		// HFS+ lists a name decomposed, however it was written.
	default:
		return oneName(s.Path, other)
	}
	return nil
}

func oneName(path, other string) error {
	return api.Errorf(api.CodeConflict, "nothing was changed: %+q and %+q are one name on this host", path, other).
		Hintf("Rename one of them in the sandbox, or choose the other paths by name.")
}

// listing is empty for a folder that is yet to be made. One that cannot be read fails later.
func (c nameCheck) listing(dir string) listing {
	l, known := c.listings[dir]
	if known || dir != "" && c.steps[dir].Before.Kind != tree.Dir {
		return l
	}
	l.names, _ = c.list(dir)
	if c.spelling != (spelling{}) {
		l.byKey = map[string]string{}
		for _, name := range l.names {
			l.byKey[c.key(name)] = name
		}
	}
	c.listings[dir] = l
	return l
}

// aliasOf asks the file system itself, since a folder may have rules of its own.
func (c nameCheck) aliasOf(path string, there listing) string {
	if len(there.names) == 0 {
		return ""
	}
	found, err := c.root.Lstat(path)
	if err != nil {
		return ""
	}
	dir, _ := tree.Split(path)
	for _, name := range there.names {
		if info, err := c.root.Lstat(tree.Join(dir, name)); err == nil && os.SameFile(info, found) {
			return name
		}
	}
	return ""
}
