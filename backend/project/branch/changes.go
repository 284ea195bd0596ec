package branch

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

const maxRead = 1 << 20

// Change is what one commit does to one path.
type Change struct {
	Commit, Path  string
	Before, After tree.Entry
	// Read returns a side's content, if that is small.
	Read func(after bool) ([]byte, error)
	// Link returns the target of a link in the commit.
	Link func(path string) (target string, ok bool)
}

// changes visits what the commits change. Of a merge, that is what no parent has.
func (r Repo) changes(ctx context.Context, commits []string, visit func(Change) error) error {
	commits = slices.Clone(commits)
	slices.Reverse(commits)
	out, err := r.run(ctx, revisions(commits, nil), "diff-tree", "--stdin", "--root", "-r", "-c", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
	commit := ""
	for out != "" && err == nil {
		var field, path string
		if field, out, _ = strings.Cut(out, "\x00"); !strings.HasPrefix(field, ":") {
			commit = field
			continue
		}
		path, out, _ = strings.Cut(out, "\x00")
		// A mode for each parent and for the commit, as many ids, and a status.
		words := strings.Fields(strings.TrimLeft(field, ":"))
		sides := len(words) / 2
		if sides < 2 {
			return fmt.Errorf("git diff-tree printed %.100q", field)
		}
		blobs := map[bool]string{false: words[sides], true: words[2*sides-1]}
		c := Change{Commit: commit, Path: path, Before: entry(path, words[0]), After: entry(path, words[sides-1])}
		c.Read = func(after bool) ([]byte, error) { return r.blob(ctx, blobs[after]) }
		c.Link = func(path string) (string, bool) { return r.link(ctx, c.Commit, path) }
		if c.After.Kind == tree.Link {
			c.After.Target, _ = c.Link(path)
		}
		err = visit(c)
	}
	return err
}

func entry(path, mode string) tree.Entry {
	switch mode {
	case "000000":
		return tree.Entry{}
	case "120000":
		return tree.Entry{Path: path, Kind: tree.Link}
	case "160000":
		return tree.Entry{Path: path, Kind: tree.Dir}
	case "100755":
		return tree.Entry{Path: path, Kind: tree.File, Perm: 0o755}
	}
	return tree.Entry{Path: path, Kind: tree.File, Perm: 0o644}
}

func (r Repo) blob(ctx context.Context, id string) ([]byte, error) {
	var content bytes.Buffer
	err := r.pipe(ctx, nil, &content, maxRead, "cat-file", "blob", id)
	return content.Bytes(), err
}

func (r Repo) link(ctx context.Context, commit, path string) (string, bool) {
	out, err := r.run(ctx, "", "ls-tree", "--full-tree", commit, "--", path)
	if words := strings.Fields(out); err == nil && len(words) > 2 && words[0] == "120000" {
		target, err := r.blob(ctx, words[2])
		return string(target), err == nil
	}
	return "", false
}
