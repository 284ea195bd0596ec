package draft

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Why a write is held back from the project.
const (
	heldHidden  = "it is hidden from the sandbox"
	heldGit     = "nothing under .git is applied"
	heldSpecial = "it is a socket, FIFO or device"
	heldIgnored = "it would replace something that git ignores"
	heldNew     = "it was made on the host after the sandbox"
	heldFolder  = "it would replace a folder that holds files which must stay"
)

// before is what a draft's writes are compared with.
type before interface {
	// entry has no Kind where nothing is.
	entry(path string) tree.Entry
	names(dir string) []string
}

// comparison walks a draft's writes beside its base. Where that is live, it is the host's project.
type comparison struct {
	*Diff
	before before
	base   *Base
	// doubtful holds files of which only the content can tell whether they changed.
	doubtful []int
}

// Draft is all that a comparison reads besides the project.
type Draft struct {
	Writes Writes
	Base   *Base
	// Stack is nil for a live base.
	Stack Stack
	Blobs Blobs
	// Far says that each call to the machine costs a wait, so that files are read many at a time.
	Far bool
}

// Compare finds how a draft differs from its base, and what the project makes
// of that. The caller closes the result.
func (l Live) Compare(ctx context.Context, draft Draft) (*Diff, error) {
	c := &comparison{Diff: &Diff{writes: draft.Writes, repo: l.Repo, rules: l.rules(), blobs: draft.Blobs, mounted: l.mount != nil}, base: draft.Base}
	s, err := scan(ctx, draft.Writes, c.rules)
	if err != nil {
		return nil, err
	}
	c.written, c.ignoredSizes = s.byPath, s.ignoredSizes
	c.commits, c.wroteGit, c.submoduleCommits = s.objects && s.refs, s.git, s.submoduleObjects
	if c.host, err = openHost(l.System, l.Project); err != nil {
		return nil, err
	}
	if c.before = c.host; draft.Stack != nil {
		c.origin = newOrigin(draft.Stack, draft.Base)
		// Nothing can have been done to a frozen base.
		c.before, c.base = c.origin, &Base{Since: math.MaxInt64}
		s.addImplied(c.origin)
		c.writes = withImplied{draft.Writes, draft.Stack, s.byPath}
	}
	c.compareChildren(s.root, true, false)
	c.pageBase(draft)
	if err = errors.Join(c.host.err, c.ignore.Err()); err == nil {
		err = c.dropUnchanged(ctx)
	}
	slices.SortFunc(c.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if c.pageWrites(draft); err == nil && c.origin != nil {
		err = c.meetProject(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c.Diff, nil
}

func (c *comparison) hold(path, reason string) {
	c.held = append(c.held, api.Held{Path: api.Text(path), Reason: reason})
}

func (c *comparison) change(path string, before, after tree.Entry) {
	change := Change{Path: path, Before: before, After: after, Result: after}
	if c.origin == nil {
		change.Host, change.hostIsBefore = before, true
	}
	if halfDone := before.Kind == 0 || before.Kind == tree.Dir && after.Kind == tree.Dir; !halfDone || !c.base.Pending[path] {
		change.Conflict = c.base.hostDid(path, before)
	}
	c.Changes = append(c.Changes, change)
}

// compareChildren takes the writes in a folder. With opaque, what only the host
// has in it is deleted.
func (c *comparison) compareChildren(dir *write, onHost, opaque bool) {
	for _, w := range dir.children {
		var host tree.Entry
		if onHost {
			host = c.before.entry(w.Path)
		}
		c.compare(w, host, opaque)
	}
	if onHost && opaque {
		c.deleteChildren(dir.Path)
	}
}

func (c *comparison) compare(w *write, host tree.Entry, opaque bool) {
	switch {
	case w.Kind == tree.Deleted:
		if host.Kind != 0 {
			c.delete(host)
		} else {
			c.same = append(c.same, Change{Path: w.Path})
		}
	case c.isGit(w.Path):
		// Writes to the project's own repository are everyday work, and count as commits or not at all.
		if host.Kind != tree.Dir || w.Kind != tree.Dir {
			c.hold(w.Path, heldGit)
		}
	case c.hides(w.Path, w.Kind == tree.Dir) || host.Kind != 0 && c.hides(w.Path, host.Kind == tree.Dir):
		c.hold(w.Path, heldHidden)
	case w.ignored > 0:
		c.ignored = append(c.ignored, ignoredWrite{w.Path, w.ignoredFiles()})
	case host.Kind != 0 && host.Kind != w.Kind && c.ignore.Ignored(w.Path, host.Kind == tree.Dir):
		c.hold(w.Path, heldIgnored)
	case w.Kind == tree.Special || host.Kind == tree.Special:
		c.hold(w.Path, heldSpecial)
	case w.Kind == tree.Dir:
		c.compareFolder(w, host, opaque || w.Opaque)
	case host.Kind == tree.Dir && !c.deleteChildren(w.Path):
		c.hold(w.Path, heldFolder)
	default:
		c.compareFile(w.Entry, host)
	}
}

func (c *comparison) compareFolder(w *write, host tree.Entry, opaque bool) {
	changes := len(c.Changes)
	c.compareChildren(w, host.Kind == tree.Dir, opaque)
	was := c.base.lookup(w.Path)
	known := was.sure && was.Kind == tree.Dir
	switch {
	case host.Kind == tree.Dir && (host.Perm == w.Perm || known && was.Perm == w.Perm):
	case host.Kind == tree.Dir:
		c.change(w.Path, host, w.Entry)
		if known && was.Perm != host.Perm {
			c.Changes[len(c.Changes)-1].Conflict = hostChanged
		}
	case len(c.Changes) == changes && (known || host.Kind == 0 && slices.ContainsFunc(w.children, (*write).exists)):
		// The host took the folder away, or it holds nothing that is applied.
	default:
		c.change(w.Path, host, w.Entry)
	}
}

func (c *comparison) compareFile(w, host tree.Entry) {
	if c.mayAgree(w, host) || c.base.Rebased[w.Path].from(w) {
		if w.Kind == tree.Link {
			c.same = append(c.same, Change{Path: w.Path, Before: host, After: w})
			return
		}
		c.doubtful = append(c.doubtful, len(c.Changes))
	}
	c.change(w.Path, host, w)
}

// mayAgree is true where only the content can still differ. A conflict that was
// settled with `git apply` has its group's write bit from the user's umask.
func (c *comparison) mayAgree(w, host tree.Entry) bool {
	if w.Perm^host.Perm == 0o020 && c.base.hostDid(w.Path, host) != "" {
		host.Perm = w.Perm
	}
	return sameLooks(w, host)
}

func sameLooks(a, b tree.Entry) bool {
	return a.Kind == b.Kind && a.Perm == b.Perm && a.Size == b.Size && a.Target == b.Target
}

// delete takes a path of the base that the draft lacks, and reports whether it can go.
func (c *comparison) delete(host tree.Entry) bool {
	switch {
	case !c.mayDelete(host):
	case c.base.hostDid(host.Path, host) == hostMade:
		c.hold(host.Path, heldNew)
	case host.Kind != tree.Dir || c.deleteChildren(host.Path):
		c.change(host.Path, host, tree.Entry{})
		return true
	}
	return false
}

// mayDelete is false, and says why, for what apply never deletes.
func (c *comparison) mayDelete(e tree.Entry) bool {
	switch isDir := e.Kind == tree.Dir; {
	case c.isGit(e.Path):
		c.hold(e.Path, heldGit)
	case c.hides(e.Path, isDir):
		c.hold(e.Path, heldHidden)
	case c.ignore.Ignored(e.Path, isDir):
		c.ignored = append(c.ignored, ignoredWrite{e.Path, 1})
	case e.Kind == tree.Special:
		c.hold(e.Path, heldSpecial)
	default:
		return true
	}
	return false
}

// deleteChildren takes what only the base has in a folder, and reports whether all of it can go.
func (c *comparison) deleteChildren(dir string) bool {
	all := true
	for _, name := range c.before.names(dir) {
		if path := tree.Join(dir, name); c.written[path] == nil {
			if host := c.before.entry(path); host.Kind != 0 {
				all = c.delete(host) && all
			}
		}
	}
	return all
}
