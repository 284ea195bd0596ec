package draftgit

import (
	"context"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// Commits is what a draft's repository has that its base's lacks. The objects
// wait in the sandbox's /tmp. The zero value is nothing.
type Commits struct {
	// whole is set where the draft made the repository, and saved where the base had it.
	whole, saved bool
	base, draft  Refs
	// own is set if HEAD has commits that the base lacks.
	own bool
	// staged is a commit, on top of HEAD, of what the sandbox has staged, or "".
	staged string
}

const keepDir = "keep=/tmp/.draftbox-sync\n"

// printUnfinished prints what git is in the middle of.
const printUnfinished = `
dir=$(git rev-parse --git-dir)
for state in rebase-merge:rebase rebase-apply:rebase sequencer:cherry-pick MERGE_HEAD:merge BISECT_LOG:bisect; do
	if [ -e "$dir/${state%:*}" ]; then echo "${state#*:}"; exit; fi
done
if git rev-parse -q --verify CHERRY_PICK_HEAD >/dev/null; then echo cherry-pick
elif git rev-parse -q --verify REVERT_HEAD >/dev/null; then echo revert
elif [ -n "$(git ls-files -u | head -n 1)" ]; then echo merge; fi
`

// packObjects takes revisions, and prints a commit of $1 that they do not exclude.
const packObjects = keepDir + `
rm -rf $keep; mkdir $keep
cat >$keep/revisions
git pack-objects -q --revs --stdout <$keep/revisions >$keep/pack
[ -z "$1" ] || sed -n '/^^/p' $keep/revisions | git rev-list -n 1 --stdin "$1" --
[ -z "$2" ] || cp -R "$(git rev-parse --git-common-dir)/lfs/objects" $keep/lfs
`

// Save comes before a sync, while the sandbox is on its old base.
// It adds only loose objects to the draft.
func (g Repo) Save(ctx context.Context) (c Commits, _ error) {
	written, err := g.scanWrites(ctx)
	switch {
	case err != nil || !written.some && !written.index:
		return c, err
	case !g.InBase:
		_, err := g.Ask(ctx, nil, "set -e; "+keepDir+"rm -rf $keep; mkdir $keep; cp -pR .git $keep/whole")
		return Commits{whole: true}, err
	case written.other != "":
		return c, api.Errorf(api.CodeWrongState, "cannot sync sandbox %s: its repository has work in %.200q, which a sync would lose", g.Sandbox, written.other).
			Hintf("Remove a worktree with `git worktree remove`, inside. For a submodule, apply the draft and make a new sandbox.")
	}
	unfinished, err := g.Ask(ctx, nil, prelude+printUnfinished)
	if err == nil && unfinished != "" && !written.some {
		// It was the project that had not finished.
		return c, nil
	} else if err == nil && unfinished != "" {
		err = api.Errorf(api.CodeWrongState, "cannot sync sandbox %s: git is in the middle of a %.20q there", g.Sandbox, strings.TrimSpace(unfinished)).
			Hintf("Finish or abort it. See `draftbox exec %s -- git status`.", g.Sandbox)
	}
	if err == nil {
		c.draft, err = g.Refs(ctx)
	}
	if err == nil {
		c.base, err = g.BaseRefs(ctx)
	}
	if err != nil {
		return c, err
	}
	tips := c.draft.Tips()
	if written.index {
		if c.staged, err = g.saveStaged(ctx, c.draft.Head); err != nil {
			return c, err
		} else if c.staged != "" {
			tips = append(tips, c.staged)
		}
	}
	lfs := ""
	if written.lfs {
		lfs = "lfs"
	}
	own, err := g.Ask(ctx, revisions(tips, c.base.Tips()), prelude+packObjects, c.draft.Head, lfs)
	c.saved, c.own = true, own != ""
	return c, err
}
