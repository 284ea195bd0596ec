package draft

import (
	"maps"
	"slices"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// origin is a frozen base as it counts: its layers, with what was applied laid over them.
type origin struct {
	stack Stack
	// applied is the base's own Overrides.
	applied map[string]Version
	// appliedIn lists the applied names of each folder.
	appliedIn map[string][]string
}

func newOrigin(stack Stack, base *Base) *origin {
	o := &origin{stack: stack, applied: base.Overrides, appliedIn: map[string][]string{}}
	for path := range o.applied {
		dir, name := tree.Split(path)
		o.appliedIn[dir] = append(o.appliedIn[dir], name)
	}
	return o
}

func (o *origin) entry(path string) tree.Entry {
	if v, ok := o.applied[path]; ok {
		return v.Entry
	}
	return o.stack.Lookup(path)
}

// names may list some that are absent.
func (o *origin) names(dir string) []string {
	names := slices.Clone(o.appliedIn[dir])
	for _, e := range o.stack.Children(dir) {
		_, name := tree.Split(e.Path)
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ToDrop returns the paths whose writes a discard of paths must drop. The machine
// treats the folders above by what the layers hold, which is wrong where an apply
// has taken one away.
func (d *Diff) ToDrop(paths []string) (drop []string) {
	if d.origin == nil {
		return paths
	}
	for _, path := range paths {
		if v, ok := d.origin.applied[path]; !ok || v.Entry.Kind != 0 || d.written[path] != nil {
			drop = append(drop, path)
		}
	}
	selected := selector(drop)
	var emptied func(w *write) bool
	emptied = func(w *write) bool {
		return !w.exists() || selected(w.Path) ||
			w.Kind == tree.Dir && slices.ContainsFunc(w.children, (*write).exists) && !slices.ContainsFunc(w.children, func(c *write) bool { return !emptied(c) })
	}
	for _, dir := range slices.Sorted(maps.Keys(parentsOf(drop))) {
		w, known := d.written[dir], d.origin.stack.Lookup(dir).Kind != 0 || d.origin.entry(dir).Kind != 0
		if known && w != nil && w.Kind == tree.Dir && d.origin.entry(dir).Kind != tree.Dir && emptied(w) {
			drop = append(drop, dir)
		}
	}
	return drop
}

// AppliedAt lists what must be put back after the writes at and beneath paths
// were dropped, since the layers show what was there before any apply.
func (d *Diff) AppliedAt(paths []string) (versions []Version) {
	if d.origin == nil {
		return nil
	}
	selected, above := selector(paths), parentsOf(paths)
	closed := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(d.origin.applied)) {
		v := d.origin.applied[path]
		v.Entry.Path = path
		if beneathAny(path, closed) {
			continue
		}
		if selected(path) {
			versions, closed[path] = append(versions, v), v.Entry.Kind != tree.Dir
		} else if above[path] && v.Entry.Kind == tree.Dir {
			if w := d.written[path]; w != nil && w.Kind == tree.Dir {
				v.Entry.Perm = w.Perm
			}
			versions = append(versions, v)
		}
	}
	return versions
}
