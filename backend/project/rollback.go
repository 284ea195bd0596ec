package project

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// keptSuffix ends the name of an old file whose place the user has taken since.
const keptSuffix = ".before-apply"

// rollback undoes an apply by renames and removals alone, so it needs no free
// space. Each step looks at what is there first, so it can be repeated.
type rollback struct {
	*folders
	host
	journal
	stagingName string
	staging     *os.Root
	// notes tell the user where the project is not as it was.
	notes []string
}

func (r *rollback) run() (err error) {
	if r.staging, err = r.openFolder(r.stagingName); isAbsent(err) {
		r.noteStranded()
		r.restoreTime(r.Folders[0])
		return nil
	} else if err != nil {
		return err
	}
	err = r.undo()
	// Windows removes no folder that is open.
	if err := errors.Join(err, r.staging.Close()); err != nil {
		return err
	}
	_ = r.at("apply.rolled-back")
	if err := r.clear(r.stagingName); err != nil {
		return err
	}
	r.restoreTime(r.Folders[0])
	return nil
}

func (r *rollback) undo() error {
	r.touched[r.stagingName] = true
	r.reopenFolders()
	for i, m := range slices.Backward(r.Moves) {
		if err := r.withdraw(i, m); err != nil {
			return err
		}
		_ = r.at("apply.withdrawing")
	}
	for i, m := range r.Moves {
		if err := r.bringBack(i, m); err != nil {
			return err
		}
		_ = r.at("apply.returning")
	}
	r.restoreFolders()
	return r.settle()
}

// noteStranded covers a staging folder that somebody else removed.
func (r *rollback) noteStranded() {
	for _, m := range r.Moves {
		if ours, _ := r.isNew(m.Path, m); ours {
			r.notes = append(r.notes, fmt.Sprintf("%q stays as applied, since %s is gone", m.Path, r.stagingName))
		}
	}
}

// withdraw takes away what one step brought, if it is still just that.
func (r *rollback) withdraw(step int, m move) error {
	if m.step().makesFolder() {
		return r.unmake(step, m)
	}
	staged := tree.Join(r.stagingName, slot(step))
	if waiting, err := r.isNew(staged, m); waiting || err != nil || !isLeaf(m.New) {
		return err
	}
	placed, err := r.isNew(m.Path, m)
	exchanged := r.holds(slot(step))
	switch {
	case err != nil:
		return err
	case placed && exchanged:
		err = r.across(r.staging, slot(step), m.Path, exchange)
	case placed && m.step().replaces() && !r.holds(aside(step)):
		r.notes = append(r.notes, fmt.Sprintf("%q stays as applied, since its older version is gone", m.Path))
		return nil
	case placed:
		if r.across(r.staging, slot(step), m.Path, takeOut) != nil {
			return r.remove(m.Path)
		}
	case !exchanged:
		now, err := r.look(m.Path)
		if now.Kind != 0 && !alike(m.Old, now) && !r.holds(aside(step)) {
			r.notes = append(r.notes, fmt.Sprintf("%q was written since, and stays", m.Path))
		}
		return err
	}
	if err != nil {
		return err
	}
	if back, err := r.isNew(staged, m); back || err != nil {
		return err
	}
	// The staging folder holds something of the user's. If it came just now, it is the newer.
	if placed && exchanged {
		if err := r.across(r.staging, slot(step), m.Path, exchange); err != nil {
			return err
		}
	}
	return r.putBack(slot(step), m.Path)
}

// unmake removes a folder that the apply made, unless the user has filled it.
func (r *rollback) unmake(step int, m move) error {
	if !r.holds(madeMark(step)) {
		return nil
	}
	now, err := r.look(m.Path)
	if err == nil && now.Kind == tree.Dir {
		if err = r.remove(m.Path); errors.Is(err, fs.ErrExist) {
			r.notes = append(r.notes, fmt.Sprintf("the folder %q was written to since, and stays", m.Path))
			r.modes[m.Path], err = m.New.Perm|r.inherited(m.Path), nil
		}
	}
	if err != nil {
		return err
	}
	return r.staging.Remove(madeMark(step))
}

// bringBack returns what one step moved aside.
func (r *rollback) bringBack(step int, m move) error {
	if r.holds(goneMark(step)) {
		err := r.mkdir(m.Path)
		if errors.Is(err, fs.ErrExist) || isAbsent(err) {
			return nil
		}
		return err
	}
	if !r.holds(aside(step)) {
		return nil
	}
	if m.Old.Kind == tree.Dir {
		// Where the user has taken the place of an empty folder, there is nothing to keep.
		if now, err := r.look(m.Path); err == nil && now.Kind != 0 {
			if names, err := r.list(tree.Join(r.stagingName, aside(step))); err == nil && len(names) == 0 {
				return nil
			}
		}
	}
	return r.putBack(aside(step), m.Path)
}

// putBack moves something of the user's to path. If that is taken or its folder
// is gone, it goes as near to it as it can.
func (r *rollback) putBack(staged, path string) error {
	err := r.across(r.staging, staged, path, rename)
	dir, name := tree.Split(path)
	const longestStem = 200
	if len(name) > longestStem {
		name = strings.ToValidUTF8(name[:longestStem], "")
	}
	for n := 1; errors.Is(err, fs.ErrExist) || isAbsent(err) && r.holds(staged); {
		beside := name + keptSuffix
		if n > 1 {
			beside = name + "." + strconv.Itoa(n) + keptSuffix
		}
		switch err = r.across(r.staging, staged, tree.Join(dir, beside), rename); {
		case err == nil:
			r.notes = append(r.notes, fmt.Sprintf("%q was changed since, so its older version is kept as %q", path, tree.Join(dir, beside)))
		case !isAbsent(err):
			n++
		case dir == "":
			return err
		default:
			dir, _ = tree.Split(dir)
		}
	}
	return err
}

// holds reports whether the staging folder may have that name.
func (r *rollback) holds(name string) bool {
	_, err := r.staging.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// look is lstat for a path whose folder may be gone.
func (r *rollback) look(path string) (tree.Entry, error) {
	e, err := r.lstat(path)
	if isAbsent(err) {
		return tree.Entry{}, nil
	}
	return e, err
}

// isNew reports whether path holds exactly the file or link that was staged.
func (r *rollback) isNew(path string, m move) (bool, error) {
	if !isLeaf(m.New) {
		return false, nil
	}
	if now, err := r.look(path); err != nil || !alike(m.New, now) {
		return false, err
	}
	if m.New.Kind == tree.Link {
		target, err := r.root.Readlink(path)
		return filepath.ToSlash(target) == filepath.ToSlash(m.New.Target), err
	}
	file, err := r.root.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		// Its mode forbids reading, so its size and time have to do.
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && bytes.Equal(hash.Sum(nil), m.Hash), err
}
