package draft

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Reverse returns the steps that take an apply out of the project again, and
// the paths at which the host's later work stands in the way.
func (a *Application) Reverse(project string) (steps []Step, conflicts []string, _ error) {
	h, err := openHost(hostpath.This, project)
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
	if now = h.asKept(now, v.Entry); !sameLooks(now, v.Entry) || now.Kind != tree.File || untouched(v.Entry, now) {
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
