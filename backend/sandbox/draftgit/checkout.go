package draftgit

import "context"

// checkOut prints "unknown" if $1 is no commit. The refresh keeps git from
// rewriting every file, since each has a new inode.
const checkOut = `
commit=$(git rev-parse -q --verify --end-of-options "$1^{commit}") || { echo unknown; exit; }
git update-index -q --unmerged --ignore-missing --refresh >/dev/null || :
rm -rf "$(git rev-parse --git-path rebase-merge)" "$(git rev-parse --git-path rebase-apply)" "$(git rev-parse --git-path sequencer)"
if [ "$1" = HEAD ]; then git reset -q --hard
elif git show-ref -q --verify "refs/heads/$1"; then git checkout -q -f --ignore-other-worktrees "$1" --
else git checkout -q -f --detach "$commit" --; fi
git clean -q -ffd
git stash clear
if [ -f .gitmodules ]; then
	git submodule -q update --recursive --checkout --no-fetch --force >&2
	git submodule -q foreach --recursive git clean -q -ffd >&2
fi
`

// CheckOut makes the draft a clean checkout of ref, if that is a commit.
func (g Repo) CheckOut(ctx context.Context, ref string) (known bool, _ error) {
	answer, err := g.Ask(ctx, nil, prelude+checkOut, ref)
	return answer == "", err
}
