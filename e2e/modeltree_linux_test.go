package e2e

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// This file is the model: docs/review.md on whole trees in memory. It uses nothing of the product.

// modelNode is one path. Its zero value is an absent one.
type modelNode struct {
	// kind is 'f', 'd' or 'l'.
	kind byte
	mode int64
	// text is a file's lines, or a link's target.
	text string
}

func (n modelNode) absent() bool { return n.kind == 0 }
func (n modelNode) folder() bool { return n.kind == 'd' }
func (n modelNode) leaf() bool   { return !n.absent() && !n.folder() }

func (n modelNode) sameContent(o modelNode) bool { return n.kind == o.kind && n.text == o.text }

type modelTree map[string]modelNode

func (t modelTree) set(p string, n modelNode) {
	if t[p] = n; n.absent() {
		delete(t, p)
	}
}

func (t modelTree) remove(top string) {
	maps.DeleteFunc(t, func(p string, _ modelNode) bool { return modelWithin(p, top) })
}

func (t modelTree) holdsAny(dir string) bool {
	return slices.ContainsFunc(modelPaths(t), func(p string) bool { return path.Dir(p) == dir })
}

// makeWay gives t the folders above p, with the modes that from has.
func (t modelTree) makeWay(p string, from modelTree) {
	for _, dir := range modelParents(p) {
		if !t[dir].folder() {
			t[dir] = from[dir]
		}
	}
}

func (t modelTree) String() string {
	var out strings.Builder
	for _, p := range modelPaths(t) {
		fmt.Fprintf(&out, "  %s %c %o %q\n", p, t[p].kind, t[p].mode, t[p].text)
	}
	return out.String()
}

// modelPaths lists the paths of any of the trees, parents first.
func modelPaths(trees ...modelTree) (paths []string) {
	for _, t := range trees {
		paths = slices.AppendSeq(paths, maps.Keys(t))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func modelWithin(p, top string) bool { return top == "." || p == top || strings.HasPrefix(p, top+"/") }

func modelParents(p string) (dirs []string) {
	for p = path.Dir(p); p != "."; p = path.Dir(p) {
		dirs = append(dirs, p)
	}
	return dirs
}

// modelMergeLines relies on the form of the test's files: their lines keep their
// places, and those that change are never neighbours.
func modelMergeLines(base, host, draft string) (string, bool) {
	switch {
	case base == draft:
		return host, true
	case strings.Contains(base+host+draft, "\x00"):
		return "", false
	}
	b, h, d := strings.Split(base, "\n"), strings.Split(host, "\n"), strings.Split(draft, "\n")
	for i := range b {
		if d[i] != b[i] && h[i] != b[i] && h[i] != d[i] {
			return "", false
		} else if d[i] != b[i] {
			h[i] = d[i]
		}
	}
	return strings.Join(h, "\n"), true
}

// modelMerge returns what the project is to have at a path that the draft has changed.
func modelMerge(base, host, draft modelNode) (result modelNode, clean bool) {
	result = draft
	if base.kind == draft.kind && host.kind == draft.kind {
		changed := base.mode ^ draft.mode
		result.mode = host.mode&^changed | draft.mode&changed
	}
	switch {
	case host.sameContent(base):
		return result, true
	case host.sameContent(draft):
		if base.kind != draft.kind && (host.mode^draft.mode)&0o100 == 0 {
			// Both made it, and only the execute bit is more than a umask.
			return host, true
		}
		return result, true
	case host.absent() && base.folder() && draft.folder():
		return host, true
	case host.absent():
		// Both took the old one away, if the draft put another kind there.
		return draft, base.folder() != draft.folder()
	case base.kind == 'f' && host.kind == 'f' && draft.kind == 'f':
		result.text, clean = modelMergeLines(base.text, host.text, draft.text)
	}
	return result, clean
}

// modelState is what a snapshot holds.
type modelState struct {
	base, draft modelTree
	home        string
	// synced has each apply that the base holds, and says whether a sync came after it.
	synced map[int]bool
	// taken holds the paths whose base came from an apply.
	taken []string
}

func (s modelState) clone() modelState {
	s.base, s.draft, s.taken = maps.Clone(s.base), maps.Clone(s.draft), slices.Clone(s.taken)
	s.synced = maps.Clone(s.synced)
	return s
}

// applied returns the project and the base after an apply of top, unless there are conflicts.
func (s modelState) applied(host modelTree, top string) (project, base modelTree, conflicts []string) {
	project, base = maps.Clone(host), maps.Clone(s.base)
	var written []string
	var reaches bool
	for _, p := range slices.Backward(modelPaths(s.base, s.draft)) {
		was, now := s.base[p], s.draft[p]
		needed := reaches && modelWithin(top, p) && now.folder() && !was.folder()
		if was == now || !modelWithin(p, top) && !needed {
			continue
		}
		result, clean := modelMerge(was, host[p], now)
		if was.folder() && host[p].folder() && !now.folder() && project.holdsAny(p) {
			// A folder stays for what the host has put in it.
			if clean = false; now.absent() {
				continue
			}
		}
		switch {
		case !clean:
			conflicts, reaches = append(conflicts, p), true
			// So that the folders above are judged as if it had been settled.
			delete(project, p)
		case result != host[p]:
			project.set(p, result)
			written, reaches = append(written, p), true
		}
		if base.set(p, now); !now.absent() {
			base.makeWay(p, s.draft)
		}
	}
	for _, p := range written {
		if project[p].absent() {
			continue
		}
		if slices.ContainsFunc(modelParents(p), func(dir string) bool {
			return host[dir].leaf() && s.base[dir].folder()
		}) {
			conflicts = append(conflicts, p)
		}
		project.makeWay(p, s.draft)
	}
	slices.Sort(conflicts)
	return project, base, conflicts
}

func (s modelState) discard(top string) {
	s.draft.remove(top)
	// Folders that the sandbox made go with the last thing in them.
	for dir := path.Dir(top); s.draft[dir].folder() && !s.base[dir].folder() && !s.draft.holdsAny(dir); dir = path.Dir(dir) {
		top = dir
		s.draft.remove(top)
	}
	for p, n := range s.base {
		if modelWithin(p, top) {
			s.draft[p] = n
			s.draft.makeWay(p, s.base)
		}
	}
}

// modelApply is an apply that can be undone.
type modelApply struct {
	id                                     int
	projectBefore, projectAfter, baseAfter modelTree
	before                                 modelState
}

// undone returns the project without the apply, unless later work is in the way.
func (a modelApply) undone(host modelTree) (project modelTree, clean bool) {
	project = maps.Clone(host)
	for _, p := range slices.Backward(modelPaths(a.projectBefore, a.projectAfter)) {
		before, after, now := a.projectBefore[p], a.projectAfter[p], host[p]
		filled := now.folder() && !before.folder() && project.holdsAny(p)
		switch {
		case before == after, now == before, filled && before.absent() && after.folder():
		case filled || now != after:
			return nil, false
		default:
			project.set(p, before)
		}
	}
	for p := range project {
		if dir := path.Dir(p); dir != "." && !project[dir].folder() {
			return nil, false
		}
	}
	return project, true
}

func (s *modelState) forgetIfHeld(a modelApply) {
	if _, held := s.synced[a.id]; held {
		s.forget(a)
	}
}

// forget gives the base back what the apply replaced, as far as it stays a tree.
// A base that came from the project gets what the project had.
func (s *modelState) forget(a modelApply) {
	synced, held := s.synced[a.id]
	delete(s.synced, a.id)
	before, after, fromProject := a.before.base, a.baseAfter, synced || !held
	if fromProject {
		before, after = a.projectBefore, a.projectAfter
	}
	for again := true; again; {
		again = false
		for _, p := range modelChanged(before, after) {
			old, dir := before[p], path.Dir(p)
			if s.base[p] != after[p] || !fromProject && !slices.Contains(s.taken, p) || dir != "." && !s.base[dir].folder() || !old.folder() && s.base.holdsAny(p) {
				continue
			}
			s.base.set(p, old)
			if again = true; fromProject {
				s.taken = append(s.taken, p)
			} else if !slices.Contains(a.before.taken, p) {
				s.taken = slices.DeleteFunc(s.taken, func(other string) bool { return other == p })
			}
		}
	}
}

func modelChanged(a, b modelTree) []string {
	return slices.DeleteFunc(modelPaths(a, b), func(p string) bool { return a[p] == b[p] })
}

// modelDiffer lists the files and links at which two trees differ.
func modelDiffer(a, b modelTree) []string {
	return slices.DeleteFunc(modelChanged(a, b), func(p string) bool { return !a[p].leaf() && !b[p].leaf() })
}
