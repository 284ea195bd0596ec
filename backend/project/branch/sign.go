package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

type commit struct {
	id, tree, author, encoding, message string
	parents                             []string
	signed                              bool
}

// key is all that signing leaves as it was.
func (c commit) key() string {
	return strings.Join(append([]string{c.tree, c.author, c.encoding, c.message}, c.parents...), "\x00")
}

func (r Repo) read(ctx context.Context, ids []string) (commits []commit, _ error) {
	out, err := r.run(ctx, revisions(ids, nil), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		line, rest, _ := strings.Cut(out, "\n")
		size, err := strconv.Atoi(line)
		if err != nil || size < 0 || size > len(rest) {
			return nil, fmt.Errorf("git cat-file printed %.100q", line)
		}
		out = strings.TrimPrefix(rest[size:], "\n")
		c := commit{id: id}
		var headers string
		headers, c.message, _ = strings.Cut(rest[:size], "\n\n")
		for header := range strings.SplitSeq(headers, "\n") {
			switch name, value, _ := strings.Cut(header, " "); {
			case name == "tree" && c.tree == "":
				c.tree = value
			// Git reads parents only before the author.
			case name == "parent" && c.author == "":
				c.parents = append(c.parents, value)
			case name == "author" && c.author == "":
				c.author = value
			case name == "encoding":
				c.encoding = value
			case name == "gpgsig" || name == "gpgsig-sha256":
				c.signed = true
			}
		}
		commits = append(commits, c)
	}
	return commits, nil
}

// signedBefore finds the copies that earlier calls signed, by their key. A
// signature that the draft brought with it counts for nothing.
func (r Repo) signedBefore(ctx context.Context, p Plan, current string, own []commit) (map[string]string, error) {
	var tips, beneath []string
	isOwn := map[string]bool{}
	for _, c := range own {
		isOwn[c.id] = true
		beneath = append(beneath, slices.DeleteFunc(slices.Clone(c.parents), func(id string) bool { return isOwn[id] })...)
	}
	for _, mark := range p.Marks {
		tips = append(tips, mark.Commit)
	}
	if current != "" {
		tips = append(tips, current)
	}
	tips, err := r.Present(ctx, tips)
	if err != nil || len(tips) == 0 {
		return nil, err
	}
	ids, err := r.commits(ctx, tips, beneath)
	if err != nil {
		return nil, err
	}
	earlier, err := r.read(ctx, ids)
	signed := map[string]string{}
	for _, c := range earlier {
		if c.signed && !isOwn[c.id] {
			signed[c.key()] = c.id
		}
	}
	return signed, err
}

// sign returns the tip with its commits signed as asked, or as they were before.
func (r Repo) sign(ctx context.Context, p Plan, current string, ids []string) (string, error) {
	own, err := r.read(ctx, ids)
	if err != nil || len(own) == 0 {
		return p.Tip, err
	}
	signed, err := r.signedBefore(ctx, p, current, own)
	if err == nil && p.Sign {
		err = r.checkSigner(ctx)
	}
	became := map[string]string{}
	for _, c := range own {
		if err != nil {
			return "", err
		}
		moved := false
		for i, parent := range c.parents {
			if id := became[parent]; id != "" && id != parent {
				c.parents[i], moved = id, true
			}
		}
		switch earlier := signed[c.key()]; {
		case earlier != "":
			became[c.id] = earlier
		case p.Sign || moved:
			became[c.id], err = r.remake(ctx, c, p.Sign)
		default:
			became[c.id] = c.id
		}
	}
	return became[own[len(own)-1].id], err
}

// checkSigner keeps the repository's config from naming a program to run.
func (r Repo) checkSigner(ctx context.Context) error {
	out, _, err := r.query(ctx, "config", "--show-scope", "--name-only", "--get-regexp", `^gpg\.(.*\.)?(program|defaultkeycommand)$`)
	for line := range strings.Lines(out) {
		if scope, key, _ := strings.Cut(strings.TrimSpace(line), "\t"); scope != "global" && scope != "system" {
			return api.Errorf(api.CodeInvalidProject, "the repository's own config sets %q, and Draftbox runs no program that a project names", key).
				Hintf("Move that setting to your own config, with `git config --global`.")
		}
	}
	return err
}

// remake writes a commit again, with the user as its committer.
func (r Repo) remake(ctx context.Context, c commit, sign bool) (string, error) {
	name, rest, _ := strings.Cut(c.author, " <")
	email, date, _ := strings.Cut(rest, "> ")
	r = r.with("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=i18n.commitEncoding", "GIT_CONFIG_VALUE_0="+cmp.Or(c.encoding, "UTF-8"))
	args := []string{"commit-tree", "--no-gpg-sign"}
	if !sign {
		// So that a repeat gives the same id.
		r = r.with("GIT_COMMITTER_DATE=@" + date)
	} else {
		args[1] = "-S"
	}
	for _, parent := range c.parents {
		args = append(args, "-p", parent)
	}
	id, err := r.run(ctx, c.message, append(args, "--", c.tree)...)
	if failure, ok := errors.AsType[*api.Error](err); ok && sign {
		err = failure.Hintf("No branch was changed. Check that `git commit -S` works with no terminal: the key must be in an agent, or ask in a window.")
	}
	return id, err
}
