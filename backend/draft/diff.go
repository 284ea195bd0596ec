package draft

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Change is one path at which a draft differs from its base.
type Change struct {
	Path string
	// Before is the base's, After the draft's, and Host the project's, which is
	// the same as Before where the base is live. Any may have no Kind.
	Before, After, Host tree.Entry
	// Result is what an apply gives the project.
	Result tree.Entry
	// Conflict says what the host has done to the path since the base.
	Conflict string
	// Merges says that the host has changed the file too, in other places.
	Merges bool

	// source is where the content of Result comes from.
	source       side
	hostIsBefore bool
	// agreed says that the project is to stay as it is, and the draft's version to become the base.
	agreed bool
	// partial says that After stands for picked: the base with only some hunks.
	partial       bool
	picked, given []byte
}

// revision names this state of both sides without reading either.
func (c Change) revision() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", c.Path)
	for _, e := range []tree.Entry{c.Before, c.After, c.Host} {
		fmt.Fprintln(hash, e.Kind, e.Perm)
		// A folder's times follow what it holds, which are changes of their own.
		if e.Kind != tree.Dir {
			fmt.Fprintln(hash, e.Size, e.Inode, e.Modified, e.Changed)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

type ignoredWrite struct {
	path  string
	files int
}

// Diff is how a draft differed from its project at one moment.
type Diff struct {
	// Changes are sorted by path, so a folder comes before what it holds.
	Changes []Change

	// same holds the writes that are no change: the project has them, or had them applied.
	same []Change
	// agreed holds the changes to a frozen base that the project has already.
	agreed []Change
	// overwritten and kept are where a resolution went against the project's side, and for it.
	overwritten, kept                   []api.Text
	held                                []api.Held
	ignored                             []ignoredWrite
	commits, wroteGit, submoduleCommits bool
	ignoredSizes                        map[int64]bool
	written                             map[string]*write

	rules
	writes Writes
	repo   gitrepo.Repo
	host   *host
	// origin is nil for a live base.
	origin *origin
	blobs  Blobs
	// mounted says that it is of a mount, which has no blobs and merges nothing.
	mounted bool
	// The pages are nil unless the machine is far.
	basePages, writePages *pages
}

// Close releases the project.
func (d *Diff) Close() { _ = d.host.root.Close() }

func (d *Diff) index(path string) (int, bool) {
	return slices.BinarySearchFunc(d.Changes, path, func(c Change, path string) int { return strings.Compare(c.Path, path) })
}

func (d *Diff) find(path string) (Change, bool) {
	i, ok := d.index(path)
	if !ok {
		return Change{}, false
	}
	return d.Changes[i], true
}

// Purpose says which changes above a selected path must go along with it.
type Purpose int

// The purposes of a selection.
const (
	// ToApply takes the folders that a new path needs.
	ToApply Purpose = iota
	// ToDiscard takes a file that stands where a path's folder was.
	ToDiscard
)

// Select narrows d to what lies at and beneath paths. With none it keeps all.
func (d *Diff) Select(paths []string, purpose Purpose) {
	if len(paths) == 0 || slices.Contains(paths, "") {
		return
	}
	selected, above := selector(paths), map[string]bool{}
	for _, c := range d.Changes {
		if selected(c.Path) {
			for parent := range tree.Parents(c.Path) {
				above[parent] = true
			}
		}
	}
	d.Changes = slices.DeleteFunc(d.Changes, func(c Change) bool {
		needed := c.After.Kind == tree.Dir && c.Before.Kind != tree.Dir
		if purpose == ToDiscard {
			needed = c.Before.Kind == tree.Dir && c.After.Kind != tree.Dir
		}
		return !selected(c.Path) && (!needed || !above[c.Path])
	})
	d.same = slices.DeleteFunc(d.same, func(c Change) bool { return !selected(c.Path) })
	d.agreed = slices.DeleteFunc(d.agreed, func(c Change) bool { return !selected(c.Path) })
	covers := func(dir string) bool {
		return selected(dir) || slices.ContainsFunc(paths, func(path string) bool { return tree.Within(path, dir) })
	}
	d.held = slices.DeleteFunc(d.held, func(h api.Held) bool { return !covers(string(h.Path)) })
	d.ignored = slices.DeleteFunc(d.ignored, func(i ignoredWrite) bool { return !covers(i.path) })
}

// Knows reports whether the project or the draft has anything at path.
func (d *Diff) Knows(path string) bool {
	if path == "" || d.written[path] != nil {
		return true
	}
	for parent := range tree.Parents(path) {
		if w := d.written[parent]; w != nil && w.ignored > 0 {
			return true
		}
	}
	_, err := d.host.root.Lstat(path)
	return err == nil || d.origin != nil && d.origin.entry(path).Kind != 0
}

// List returns the changes as people read them: a folder only where no change
// beneath it tells the same.
func (d *Diff) List() []api.Change {
	implied := map[string]bool{}
	for _, c := range d.Changes {
		dir, _ := tree.Split(c.Path)
		implied[dir] = true
	}
	list := []api.Change{}
	for _, c := range d.Changes {
		for _, change := range Listed(c.Path, c.Before, c.After, implied[c.Path] && c.Conflict == "") {
			change.Conflict, change.Revision, change.Merges = c.Conflict, c.revision(), c.Merges
			list = append(list, change)
		}
	}
	return list
}

// Paths lists where the draft has changed a file or a link.
func (d *Diff) Paths() []string {
	return pathsOf(slices.DeleteFunc(slices.Clone(d.Changes), func(c Change) bool { return !c.isFile() }))
}

func (c Change) isFile() bool {
	return c.Before.Kind != 0 && c.Before.Kind != tree.Dir || c.After.Kind != 0 && c.After.Kind != tree.Dir
}

// Unreviewed lists the writes whose content no review needs.
func (d *Diff) Unreviewed() []string {
	paths := []string{".git"}
	for _, i := range d.ignored {
		paths = append(paths, i.path)
	}
	return paths
}

const maxHeldListed = 100

// Held returns the first writes that apply leaves out.
func (d *Diff) Held() []api.Held {
	return append([]api.Held{}, d.held[:min(len(d.held), maxHeldListed)]...)
}

// Summary counts what the diff holds.
func (d *Diff) Summary() api.Summary {
	s := api.Summary{Changes: len(d.List()), Held: len(d.held), Commits: d.commits}
	for _, i := range d.ignored {
		s.Ignored += i.files
	}
	return s
}

// MayHoldDeleted reports whether a file that the changes delete may have moved
// to a path that is not applied, which would leave the draft with the only copy.
func (d *Diff) MayHoldDeleted() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool {
		return c.Before.Size > 0 && c.After.Kind != tree.File && (len(d.held) > 0 || d.ignoredSizes[c.Before.Size])
	})
}
