package draft

import (
	"context"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Move is what a draft's writes need once they lie on a newer base. Drop comes first.
type Move struct {
	Drop   []string
	Put    []Version
	Merged []api.Text
	// Git says that the sandbox wrote to its repository, which the new base replaces.
	Git bool
}

type mover struct {
	*Diff
	Move
	next Stack
	// needed holds each write that stays, and the folders above those.
	needed map[string]bool
}

// MoveTo plans a sync onto next, which is the project as the diff saw it. It
// needs the changes free of conflicts.
func (d *Diff) MoveTo(ctx context.Context, next Stack) (Move, error) {
	if d.submoduleCommits {
		return Move{}, api.Errorf(api.CodeUnsupported, "the draft has commits in a submodule, which a sync would drop").
			Hintf("Apply the draft, and make a new sandbox.")
	}
	m := &mover{Diff: d, next: next, Move: Move{Git: d.wroteGit, Merged: []api.Text{}}}
	var stay []string
	deleted, folders := map[string]bool{}, map[string]bool{}
	for _, c := range d.Changes {
		if e := next.Lookup(c.Path); e.Kind != c.Host.Kind || e.Target != c.Host.Target || e.Size != c.Host.Size || e.Kind == tree.File && e.Changed != 0 && !untouched(e, c.Host) {
			return Move{}, api.Errorf(api.CodeConflict, "%q changed on the host during the sync, so nothing was changed", c.Path).Hintf("Try again.")
		}
		switch {
		case c.After.Kind == 0:
			if deleted[c.Path] = true; !beneathAny(c.Path, deleted) {
				m.Put = append(m.Put, Version{Entry: tree.Entry{Path: c.Path}})
			}
			continue
		case c.After.Kind != tree.Dir:
			deleted[c.Path] = true
		}
		stay = append(stay, c.Path)
		implied := d.written[c.Path].isImplied()
		if implied {
			m.putFoldersAbove(c.Path, folders)
		}
		if implied || c.source != draftSide || c.Result.Perm != c.After.Perm || c.After.Kind == tree.Dir {
			v, err := d.keep(ctx, c, c.source, c.Result)
			if m.Put = append(m.Put, v); err != nil {
				return Move{}, err
			}
		}
		if c.source != draftSide {
			m.Merged = append(m.Merged, api.Text(c.Path))
		}
	}
	for _, h := range d.held {
		stay = append(stay, string(h.Path))
	}
	for _, i := range d.ignored {
		stay = append(stay, i.path)
	}
	stay = slices.DeleteFunc(stay, func(path string) bool { return d.written[path] == nil })
	m.needed = parentsOf(stay)
	for _, path := range stay {
		m.needed[path] = true
	}
	m.visit(d.written[""], false)
	// Always, since this also covers a repository outside the project, and ends the reviews.
	m.Drop = append(m.Drop, ".git")
	slices.SortFunc(m.Put, func(a, b Version) int { return strings.Compare(a.Entry.Path, b.Entry.Path) })
	return m.Move, nil
}

// visit drops each write that would only hide what the project has now.
func (m *mover) visit(dir *write, opaque bool) {
	for _, w := range dir.children {
		_, changed := m.find(w.Path)
		now := m.next.Lookup(w.Path)
		switch {
		case !m.needed[w.Path] && !m.isGit(w.Path):
			m.Drop = append(m.Drop, w.Path)
		case w.Kind != tree.Dir || w.ignored > 0 || m.isGit(w.Path):
		case !changed && now.Kind != 0 && now.Kind != tree.Dir:
			// It holds only what is never applied, and the project has made it a file.
			m.Drop = append(m.Drop, w.Path)
		default:
			if !changed && now.Kind == tree.Dir && now.Perm != w.Perm {
				m.Put = append(m.Put, Version{Entry: now})
			}
			m.visit(w, opaque || w.Opaque)
		}
	}
	for _, e := range m.next.Children(dir.Path) {
		if opaque && m.written[e.Path] == nil {
			m.Drop = append(m.Drop, e.Path)
		}
	}
}
