package draftgit

import (
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// writes says what kinds of write a draft's repository has.
type writes struct {
	some, index, lfs bool
	// other is a part with commits of its own, which a sync cannot carry.
	other string
}

func (g Repo) scanWrites(ctx context.Context) (w writes, _ error) {
	root, own := g.Root+"/", g.Own
	if own == "." {
		own = ""
	}
	err := g.Writes.Scan(ctx, func(e tree.Entry) error {
		name, inside := strings.CutPrefix(e.Path, root)
		if !inside || e.Kind == tree.Dir {
			return nil
		}
		if name == tree.Join(own, "index") {
			w.index = true
			return nil
		}
		w.some, w.lfs = true, w.lfs || e.Kind == tree.File && strings.HasPrefix(name, "lfs/objects/")
		if _, module, ok := strings.Cut("/"+name, "/modules/"); ok && !strings.Contains("/"+name, "/refs/") && strings.Contains(module, "/objects/") && e.Kind == tree.File {
			w.other, _, _ = strings.Cut("submodule "+module, "/objects/")
		} else if dir, last := tree.Split(name); last == "gitdir" && strings.HasPrefix(dir, "worktrees/") && e.Kind == tree.File {
			w.other = "worktree " + strings.TrimPrefix(dir, "worktrees/")
		}
		return nil
	})
	return w, err
}

// HasMoreThanCommits reports whether the draft has LFS objects, or work in a submodule or a worktree, which no branch carries.
func (g Repo) HasMoreThanCommits(ctx context.Context) (bool, error) {
	written, err := g.scanWrites(ctx)
	return written.lfs || written.other != "", err
}
