package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// gitPrelude keeps git in a sandbox from doing more than a script asks of it.
const gitPrelude = `set -eu
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_NO_REPLACE_OBJECTS=1 GIT_TERMINAL_PROMPT=0
git() {
	command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false -c log.showSignature=false \
		-c gc.auto=0 -c maintenance.auto=false -c rerere.enabled=false -c submodule.recurse=false "$@"
}
# commit makes one that nobody will see.
commit() { GIT_AUTHOR_NAME=x GIT_AUTHOR_EMAIL=x GIT_COMMITTER_NAME=x GIT_COMMITTER_EMAIL=x git commit-tree -m x "$@"; }
`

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

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// refs is the state of a repository, as a sandbox tells it.
type refs struct {
	// head is "" on an unborn branch, and branch is "" where HEAD is detached.
	head, branch string
	byName       map[string]string
	// stashes are the newest first.
	stashes []stash
}

type stash struct{ id, message string }

func (r refs) tips() (ids []string) {
	if r.head != "" {
		ids = append(ids, r.head)
	}
	for _, id := range r.byName {
		ids = append(ids, id)
	}
	for _, s := range r.stashes {
		ids = append(ids, s.id)
	}
	return ids
}

func errGitAnswer(line string) error {
	return api.Errorf(codeScriptFailed, "git in the sandbox printed %.100q, which makes no sense", line).Hintf("Check its repository with `git fsck`, inside.")
}

func parseRefs(text string) (refs, error) {
	r := refs{byName: map[string]string{}}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		id, name, _ := strings.Cut(rest, " ")
		if !objectID.MatchString(id) && (kind != "head" || id != "") {
			return r, errGitAnswer(line)
		}
		switch {
		case kind == "head":
			r.head, r.branch = id, name
		case kind == "stash":
			r.stashes = append(r.stashes, stash{id, name})
		case kind == "ref" && name != "refs/stash":
			r.byName[name] = id
		}
	}
	return r, nil
}

func (s *Service) draftRefs(ctx context.Context, b *box) (refs, error) {
	text, err := s.ask(ctx, b, nil, gitPrelude+printRefs)
	if err != nil {
		return refs{}, err
	}
	return parseRefs(text)
}

// slashRel is the way from dir down to path.
func slashRel(dir, path api.Text) string {
	way, _ := filepath.Rel(string(dir), string(path))
	return filepath.ToSlash(way)
}

// gitInWrites is where a scan of the writes lists the repository.
func (r record) gitInWrites() string {
	if r.GitDir == "" || r.externalRepo() != "" {
		return ".git"
	}
	return slashRel(api.Text(r.Project), r.CommonDir)
}

// baseRepo returns the stack that holds a frozen base's repository, and where in it that lies.
func (s *Service) baseRepo(r record) (draft.Stack, string, error) {
	base, root := frozenBase{Draft: r.Frozen.Draft}, r.gitInWrites()
	if r.externalRepo() != "" {
		base.Draft, root = r.Frozen.Git, ""
	}
	stack, err := s.stackOf(r, base)
	return stack, root, err
}

// baseRefs reads the refs of a frozen base, which the sandbox's writes cover.
func (s *Service) baseRefs(ctx context.Context, b *box) (refs, error) {
	r := b.row()
	stack, root, err := s.baseRepo(r)
	if err != nil {
		return refs{}, err
	}
	own := slashRel(r.CommonDir, r.GitDir)
	names := []string{"HEAD", "packed-refs", "refs", "reftable", "logs/refs/stash"}
	if own != "." {
		names = append(names, own+"/HEAD", own+"/reftable")
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range names {
		if err := archiveRefs(ctx, stack, stack.Lookup(tree.Join(root, name)), name, w, &archive); err != nil {
			return refs{}, err
		}
	}
	if err := w.Close(); err != nil {
		return refs{}, err
	}
	text, err := s.ask(ctx, b, archive.Bytes(), gitPrelude+enterBaseRefs+printRefs, own)
	if err != nil {
		return refs{}, err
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
	if int64(archive.Len())+e.Size > 2*maxAnswer {
		return api.Errorf(api.CodeTooLarge, "the repository's refs take over %d MiB", 2*maxAnswer>>20).Hintf("Run `git pack-refs --all` in the project, and make a new sandbox.")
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
