package project

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// removeAll moves what is to go into the staging folder, innermost first.
func (a *application) removeAll() error {
	staging, err := a.openFolder(a.Staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	a.touched[a.Staging] = true
	for i, m := range slices.Backward(a.journal.Moves) {
		if !m.step().removes() {
			continue
		}
		if err := a.moveAside(staging, i, m); err != nil {
			return err
		}
		a.written[m.Path] = Written{}
		if err := a.at("apply.removing"); err != nil {
			return err
		}
	}
	return nil
}

func (a *application) moveAside(staging *os.Root, step int, m move) error {
	if err := a.checkOld(m); err != nil {
		return err
	}
	if m.Old.Kind == tree.Dir {
		// Moving a folder writes its "..".
		if dir, err := a.openFolder(m.Path); err == nil {
			a.unlock(dir, m.Path)
			_ = dir.Close()
		}
	}
	err := a.across(staging, aside(step), m.Path, takeOut)
	if err == nil {
		a.kept[step] = aside(step)
		a.forget(m.Path)
	} else if m.Old.Kind == tree.Dir && (errors.Is(err, syscall.EXDEV) || errors.Is(err, fs.ErrPermission)) {
		// A folder of an overlay's lower layer, or of another owner, can only be removed.
		if err = staging.WriteFile(goneMark(step), nil, 0o600); err == nil {
			err = a.remove(m.Path)
		}
	}
	return err
}

// moveAll puts what is new in its place, outermost first.
func (a *application) moveAll() error {
	staging, err := a.openFolder(a.Staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	for i, m := range a.journal.Moves {
		var err error
		switch {
		case m.New.Kind == 0:
			continue
		case isLeaf(m.New):
			err = a.moveIn(staging, i, m)
		case m.step().makesFolder():
			if err = staging.WriteFile(madeMark(i), nil, 0o600); err == nil {
				err = a.mkdir(m.Path)
			}
			if errors.Is(err, fs.ErrExist) {
				_ = staging.Remove(madeMark(i))
			}
		}
		if errors.Is(err, fs.ErrExist) {
			return changedMeanwhile(m.Path)
		} else if err != nil {
			return err
		}
		if err := inTurn(func() error { return a.noteWritten(m) }, a.step("apply.moving")); err != nil {
			return err
		}
	}
	return nil
}

func (a *application) moveIn(staging *os.Root, step int, m move) error {
	if err := a.across(staging, slot(step), m.Path, a.own); err != nil {
		return err
	}
	switch {
	case !m.step().replaces():
	case a.exchanges:
		if err := a.checkOld(m); err != nil {
			return err
		}
		a.kept[step] = slot(step)
		return a.across(staging, slot(step), m.Path, exchange)
	default:
		if err := inTurn(func() error { return a.moveAside(staging, step, m) }, a.step("apply.replacing")); err != nil {
			return err
		}
	}
	return a.across(staging, slot(step), m.Path, rename)
}

func (a *application) noteWritten(m move) error {
	now, err := a.lstat(m.Path)
	switch {
	case err != nil:
		return err
	case !alike(m.New, now):
		// What the user saved just now must not pass for what was applied.
		return changedMeanwhile(m.Path)
	case now.Kind == tree.Dir:
		now.Perm = m.New.Perm
		a.modes[m.Path] = m.New.Perm | a.inherited(m.Path)
	}
	now.Target = m.New.Target
	a.written[m.Path] = Written{now, m.Hash}
	return nil
}

// inherited returns the bits that a folder of the user's keeps whatever a draft says.
func (f *folders) inherited(path string) fs.FileMode {
	if info, err := f.root.Lstat(path); err == nil {
		return info.Mode() & (fs.ModeSetgid | fs.ModeSticky)
	}
	return 0
}
