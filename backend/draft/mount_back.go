package draft

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Why a write to a mount stays in the sandbox, besides the reasons that apply has.
const (
	LeftBusy   = "it is still being written"
	leftCutOff = "the machine went down or a transfer to it was cut short, so it may be damaged"
)

// WriteBack is the writes to a mount, on their way to the host. Unlike an apply
// it merges nothing, and takes what it can.
type WriteBack struct {
	// Steps are sorted by path. [WriteBack.Fetch] sets them.
	Steps []Step
	// Left lists the writes of which only the sandbox has a copy.
	Left []api.Held
	// Undeleted lists the files that the sandbox deleted, and that stay since the host changed them.
	Undeleted []string

	diff *Diff
	base *MountBase
	// bases holds what becomes the base of each path.
	bases map[string]Version
	// doubtsMoved says that the base must be stored though no path has a new one.
	doubtsMoved bool
	spool       *os.File
	fetched     map[string]fetched
}

// WriteBack finds what a sandbox has written since base. The caller closes the result.
func (m Mount) WriteBack(ctx context.Context, writes Writes, stack Stack, base *MountBase) (*WriteBack, error) {
	d, err := m.live().Compare(ctx, Draft{Writes: writes, Stack: stack, Base: &Base{Overrides: base.Overrides}, Far: true})
	if err != nil {
		return nil, err
	}
	w := &WriteBack{diff: d, base: base, bases: map[string]Version{}, doubtsMoved: base.CutOff}
	for _, h := range d.held {
		if w.onlyCopy(string(h.Path)) {
			w.Left = append(w.Left, h)
		}
	}
	reasons, doubted := map[string]string{}, map[string]tree.Entry{}
	for _, c := range d.Changes {
		was, known := base.Doubted[c.Path]
		switch {
		case c.Conflict != "":
			reasons[c.Path] = "it was " + c.Conflict
		case c.Host.Kind == 0 || c.Host.Kind == tree.Dir && c.After.Kind == tree.Dir:
		case base.CutOff || known && (was.Untouched(c.After) || c.After.Kind == 0):
			// To delete a doubted file is to drop that version, and not the host's.
			reasons[c.Path] = leftCutOff
		}
		if base.CutOff || known && was.Untouched(c.After) {
			doubted[c.Path] = c.After
		}
	}
	base.CutOff, base.Doubted = false, doubted
	w.withhold(reasons)
	for path, write := range d.written {
		// Also a folder that stays on the host for what the sandbox never saw.
		if write.Kind == tree.Deleted && !d.isGit(path) && d.origin.entry(path).Kind != 0 {
			w.bases[path] = Version{}
		}
	}
	return w, nil
}

// onlyCopy reports whether a path that is held back has content that the host lacks.
func (w *WriteBack) onlyCopy(path string) bool {
	write := w.diff.written[path]
	return write != nil && !write.implied && write.exists() && write.Kind != tree.Special &&
		(!w.diff.isGit(path) || !sameLooks(write.Entry, w.diff.origin.entry(path)))
}

// withhold takes changes out, with those that depend on them. Where the sandbox
// has nothing to lose, the host's version is the one that counts.
func (w *WriteBack) withhold(reasons map[string]string) {
	d, named := w.diff, map[string]bool{}
	for path := range reasons {
		named[path] = true
	}
	above := parentsOf(slices.Collect(maps.Keys(reasons)))
	d.Changes = slices.DeleteFunc(d.Changes, func(c Change) bool {
		reason, ok := reasons[c.Path]
		if !ok && above[c.Path] && c.After.Kind != tree.Dir {
			reason, ok = heldFolder, true
		}
		switch {
		case !ok:
			return beneathAny(c.Path, named)
		case c.After.Kind == 0:
			if w.bases[c.Path] = (Version{}); c.Host.Kind != tree.Dir && reason != leftCutOff {
				w.Undeleted = append(w.Undeleted, c.Path)
			}
		case d.written[c.Path].isImplied():
			w.bases[c.Path] = Version{Entry: d.origin.stack.Lookup(c.Path)}
		default:
			w.Left = append(w.Left, api.Held{Path: api.Text(c.Path), Reason: reason})
		}
		return true
	})
	slices.SortFunc(w.Left, func(a, b api.Held) int { return strings.Compare(string(a.Path), string(b.Path)) })
}

// plan sets the steps, once the files have been fetched.
func (w *WriteBack) plan(ctx context.Context) {
	d, a := w.diff, &Application{Bases: w.bases}
	for _, c := range d.Changes {
		hash := w.fetched[c.Path].hash
		a.Steps = append(a.Steps, Step{Path: c.Path, Before: Version{Entry: c.Host}, After: Version{c.Result, hash}})
		a.Bases[c.Path] = Version{c.After, hash}
	}
	for _, c := range d.agreed {
		v := Version{Entry: withIdentity(c.After, c.Host)}
		if c.After.Kind == tree.File {
			var err error
			if v.Hash, err = d.hash(ctx, c, hostSide); err != nil {
				// The host has changed it again, which the next look will find.
				w.Left = append(w.Left, api.Held{Path: api.Text(c.Path), Reason: "it was " + hostChanged})
				continue
			}
		}
		a.Bases[c.Path] = v
	}
	d.addFolders(a)
	w.Steps = a.Steps
}

// withIdentity ties the sandbox's version of a file to the host's.
func withIdentity(e, host tree.Entry) tree.Entry {
	if e.Kind == 0 {
		return tree.Entry{}
	}
	e.Inode, e.Changed, e.Modified = host.Inode, host.Changed, host.Modified
	return e
}

// Idle reports whether there is nothing to write and nothing to record.
func (w *WriteBack) Idle() bool { return len(w.Steps)+len(w.bases) == 0 && !w.doubtsMoved }

// Done brings the base up to date. Written describes a path as the steps left it.
func (w *WriteBack) Done(written func(path string) tree.Entry) {
	for _, s := range w.Steps {
		if v, ok := w.bases[s.Path]; ok {
			w.bases[s.Path] = Version{withIdentity(v.Entry, written(s.Path)), v.Hash}
		}
	}
	for path, v := range w.bases {
		w.base.set(w.diff.origin.stack, path, v)
	}
}

// Close releases the folder and what was fetched.
func (w *WriteBack) Close() {
	if w.diff.Close(); w.spool != nil {
		_ = w.spool.Close()
		_ = os.Remove(w.spool.Name())
	}
}
