package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// commits is what a draft's repository has that its base's lacks. The objects
// wait in the sandbox's /tmp. The zero value is nothing.
type commits struct {
	// whole is set where the draft made the repository, and saved where the base had it.
	whole, saved bool
	base, draft  refs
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

// gitWrites says what kinds of write a draft's repository has.
type gitWrites struct {
	some, index, lfs bool
	// other is a part with commits of its own, which a sync cannot carry.
	other string
}

func (s *Service) scanGitWrites(ctx context.Context, r record) (w gitWrites, _ error) {
	root, own := r.gitInWrites()+"/", slashRel(r.CommonDir, r.GitDir)
	if own == "." {
		own = ""
	}
	err := s.writes(r).Scan(ctx, func(e tree.Entry) error {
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

// saveCommits needs the box's lock, and the sandbox running on its old base.
// It adds only loose objects to the draft.
func (s *Service) saveCommits(ctx context.Context, b *box) (c commits, _ error) {
	r := b.row()
	written, err := s.scanGitWrites(ctx, r)
	switch {
	case err != nil || !written.some && !written.index:
		return c, err
	case r.GitDir == "":
		_, err := s.ask(ctx, b, nil, "set -e; "+keepDir+"rm -rf $keep; mkdir $keep; cp -pR .git $keep/whole")
		return commits{whole: true}, err
	case written.other != "":
		return c, api.Errorf(api.CodeWrongState, "cannot sync sandbox %s: its repository has work in %.200q, which a sync would lose", r.Name, written.other).
			Hintf("Remove a worktree with `git worktree remove`, inside. For a submodule, apply the draft and make a new sandbox.")
	}
	unfinished, err := s.ask(ctx, b, nil, gitPrelude+printUnfinished)
	if err == nil && unfinished != "" && !written.some {
		// It was the project that had not finished.
		return c, nil
	} else if err == nil && unfinished != "" {
		err = api.Errorf(api.CodeWrongState, "cannot sync sandbox %s: git is in the middle of a %.20q there", r.Name, strings.TrimSpace(unfinished)).
			Hintf("Finish or abort it. See `draftbox exec %s -- git status`.", r.Name)
	}
	if err == nil {
		c.draft, err = s.draftRefs(ctx, b)
	}
	if err == nil {
		c.base, err = s.baseRefs(ctx, b)
	}
	if err != nil {
		return c, err
	}
	tips := c.draft.tips()
	if written.index {
		if c.staged, err = s.saveStaged(ctx, b, c.draft.head); err != nil {
			return c, err
		} else if c.staged != "" {
			tips = append(tips, c.staged)
		}
	}
	lfs := ""
	if written.lfs {
		lfs = "lfs"
	}
	own, err := s.ask(ctx, b, revisions(tips, c.base.tips()), gitPrelude+packObjects, c.draft.head, lfs)
	c.saved, c.own = true, own != ""
	return c, err
}

// revisions is the input of `git rev-list --stdin`.
func revisions(wanted, known []string) (input []byte) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
		input = append(input, id+"\n"...)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(known))) {
		input = append(input, "^"+id+"\n"...)
	}
	return input
}
