// Package project is the only writer of the user's files.
package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// Step turns one path of the project from Before into After. Either may have no Kind.
type Step struct {
	Path          string
	Before, After tree.Entry
}

// Plan is one apply.
type Plan struct {
	// Steps are sorted by path.
	Steps []Step
	// Staging names a new folder in the project's root, where content waits
	// until all of it has arrived.
	Staging string
	// Open reads the content of an After.
	Open func(context.Context, tree.Entry) (io.ReadCloser, error)
	// Barred says which paths must not be touched.
	Barred func(path string, isDir bool) bool
}

// Written is a path as an apply left it.
type Written struct {
	tree.Entry
	// Hash is the SHA-256 of a file.
	Hash []byte
}

// Apply carries out a plan in the project at dir. It changes nothing until it
// has all the content on disk and has found each path as the plan expects. It
// returns what it wrote, even with an error.
func Apply(ctx context.Context, dir string, plan Plan) (map[string]Written, error) {
	for _, s := range plan.Steps {
		barred := func(e tree.Entry) bool { return e.Kind != 0 && plan.Barred(s.Path, e.Kind == tree.Dir) }
		if !tree.ValidPath(s.Path) || barred(s.Before) || barred(s.After) || s.After.Kind > tree.Link || tree.Within(s.Path, plan.Staging) {
			return nil, api.Errorf(api.CodeForbidden, "apply must not touch %q", s.Path).Hintf("Apply the other paths by name.")
		}
	}
	p, err := open(dir)
	if err != nil {
		return nil, err
	}
	defer p.close()
	a := &application{folders: p, Plan: plan, written: map[string]Written{}, hashes: make([][]byte, len(plan.Steps))}
	defer func() { _ = p.root.RemoveAll(plan.Staging) }()
	if err = a.stage(ctx); err == nil {
		err = a.verify()
	}
	if err != nil {
		return nil, explain(err, "Nothing was applied.")
	}
	err = errors.Join(a.commit(), p.settle())
	return a.written, explain(err, "Part of the draft was applied. Apply again for the rest.")
}

func explain(err error, state string) error {
	if _, known := errors.AsType[*api.Error](err); known || err == nil {
		return err
	}
	return api.Errorf("apply_failed", "cannot write to the project: %v", err).Hintf("Check its permissions and its free space. %s", state)
}

type application struct {
	*folders
	Plan
	hashes  [][]byte
	written map[string]Written
}

// verify closes most of the gap between comparing and writing.
func (a *application) verify() error {
	earlier := map[string]Step{}
	for _, s := range a.Steps {
		earlier[s.Path] = s
		dir, _ := tree.Split(s.Path)
		if parent, planned := earlier[dir]; planned && parent.Before.Kind != tree.Dir {
			if parent.After.Kind != tree.Dir || s.Before.Kind != 0 {
				return fmt.Errorf("%q lies in no folder", s.Path)
			}
			continue
		}
		now, err := a.lstat(s.Path)
		if err != nil {
			return err
		}
		if now.Kind != s.Before.Kind || now.Kind != tree.Dir && !s.Before.Untouched(now) {
			return api.Errorf(api.CodeConflict, "%q changed on the host during the apply, so nothing was applied", s.Path).Hintf("Try again.")
		}
	}
	return nil
}

func (a *application) commit() error {
	for _, s := range slices.Backward(a.Steps) {
		// A file takes the place of a file or a link in one step, later.
		if s.Before.Kind == 0 || s.After.Kind != 0 && (s.Before.Kind == tree.Dir) == (s.After.Kind == tree.Dir) {
			continue
		}
		if err := a.remove(s.Path); err != nil {
			return err
		}
		a.written[s.Path] = Written{}
	}
	for i, s := range a.Steps {
		var err error
		switch {
		case s.After.Kind == 0:
			continue
		case s.After.Kind != tree.Dir:
			err = a.moveIn(a.Staging, stagedName(i), s.Path)
		case s.Before.Kind != tree.Dir:
			err = a.mkdir(s.Path)
		}
		if err != nil {
			return err
		}
		now, err := a.lstat(s.Path)
		if s.After.Kind == tree.Dir {
			now.Perm = s.After.Perm
			a.modes[s.Path] = s.After.Perm | a.inherited(s.Path)
		}
		if err != nil {
			return err
		}
		now.Target = s.After.Target
		a.written[s.Path] = Written{now, a.hashes[i]}
	}
	return nil
}

// inherited returns the bits that a folder of the user's keeps whatever a draft says.
func (a *application) inherited(path string) fs.FileMode {
	if info, err := a.root.Lstat(path); err == nil {
		return info.Mode() & (fs.ModeSetgid | fs.ModeSticky)
	}
	return 0
}

// ClearStaging removes what an apply that was cut short left in the project.
func ClearStaging(dir, staging string) error {
	p, err := open(dir)
	if err != nil {
		return err
	}
	defer p.close()
	return p.root.RemoveAll(staging)
}
