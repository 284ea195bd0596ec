package draftgit

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// commitStaged takes the base's index, since what the user had staged is not the
// sandbox's doing. It prints a commit of the rest on top of $1, if there is any.
const commitStaged = `
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cat >"$scratch/base"
head=$(git rev-parse -q --verify "$1^{tree}" || git mktree </dev/null)
now=$(git write-tree)
was=$(GIT_INDEX_FILE="$scratch/base" git -c core.splitIndex=false write-tree 2>/dev/null) || was=$head
export GIT_INDEX_FILE="$scratch/index"
here() { git -c core.splitIndex=false -c core.sparseCheckout=false "$@"; }
here read-tree $head
git diff-tree -r --no-renames $was $now >"$scratch/changes"
sed 's/^:[0-7]* \([0-7]*\) [0-9a-f]* \([0-9a-f]*\) [A-Z]/\1 \2/' "$scratch/changes" | here update-index --index-info
tree=$(here write-tree)
[ $tree = $head ] || commit ${1:+-p $1} $tree
`

// restage stages again what the commit $1 holds, or prints the files in which that conflicts with HEAD.
const restage = `
new=$(git rev-parse -q --verify HEAD) || { git read-tree $1; exit; }` + enterScratch + `
here reset -q --hard
if ! here cherry-pick -n $1 >&2; then unmerged; exit; fi
tree=$(here write-tree)
cd "$draft"
git reset -q $tree -- .
`

// saveStaged returns a commit of what the sandbox has staged, or "".
func (g Repo) saveStaged(ctx context.Context, head string) (string, error) {
	index, err := g.baseIndex(ctx)
	if err != nil {
		return "", err
	}
	answer, err := g.Ask(ctx, index, prelude+commitStaged, head)
	if answer = strings.TrimSpace(answer); err == nil && answer != "" && !objectID.MatchString(answer) {
		err = errAnswer(answer)
	}
	return answer, err
}

// baseIndex is nil where a frozen base has none, or a vast one.
func (g Repo) baseIndex(ctx context.Context) ([]byte, error) {
	stack, root, err := g.Base()
	if err != nil {
		return nil, err
	}
	e := stack.Lookup(path.Join(root, g.Own, "index"))
	if e.Kind != tree.File || e.Size > maxInput {
		return nil, nil
	}
	file, err := stack.Open(ctx, e)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, e.Size))
}

func (g Repo) restage(ctx context.Context, staged string) error {
	conflicts, err := g.Ask(ctx, nil, prelude+restage, staged)
	if err != nil || conflicts == "" {
		return err
	}
	files := strings.Split(strings.TrimSpace(conflicts), "\n")
	return api.Errorf(api.CodeConflict, "nothing was synced: what the draft has staged conflicts with the project's commits in %s", phrase.SomeOf(files)).
		Hintf("Unstage it with `draftbox exec %s -- git reset`, which keeps the files as they are.", g.Sandbox)
}
