package draft

import (
	"context"
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// FirstHidden returns a path of a frozen draft that the patterns of l hide, or "".
// What the draft has deleted counts, since a diff or a discard shows it again.
func (l Live) FirstHidden(ctx context.Context, d Draft) (found string, _ error) {
	patterns := l.hider().patterns
	judge := func(path string, kind tree.Kind) {
		if found == "" && kind != 0 && kind != tree.Deleted && !gitrepo.IsGitPath(path) && patterns.Match(path, kind == tree.Dir) {
			found = path
		}
	}
	var visit func(dir string)
	visit = func(dir string) {
		for _, e := range d.Stack.Children(dir) {
			if judge(e.Path, e.Kind); found == "" && e.Kind == tree.Dir && patterns.MayMatchBeneath(e.Path) {
				visit(e.Path)
			}
		}
	}
	visit("")
	for _, path := range slices.Sorted(maps.Keys(d.Base.Overrides)) {
		judge(path, d.Base.Overrides[path].Entry.Kind)
	}
	err := d.Writes.Scan(ctx, func(e tree.Entry) error {
		if err := e.Check(); err != nil {
			return errHostile(err)
		}
		judge(e.Path, e.Kind)
		return nil
	})
	return found, err
}
