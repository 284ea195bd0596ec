// Package branch brings a draft's commits into the project's repository as a
// branch. It never touches a working tree or an index.
//
// The commits come as a pack and not as a bundle, because git before 2.46
// fetches from a bundle without fsck. They wait in a folder of their own until
// every check has passed.
package branch

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
)

// The limits of what one call brings over.
const (
	MaxPack    = 1 << 30
	MaxCommits = 10_000
)

// Mark is how a sandbox left a branch. Its JSON is part of the database's format.
type Mark struct {
	Commit string `json:"commit"`
	// Found is where someone else had left it, if anyone had.
	Found string `json:"found,omitempty"`
}

// Plan is one update of a branch.
type Plan struct {
	Name        string
	Sign, Force bool
	// Tip is the draft's commit. Pack writes what the project lacks of it.
	Tip  string
	Pack func(io.Writer) error
	// Known are the project's own commits, which are neither checked nor signed.
	Known []string
	// Marks are the sandbox's earlier branches, by name.
	Marks map[string]Mark
	// Check sees each change of each new commit, the newest first.
	Check func(Change) error
}

// Result is what was done to a branch.
type Result struct {
	Mark
	Commits int
	// Replaced is where it pointed, unless it was fast-forwarded.
	Replaced string
}

// Update points a branch at the draft's commits, or changes nothing.
func (r Repo) Update(ctx context.Context, p Plan) (result Result, _ error) {
	scratch, err := os.MkdirTemp("", "draftbox-branch-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(scratch)
	pack, err := os.Create(filepath.Join(scratch, "incoming"))
	if err != nil {
		return result, err
	}
	defer pack.Close()
	waiting := r.with("GIT_OBJECT_DIRECTORY="+scratch, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(r.commonDir, "objects"))+`"`)
	if err = r.owner.give(scratch); err == nil {
		err = waiting.receive(ctx, p, pack)
	}
	if err != nil {
		return result, err
	}
	refs, err := r.Refs(ctx)
	if err != nil {
		return result, err
	}
	current := refs[heads+p.Name]
	if result, err = waiting.prepare(ctx, p, current); err != nil {
		return result, err
	}
	if err = r.admit(ctx, waiting, revisions([]string{result.Commit}, p.Known), pack); err == nil {
		err = r.CheckName(ctx, p.Name, refs)
	}
	if err == nil {
		_, err = r.run(ctx, "", "update-ref", "--no-deref", "--create-reflog", "-m", "draftbox apply --branch", heads+p.Name, result.Commit, current)
	}
	return result, err
}

// receive takes the pack, and checks each object and that none is missing.
func (r Repo) receive(ctx context.Context, p Plan, pack *os.File) error {
	err := p.Pack(&capped{pack, MaxPack, func() error {
		return api.Errorf(api.CodeTooLarge, "the draft's commits take over %d GiB", MaxPack>>30).Hintf("Take the large files out of them, or apply the files.")
	}})
	if err != nil {
		return err
	}
	if err = r.indexPack(ctx, pack, "--strict"); err == nil {
		_, err = r.run(ctx, revisions([]string{p.Tip + "^{commit}"}, p.Known), "rev-list", "--objects", "--quiet", "--stdin")
	}
	return err
}

func (r Repo) indexPack(ctx context.Context, pack *os.File, flags ...string) error {
	var header [12]byte
	if _, err := pack.ReadAt(header[:], 0); err == nil && [4]byte(header[8:]) == [4]byte{} {
		// It holds no objects.
		return nil
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return r.pipe(ctx, pack, io.Discard, maxOutput, append([]string{"index-pack", "--stdin"}, flags...)...)
}

// prepare finds what the branch is to point at, and whether it may.
func (r Repo) prepare(ctx context.Context, p Plan, current string) (result Result, _ error) {
	commits, err := r.commits(ctx, []string{p.Tip}, p.Known)
	if err != nil {
		return result, err
	}
	if result.Commits = len(commits); len(commits) > MaxCommits {
		return result, api.Errorf(api.CodeTooLarge, "the draft has over %d commits that the project lacks", MaxCommits).Hintf("Squash some, inside the sandbox.")
	}
	if err = r.changes(ctx, commits, p.Check); err == nil {
		result.Commit, err = r.sign(ctx, p, current, commits)
	}
	if err != nil {
		return result, err
	}
	if result.Found = current; p.Marks[p.Name].Commit == current {
		result.Found = p.Marks[p.Name].Found
	}
	forward, err := r.isAncestor(ctx, current, result.Commit)
	if err != nil || forward {
		return result, err
	}
	result.Replaced = current
	if losesNothing, err := r.isAncestor(ctx, result.Found, result.Commit); err != nil || losesNothing {
		return result, err
	}
	if result.Found = ""; !p.Force {
		return result, api.Errorf(api.CodeConflict, "the branch %q has commits that the draft lacks", p.Name).Hintf("Name another branch, or replace this one with --force.")
	}
	return result, nil
}

// admit moves in what the branch needs, and nothing else that the pack held.
func (r Repo) admit(ctx context.Context, waiting Repo, revisions string, pack *os.File) error {
	_, err := pack.Seek(0, io.SeekStart)
	if err = errors.Join(err, pack.Truncate(0)); err == nil {
		err = waiting.pipe(ctx, strings.NewReader(revisions), pack, 2*MaxPack, "pack-objects", "-q", "--revs", "--local", "--stdout")
	}
	if err != nil {
		return err
	}
	return r.indexPack(ctx, pack)
}

// commits lists at most one more than [MaxCommits], parents first.
func (r Repo) commits(ctx context.Context, tips, known []string) ([]string, error) {
	out, err := r.run(ctx, revisions(tips, known), "rev-list", "--topo-order", "-n", strconv.Itoa(MaxCommits+1), "--stdin")
	ids := strings.Fields(out)
	slices.Reverse(ids)
	return ids, err
}
