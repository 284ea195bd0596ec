package draft

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Reverse returns the steps that take an apply out of the project again, and
// the paths at which the host's later work stands in the way.
func (a *Application) Reverse(project string) (steps []Step, conflicts []string, _ error) {
	h, err := openHost(project)
	if err != nil {
		return nil, nil, err
	}
	defer h.root.Close()
	going, made := map[string]bool{}, map[string]bool{"": true}
	for _, s := range slices.Backward(a.Steps) {
		now := h.entry(s.Path)
		emptied := now.Kind != tree.Dir || s.Before.Entry.Kind == tree.Dir ||
			!slices.ContainsFunc(h.names(s.Path), func(name string) bool { return !going[tree.Join(s.Path, name)] })
		switch {
		case h.holds(now, s.Before):
		case now.Kind == tree.Dir && s.After.Entry.Kind == tree.Dir && s.Before.Entry.Kind == 0 && !emptied:
			// The folder stays for what the user has put in it.
		case !emptied || !h.holds(now, s.After):
			conflicts = append(conflicts, s.Path)
		default:
			steps = append(steps, Step{Path: s.Path, Before: Version{now, s.After.Hash}, After: s.Before})
			going[s.Path], made[s.Path] = s.Before.Entry.Kind == 0, s.Before.Entry.Kind == tree.Dir
		}
	}
	for _, s := range steps {
		if dir, _ := tree.Split(s.Path); s.After.Entry.Kind != 0 && !made[dir] && h.folder(dir).Kind != tree.Dir {
			conflicts = append(conflicts, s.Path)
		}
	}
	slices.Reverse(steps)
	slices.Sort(conflicts)
	return steps, conflicts, h.err
}

// holds reports whether what the project has now is that version.
func (h *host) holds(now tree.Entry, v Version) bool {
	if !sameLooks(now, v.Entry) || now.Kind != tree.File || untouched(v.Entry, now) {
		return sameLooks(now, v.Entry)
	}
	file, err := h.open(now)
	if err != nil {
		return false
	}
	defer file.Close()
	hash, err := hashOf(file)
	return err == nil && bytes.Equal(hash, v.Hash)
}

// Undone gives a frozen base back what an apply replaced, so that its changes
// show again. What a sync or a restore has moved since stays.
func (d *Diff) Undone(a *Application, top string) {
	if d.origin == nil || top != a.Top {
		return
	}
	// What is there goes innermost first, and what was deleted comes back outermost first.
	paths := slices.Sorted(maps.Keys(a.Bases))
	for _, path := range slices.Backward(paths) {
		if a.Bases[path].Entry.Kind != 0 {
			d.origin.takeBack(a, path)
		}
	}
	for _, path := range paths {
		if a.Bases[path].Entry.Kind == 0 {
			d.origin.takeBack(a, path)
		}
	}
}

// takeBack leaves a path as it is where the base would be no tree otherwise.
func (o *origin) takeBack(a *Application, path string) {
	now, ok := o.applied[path]
	if dir, _ := tree.Split(path); !ok || !now.alike(a.Bases[path]) || dir != "" && o.entry(dir).Kind != tree.Dir {
		return
	}
	if old, ok := a.Replaced[path]; ok {
		o.applied[path] = old
	} else {
		delete(o.applied, path)
	}
	if o.entry(path).Kind != tree.Dir && slices.ContainsFunc(o.names(path), func(name string) bool { return o.entry(tree.Join(path, name)).Kind != 0 }) {
		o.applied[path] = now
	}
}

// Dropped lists the applied writes that a draft on a live base has let go of,
// and needs back when the project loses them.
func (d *Diff) Dropped(a *Application) (versions []Version) {
	closed := map[string]bool{}
	for _, path := range slices.SortedFunc(maps.Keys(a.Bases), strings.Compare) {
		v := a.Bases[path]
		v.Entry.Path = path
		if beneathAny(path, closed) {
			continue
		}
		if w := d.written[path]; w != nil {
			closed[path] = w.Kind != tree.Dir || w.Opaque
		} else if !d.rewrittenAbove(path) {
			versions, closed[path] = append(versions, v), v.Entry.Kind != tree.Dir
		}
	}
	return versions
}

func (d *Diff) rewrittenAbove(path string) bool {
	for parent := range tree.Parents(path) {
		if w := d.written[parent]; w != nil && (w.Kind != tree.Dir || w.Opaque) {
			return true
		}
	}
	return false
}
