package draft

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Applied makes what an apply wrote the base of each path.
func (b *Base) Applied(d *Diff, a *Application) {
	if d.origin != nil {
		b.override(a)
		return
	}
	for _, s := range a.Steps {
		r := Rebased{Host: s.After.Entry}
		if c, _ := d.find(s.Path); !c.partial {
			r.Write, r.Hash = c.After, a.Bases[s.Path].Hash
		}
		delete(b.Pending, s.Path)
		b.Rebased[s.Path] = r
	}
}

// Rewritten notes paths of a live base that Draftbox itself has put back as they were.
func (b *Base) Rewritten(entries map[string]tree.Entry) {
	for path, e := range entries {
		b.Rebased[path] = Rebased{Host: e}
	}
}

// Agreed makes the base of each write that the project has already, as it does
// once the user has settled a conflict by hand. It reports whether there is any.
func (b *Base) Agreed(d *Diff) bool {
	for _, c := range d.same {
		if !b.Rebased[c.Path].from(c.After) || c.After.Kind == 0 {
			b.Rebased[c.Path] = Rebased{Host: c.Before}
		}
	}
	return len(d.same) > 0
}

// Discarded makes the host's present version, which the sandbox now sees, the
// base of each path of d.
func (b *Base) Discarded(d *Diff) {
	for _, c := range slices.Concat(d.Changes, d.same) {
		b.Rebased[c.Path] = Rebased{Host: c.Before}
	}
}

// Unlinked follows an apply on a live base, once the old files are gone. Replacing one name of a
// file changes the ctime of its other names, and that is no change by the host. It reports whether there were any.
func (b *Base) Unlinked(d *Diff) (some bool) {
	replaced := map[uint64]tree.Entry{}
	for _, c := range d.Changes {
		if c.Before.Kind == tree.File && c.Before.Inode != 0 {
			replaced[c.Before.Inode] = c.Before
		}
	}
	for _, paths := range []iter.Seq[string]{maps.Keys(b.Listing), maps.Keys(b.Rebased)} {
		for path := range paths {
			old, ok := replaced[b.lookup(path).Inode]
			if !ok || b.hostDid(path, old) != "" {
				continue
			}
			if now, err := lstat(d.host.root, path); err == nil && now.Inode == old.Inode && now.Modified == old.Modified && sameLooks(now, old) {
				r := b.Rebased[path]
				r.Host = now
				b.Rebased[path], some = r, true
			}
		}
	}
	return some
}

// Settled returns the writes that the project has too once the changes are
// applied, each folder after what it holds.
func (d *Diff) Settled() (settled []tree.Entry) {
	paths := map[string]bool{}
	for _, c := range slices.Concat(d.Changes, d.same) {
		if !c.partial {
			paths[c.Path] = true
		}
	}
	var folders []string
	for path := range paths {
		for parent := range tree.Parents(path) {
			if w := d.written[parent]; w != nil && w.Kind == tree.Dir && !paths[parent] {
				folders = append(folders, parent)
			}
		}
	}
	for _, path := range folders {
		// A folder whose own mode is yet to be applied must keep it.
		if host, err := lstat(d.host.root, path); err == nil && host.Perm == d.written[path].Perm {
			paths[path] = true
		}
	}
	for path := range paths {
		if w := d.written[path]; w != nil {
			settled = append(settled, w.Entry)
		}
	}
	slices.SortFunc(settled, func(a, b tree.Entry) int { return strings.Compare(b.Path, a.Path) })
	return settled
}
