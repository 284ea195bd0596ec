package draftgit

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

const printRefs = `
git rev-parse --git-dir >/dev/null
echo "head $(git rev-parse -q --verify 'HEAD^{commit}' || :) $(git symbolic-ref -q HEAD || :)"
git for-each-ref --format='ref%(symref) %(objectname) %(refname)'
if git rev-parse -q --verify refs/stash >/dev/null; then git log -g --format='stash %H %gs' refs/stash --; fi
`

// enterBaseRefs points git at a copy of the base's refs, in whatever format they are.
const enterBaseRefs = `
common=$(cd "$(git rev-parse --git-common-dir)" && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar -xmf - -C "$copy"
mkdir -p "$copy/refs" "$copy/$1/refs"
[ "$1" = . ] || echo "$copy" >"$copy/$1/commondir"
for name in objects config shallow; do [ ! -e "$common/$name" ] || ln -s "$common/$name" "$copy/$name"; done
export GIT_DIR="$copy/$1" GIT_WORK_TREE="$PWD"
`

// Refs is the state of a repository, as a sandbox tells it.
type Refs struct {
	// Head is "" on an unborn branch, and branch is "" where HEAD is detached.
	Head, branch string
	byName       map[string]string
	// stashes are the newest first.
	stashes []stash
}

type stash struct{ id, message string }

// Tips lists the commits of HEAD, the refs and the stashes.
func (r Refs) Tips() (ids []string) {
	if r.Head != "" {
		ids = append(ids, r.Head)
	}
	return append(slices.AppendSeq(ids, maps.Values(r.byName)), r.Stashes()...)
}

// Stashes lists their commits.
func (r Refs) Stashes() (ids []string) {
	for _, s := range r.stashes {
		ids = append(ids, s.id)
	}
	return ids
}

func parseRefs(text string) (Refs, error) {
	r := Refs{byName: map[string]string{}}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		id, name, _ := strings.Cut(rest, " ")
		if !objectID.MatchString(id) && (kind != "head" || id != "") {
			return r, errAnswer(line)
		}
		switch {
		case kind == "head":
			r.Head, r.branch = id, name
		case kind == "stash":
			r.stashes = append(r.stashes, stash{id, name})
		case kind == "ref" && name != "refs/stash":
			r.byName[name] = id
		}
	}
	return r, nil
}

// Refs reads the draft's.
func (g Repo) Refs(ctx context.Context) (Refs, error) {
	text, err := g.Ask(ctx, nil, prelude+printRefs)
	if err != nil {
		return Refs{}, err
	}
	return parseRefs(text)
}

// BaseRefs reads the refs of a frozen base, which the sandbox's writes cover.
func (g Repo) BaseRefs(ctx context.Context) (Refs, error) {
	stack, root, err := g.Base()
	if err != nil {
		return Refs{}, err
	}
	own := g.Own
	names := []string{"HEAD", "packed-refs", "refs", "reftable", "logs/refs/stash"}
	if own != "." {
		names = append(names, own+"/HEAD", own+"/reftable")
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range names {
		if err := archiveRefs(ctx, stack, stack.Lookup(tree.Join(root, name)), name, w, &archive); err != nil {
			return Refs{}, err
		}
	}
	if err := w.Close(); err != nil {
		return Refs{}, err
	}
	text, err := g.Ask(ctx, archive.Bytes(), prelude+enterBaseRefs+printRefs, own)
	if err != nil {
		return Refs{}, err
	}
	return parseRefs(text)
}

func archiveRefs(ctx context.Context, stack draft.Stack, e tree.Entry, name string, w *tar.Writer, archive *bytes.Buffer) error {
	if e.Kind == tree.Dir {
		for _, child := range stack.Children(e.Path) {
			_, last := tree.Split(child.Path)
			if err := archiveRefs(ctx, stack, child, name+"/"+last, w, archive); err != nil {
				return err
			}
		}
	}
	if e.Kind != tree.File {
		return nil
	}
	if int64(archive.Len())+e.Size > maxInput {
		return api.Errorf(api.CodeTooLarge, "the repository's refs take over %d MiB", maxInput>>20).Hintf("Run `git pack-refs --all` in the project, and make a new sandbox.")
	}
	file, err := stack.Open(ctx, e)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = w.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: e.Size}); err == nil {
		_, err = io.CopyN(w, file, e.Size)
	}
	return err
}
