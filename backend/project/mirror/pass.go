package mirror

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Sides is what a pass works with.
type Sides struct {
	// Look returns the draft as it is now.
	Look   func(context.Context) (Draft, error)
	Rule   Rule
	Writer Writer
	// Patient waits for deletions to settle, and Retry tries refused edits again.
	Patient, Retry bool
	// OnlyIfEdited ends the pass early if the folder is as it was.
	OnlyIfEdited bool
}

// Report is what a pass did and found.
type Report struct {
	// Gone says that the folder is not there, and Skipped that it had no edits.
	Gone, Skipped bool
	// Edited says that an edit went into the draft.
	Edited bool
	// Waiting says that edits remain for a later pass.
	Waiting bool
	// Held lists where the two differ, and Unsent the part that only the folder has.
	Held, Unsent []api.Held
	// Notes are for the log.
	Notes []string
}

type pass struct {
	*Mirror
	*Report
	folder folder
	rule   Rule
	draft  Draft
	writer Writer

	host, drafted map[string]tree.Entry
	// unsettled holds deletions back, and again asks for another round.
	unsettled, again bool
}

// step is a path that one side has changed.
type step struct {
	path        string
	host, draft state
}

// Sync brings the folder and the draft in line.
func (m *Mirror) Sync(ctx context.Context, sides Sides) (report Report, err error) {
	if info, err := os.Lstat(m.Path()); err != nil || !info.IsDir() {
		return Report{Gone: true}, nil
	}
	if err := m.load(); err != nil {
		return report, err
	}
	root, err := os.OpenRoot(m.dir)
	if err != nil {
		return report, err
	}
	defer root.Close()
	defer func() { err = cmp.Or(err, m.save()) }()
	if sides.Retry {
		clear(m.refused)
	}
	const rounds = 5
	for range rounds {
		report.Held, report.Unsent, report.Waiting = nil, nil, false
		p := &pass{Mirror: m, Report: &report, folder: folder{root, m.name}, rule: sides.Rule, writer: sides.Writer}
		if err = p.run(ctx, sides); errors.Is(err, ErrChanged) {
			p.again, report.Waiting, err = true, true, nil
		}
		if err != nil || !p.again {
			break
		}
		sides.OnlyIfEdited = false
	}
	slices.SortFunc(report.Held, func(a, b api.Held) int { return cmp.Compare(a.Path, b.Path) })
	report.Held = slices.CompactFunc(report.Held, func(a, b api.Held) bool { return a.Path == b.Path })
	return report, err
}

func (p *pass) run(ctx context.Context, sides Sides) (err error) {
	if err = p.lookAtHost(); err != nil {
		return err
	}
	if p.unsettled && sides.Patient {
		select {
		case <-time.After(settleTime - time.Since(p.missingSince)):
			return ErrChanged
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if p.Skipped = sides.OnlyIfEdited && !p.hasEdits(); p.Skipped {
		return nil
	}
	if p.draft, err = sides.Look(ctx); err != nil {
		return err
	}
	p.drafted, err = p.walk(p.draft.Children, func(path, reason string, everyday bool) {
		if !everyday {
			p.hold(path, reason)
		}
	})
	if err != nil {
		return err
	}
	inward, outward, err := p.plan(ctx)
	if err != nil || p.again {
		return err
	}
	if err := p.bringIn(ctx, inward); err != nil {
		return err
	}
	return p.bringOut(ctx, outward)
}

func (p *pass) hasEdits() bool {
	for path := range p.host {
		if !p.looksAgreed(path) {
			return true
		}
	}
	return len(p.missing) > 0
}

func (p *pass) hold(path, reason string) {
	p.Held = append(p.Held, api.Held{Path: api.Text(path), Reason: reason})
}

// keepOut notes what the folder has and the draft does not get.
func (p *pass) keepOut(path, reason string) {
	p.hold(path, "not brought into the draft: "+reason)
	p.Unsent = append(p.Unsent, api.Held{Path: api.Text(path), Reason: reason})
}

// plan sorts the paths, parents first, by the side that changed.
func (p *pass) plan(ctx context.Context) (inward, outward []step, _ error) {
	paths := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(p.agreed)), maps.Keys(p.host)), maps.Keys(p.drafted))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if _, name := tree.Split(path); strings.Contains(name, asideMark) && p.host[path].Kind != 0 {
			p.hold(path, "both sides changed a file, and this is the mirror's version: merge it by hand, and delete it")
		}
		s, err := step{path: path}, ctx.Err()
		if err != nil {
			return nil, nil, err
		}
		if s.host, err = p.hostState(path); errors.Is(err, ErrChanged) {
			p.Waiting = true
			continue
		} else if err != nil {
			p.keepOut(path, err.Error())
			continue
		}
		was := p.agreed[path]
		if s.draft, err = p.draftState(ctx, path); err != nil {
			p.hold(path, err.Error())
			p.Waiting = p.Waiting || s.host != was.state
			continue
		}
		refused, isRefused := p.refused[path]
		switch {
		case s.host == s.draft:
			p.agree(path, s.host, p.host[path], p.draft.Stamp(p.drafted[path]), was.Mine && was.state == s.host)
		case p.unsettled && s.host.Kind == 0 && was.Kind != 0:
			p.Waiting = true
		case s.host == was.state, s.host.Kind == 0 && s.draft != was.state:
			outward = append(outward, s)
		case isRefused && refused.edit.Untouched(p.host[path]):
			p.keepOut(path, refused.reason)
		case s.draft == was.state, s.draft.Kind == 0:
			inward = append(inward, s)
		case p.draft.Withholds(ctx, p.drafted[path]) != "":
			// The draft's version could not take its place.
			p.keepOut(path, "the sandbox has changed it too, and its version is held back")
		default:
			p.moveAside(path)
		}
	}
	return inward, outward, nil
}

// moveAside keeps the mirror's version of a path under another name, to be brought in as a new one.
func (p *pass) moveAside(path string) {
	name, err := p.folder.moveAside(p.host[path])
	if err != nil {
		p.keepOut(path, "both sides changed it, and "+err.Error())
		return
	}
	p.forget(path)
	p.Notes = append(p.Notes, "the mirror and the sandbox both changed "+path+": the mirror's version is now "+name)
	p.again = true
}
