package draftgit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
)

const restoreWhole = "set -e; " + keepDir + `if [ -e .git ]; then echo taken; else cp -pR $keep/whole .git; fi; rm -rf $keep`

// unpackObjects takes the draft's tips, and prints a word if their history is not whole.
const unpackObjects = keepDir + `
git index-pack --stdin <$keep/pack >/dev/null
if [ -d $keep/lfs ]; then
	lfs=$(git rev-parse --git-common-dir)/lfs/objects
	(cd $keep/lfs; find . -type f) | while read -r name; do
		[ -e "$lfs/$name" ] || { mkdir -p "$lfs/${name%/*}"; cp "$keep/lfs/$name" "$lfs/$name"; }
	done
fi
rm -rf $keep
git rev-list --objects --quiet --stdin --not --all || echo broken
`

// enterScratch goes to a worktree of $new that checks nothing out.
const enterScratch = `
draft=$PWD scratch=$(mktemp -d)
git worktree add -q --no-checkout --detach "$scratch" $new
trap 'cd "$draft"; git worktree remove --force "$scratch"' EXIT
cd "$scratch"
sparse=$(git rev-parse --git-dir)/info
mkdir -p "$sparse"; echo .gitattributes >"$sparse/sparse-checkout"
here() { git -c core.sparseCheckout=true -c core.sparseCheckoutCone=false -c index.sparse=false "$@"; }
unmerged() { git -c core.quotePath=false diff --name-only --diff-filter=U | grep .; }
`

// rebaseHead replays old..tip on new. It prints "done ID COUNT", or "conflict COMMIT" and the files.
const rebaseHead = `
old=$1 new=$2 tip=$3
if git merge-base --is-ancestor $new $tip && { [ -z "$old" ] || git merge-base --is-ancestor $old $new; }; then echo done $tip 0; exit; fi
todo=$(git rev-list --reverse --topo-order --no-merges --cherry-pick --right-only $new...$tip ${old:+^$old} --)` + enterScratch + `
restart() { here reset -q --hard $new; count=0; }
committer() { export GIT_COMMITTER_NAME="$(git log -1 --format=%cn $1 --)" GIT_COMMITTER_EMAIL="$(git log -1 --format=%ce $1 --)"; }
tree() { git rev-parse -q --verify "$1^{tree}" || :; }
replay() {
	restart
	for commit; do
		committer $commit
		if ! here cherry-pick -n $commit >&2; then
			files=$(unmerged)
			report="conflict $(git log -1 --format='%h %s' $commit --)
$files"
			return
		fi
		if [ "$(here write-tree)" != "$(tree HEAD)" ] || [ "$(tree $commit)" = "$(tree $commit^)" ]; then
			here commit -q --no-verify --allow-empty --allow-empty-message --cleanup=verbatim -C $commit >&2
			count=$((count + 1))
		fi
	done
	report="done $(git rev-parse HEAD) $count"
}
replay $todo
# Commits that were applied and then committed as one conflict singly, though the project has them all.
if [ "${report%% *}" = conflict ]; then
	rest=
	for last in $(echo "$todo" | sed -n '1!G;h;$p'); do
		restart
		# Commits that cancel out would pass for that too.
		[ "$(tree $last)" != "$(tree "$old")" ] || { rest="$last $rest"; continue; }
		all=$(commit ${old:+-p $old} "$last^{tree}")
		if here cherry-pick -n $all >&2 && [ "$(here write-tree)" = "$(tree $new)" ]; then replay $rest; break; fi
		rest="$last $rest"
	done
fi
printf '%s\n' "$report"
`

// putRefs takes the lines that [Commits.steps] writes, and then sets HEAD.
const putRefs = `
branch=$1 head=$2 tip=$3
while read -r step id name project; do
	case $step in
	stash) git stash store -q -m "$name $project" $id ;;
	set) git update-ref -m sync "$name" $id ;;
	# The project's stays if it, or what was rebased, holds the draft's commits.
	both) git merge-base --is-ancestor $id $project || { [ -n "$tip" ] && git merge-base --is-ancestor $id $tip; } || git update-ref -m sync "$name" $id ;;
	esac
done
if [ -n "$branch" ]; then
	git symbolic-ref HEAD "$branch"
	[ -z "$head" ] || git update-ref -m sync "$branch" $head
elif [ -n "$head" ]; then
	git update-ref -m sync --no-deref HEAD $head
fi
git reset -q
`

// Rebase puts saved commits into a sandbox that runs on its new base,
// and returns how many it rebased. It leaves the working tree alone.
func (g Repo) Rebase(ctx context.Context, c Commits) (rebased int, _ error) {
	name := g.Sandbox
	if c.whole {
		taken, err := g.Ask(ctx, nil, restoreWhole)
		if err == nil && taken != "" {
			err = api.Errorf(api.CodeConflict, "nothing was synced: the project and the draft have each made a repository").
				Hintf("Give up the draft's with `draftbox discard %s .git`.", name)
		}
		return 0, err
	} else if !c.saved {
		return 0, nil
	}
	project, err := g.Refs(ctx)
	if err != nil {
		return 0, err
	}
	branch, head := c.draft.branch, c.draft.Head
	untouched := head == c.base.Head && branch == c.base.branch
	steps, needed := c.steps(project, untouched)
	if broken, err := g.Ask(ctx, revisions(needed, nil), prelude+unpackObjects); err != nil {
		return 0, err
	} else if broken != "" {
		return 0, api.Errorf(api.CodeConflict, "nothing was synced: the project no longer has the history that the draft's commits rest on").
			Hintf("Bring them over with `draftbox apply %s --branch BRANCH` first.", name)
	}
	switch {
	case untouched && steps == nil && c.staged == "":
		return 0, nil
	case untouched:
		branch, head = project.branch, project.Head
	case project.Head == c.base.Head || project.Head == "":
	case head == c.base.Head:
		head = project.Head
	case c.own:
		if head, rebased, err = g.rebaseHead(ctx, c.base.Head, project.Head, head); err != nil {
			return 0, err
		}
	}
	if branch == c.base.branch && project.Head != c.base.Head && project.Head != "" && (c.own || c.draft.Head == c.base.Head) {
		// It now rests on the project's branch, and the one that it was on must not be moved there.
		branch = project.branch
	}
	if _, err = g.Ask(ctx, steps, prelude+putRefs, branch, head, c.draft.Head); err != nil || c.staged == "" {
		return rebased, err
	}
	return rebased, g.restage(ctx, c.staged)
}

// steps lists the refs and stashes to bring back, and the commits that they and HEAD need.
func (c Commits) steps(project Refs, untouched bool) (steps []byte, needed []string) {
	if !untouched && c.draft.Head != "" {
		needed = append(needed, c.draft.Head)
	}
	if c.staged != "" {
		needed = append(needed, c.staged)
	}
	for _, name := range slices.Sorted(maps.Keys(c.draft.byName)) {
		id, was, now := c.draft.byName[name], c.base.byName[name], project.byName[name]
		switch {
		case id == was || id == now || name == c.draft.branch:
			continue
		case now == was || now == "":
			steps = fmt.Appendf(steps, "set %s %s\n", id, name)
		case !strings.HasPrefix(name, "refs/remotes/"):
			steps = fmt.Appendf(steps, "both %s %s %s\n", id, name, now)
		}
		needed = append(needed, id)
	}
	for _, stash := range slices.Backward(c.draft.stashes) {
		if !slices.Contains(c.base.stashes, stash) {
			steps, needed = fmt.Appendf(steps, "stash %s %s\n", stash.id, stash.message), append(needed, stash.id)
		}
	}
	return steps, needed
}

func (g Repo) rebaseHead(ctx context.Context, old, onto, tip string) (head string, rebased int, _ error) {
	report, err := g.Ask(ctx, nil, prelude+rebaseHead, old, onto, tip)
	if err != nil {
		return "", 0, err
	}
	lines := strings.Split(strings.TrimSpace(report), "\n")
	if commit, conflict := strings.CutPrefix(lines[0], "conflict "); conflict {
		return "", 0, api.Errorf(api.CodeConflict, "nothing was synced: the draft's commit %.100q conflicts with the project's commits in %s", commit, phrase.SomeOf(lines[1:])).
			Hintf("Bring the commits over with `draftbox apply %s --branch BRANCH` and rebase them there, or undo them inside with `git reset`.", g.Sandbox)
	}
	if words := strings.Fields(lines[0]); len(words) == 3 && objectID.MatchString(words[1]) {
		if rebased, err = strconv.Atoi(words[2]); err == nil {
			return words[1], max(rebased, 0), nil
		}
	}
	return "", 0, errAnswer(report)
}
