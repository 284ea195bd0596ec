package draft

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft/gitrepo"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Change is one path at which the project must change to equal the draft.
type Change struct {
	Path string
	// Before is the project's, and After the draft's. Either may have no Kind.
	Before, After tree.Entry
	// Conflict says what the host has done to the path since the base.
	Conflict string
}

// revision names this state of both sides without reading either.
func (c Change) revision() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", c.Path)
	for _, e := range []tree.Entry{c.Before, c.After} {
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
	same         []Change
	held         []api.Held
	ignored      []ignoredWrite
	commits      bool
	ignoredSizes map[int64]bool
	written      map[string]*write
	writes       Writes
	repo         gitrepo.Repo
	root         *os.Root
}

// Close releases the project.
func (d *Diff) Close() { _ = d.root.Close() }

func (d *Diff) find(path string) (Change, bool) {
	i, ok := slices.BinarySearchFunc(d.Changes, path, func(c Change, path string) int { return strings.Compare(c.Path, path) })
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
	named, above := map[string]bool{}, map[string]bool{}
	for _, path := range paths {
		named[path] = true
	}
	selected := func(path string) bool {
		for parent := range tree.Parents(path) {
			if named[parent] {
				return true
			}
		}
		return named[path]
	}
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
	_, err := d.root.Lstat(path)
	return err == nil
}

const kindFolder = "folder"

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
		add := func(status string, e tree.Entry) {
			kind := map[tree.Kind]string{tree.File: "file", tree.Link: "link", tree.Dir: kindFolder}[e.Kind]
			if e.Kind != tree.Dir || status == api.Modified || !implied[c.Path] || c.Conflict != "" {
				list = append(list, api.Change{Path: api.Text(c.Path), Status: status, Kind: kind, Size: e.Size, Conflict: c.Conflict, Revision: c.revision()})
			}
		}
		if c.Before.Kind != 0 && c.After.Kind != 0 && (c.Before.Kind == tree.Dir) == (c.After.Kind == tree.Dir) {
			add(api.Modified, c.After)
			continue
		}
		if c.Before.Kind != 0 {
			add(api.Deleted, c.Before)
		}
		if c.After.Kind != 0 {
			add(api.Added, c.After)
		}
	}
	return list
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
