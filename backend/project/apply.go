// Package project is the only writer of the user's files.
package project

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Step turns one path of the project from Before into After. Either may have no Kind.
type Step struct {
	Path          string
	Before, After tree.Entry
}

// replaces reports whether a file or link takes the place of another.
func (s Step) replaces() bool { return isLeaf(s.Before) && isLeaf(s.After) }

// removes reports whether Before has to go before anything can take its place.
func (s Step) removes() bool {
	return s.Before.Kind != 0 && s.Before.Kind != s.After.Kind && !s.replaces()
}

func (s Step) makesFolder() bool { return s.After.Kind == tree.Dir && s.Before.Kind != tree.Dir }

func isLeaf(e tree.Entry) bool { return e.Kind != 0 && e.Kind != tree.Dir }

// Plan is one apply.
type Plan struct {
	// Steps are sorted by path.
	Steps []Step
	// Staging names a new folder in the project's root. New content waits there
	// until all of it has arrived, and old content until Commit has succeeded.
	Staging string
	// Open reads the content of an After.
	Open func(context.Context, tree.Entry) (io.ReadCloser, error)
	// Barred says which paths must not be touched.
	Barred func(path string, isDir bool) bool
	// Placeholder, unless it is nil, says at which paths git keeps a link as a plain file.
	Placeholder func(path string) bool
	// Begin is called before the first change. It must store the journal durably,
	// outside the project, for [Recover].
	Begin func(journal []byte) error
	// Commit is called when every change is on disk. It must durably forget the
	// journal, or fail. A deleted path is written with no Kind.
	Commit func(written map[string]Written) error
}

// Written is a path as an apply left it.
type Written struct {
	tree.Entry
	// Hash is the SHA-256 of a file.
	Hash []byte
}

// ErrUnfinished means that a project is neither in its old state nor in its new
// one. The journal must be kept, and [Recover] tried later.
var ErrUnfinished = errors.New("an apply is not yet rolled back")

// host holds what tests replace.
type host struct {
	at    func(label string) error
	probe func(staging *os.Root) (abilities, error)
}

var thisHost = host{at: fault.At, probe: probe}

type application struct {
	*folders
	host
	abilities
	Plan
	journal journal
	written map[string]Written
	// kept names, by step, the old entry in the staging folder.
	kept map[int]string
	// respelled holds the new paths at which the host still finds one that is to go.
	respelled map[string]bool
}

// Apply carries out all of a plan in the project at dir, or none of it. After a
// failure, restored holds the paths that were moved and put back: they are as
// they were, but for their ctime.
func Apply(ctx context.Context, dir string, plan Plan) (restored map[string]tree.Entry, err error) {
	return thisHost.apply(ctx, dir, plan)
}

func (h host) apply(ctx context.Context, dir string, plan Plan) (map[string]tree.Entry, error) {
	for _, s := range plan.Steps {
		barred := func(e tree.Entry) bool { return e.Kind != 0 && plan.Barred(s.Path, e.Kind == tree.Dir) }
		if !tree.ValidPath(s.Path) || barred(s.Before) || barred(s.After) || s.After.Kind > tree.Link || touches(s.Path, plan.Staging) {
			return nil, api.Errorf(api.CodeForbidden, "%q must not be touched", s.Path).Hintf("Choose the other paths by name.")
		}
	}
	p, err := open(dir)
	if err != nil {
		return nil, err
	}
	defer p.close()
	a := &application{
		folders: p, host: h, Plan: plan, journal: newJournal(plan.Steps),
		written: map[string]Written{}, kept: map[int]string{}, respelled: map[string]bool{},
	}
	if a.noteFolder(""); len(a.journal.Folders) == 0 {
		return nil, explain(os.ErrPermission, unchanged)
	}
	if err := p.mkdir(plan.Staging); err != nil {
		if !errors.Is(err, os.ErrExist) {
			_ = p.root.Remove(plan.Staging)
		}
		return nil, explain(err, unchanged)
	}
	if err := a.prepare(ctx); err != nil {
		_ = p.clear(plan.Staging)
		p.restoreTime(a.journal.Folders[0])
		return nil, explain(err, unchanged)
	}
	if err := a.change(); err != nil {
		return h.rollBack(p, plan.Staging, a.journal, explain(err, unchanged))
	}
	// Nothing can fail the apply now. What is left is for [ClearStaging].
	_ = h.at("apply.committed")
	_ = p.clear(plan.Staging)
	_ = h.at("apply.cleared")
	return nil, nil
}

// prepare does all that can be done without changing a path of the user's.
func (a *application) prepare(ctx context.Context) error {
	return inTurn(
		a.furnish,
		a.checkNames,
		func() error { return a.stage(ctx) },
		a.step("apply.staged"),
		a.verify,
		ctx.Err,
		a.step("apply.verified"),
		func() error {
			journal, err := a.journal.encode()
			if err != nil {
				return err
			}
			return a.Begin(journal)
		},
	)
}

func (a *application) change() error {
	return inTurn(
		a.step("apply.begun"),
		a.removeAll,
		a.step("apply.removed"),
		a.moveAll,
		a.step("apply.moved"),
		a.settle,
		a.step("apply.synced"),
		a.checkKept,
		func() error { return a.Commit(a.written) },
	)
}

func (a *application) step(label string) func() error {
	return func() error { return a.at(label) }
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

const unchanged = "Nothing was changed."

var errInUse = errors.New("another program may have it open")

func explain(err error, state string) error {
	if _, known := errors.AsType[*api.Error](err); known || err == nil {
		return err
	}
	if errors.Is(err, errInUse) {
		return api.Errorf("apply_failed", "cannot write the files: %v", err).Hintf("Close it there, or check its permissions, and try again. %s", state)
	}
	return api.Errorf("apply_failed", "cannot write the files: %v", err).
		Hintf("Check the folder's permissions, and the free space there and in Draftbox's own folder. %s", state)
}

// ClearStaging removes the staging folder of an apply that has no journal:
// one that never began, or that was committed.
func ClearStaging(dir, staging string) error {
	p, err := open(dir)
	if err != nil {
		return err
	}
	defer p.close()
	return p.clear(staging)
}
