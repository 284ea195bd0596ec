package project

import (
	"fmt"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

func changedMeanwhile(path string) error {
	return api.Errorf(api.CodeConflict, "%q changed on the host during the apply, so nothing was applied", path).Hintf("Try again.")
}

// verify finds each path as the plan expects, and notes it in the journal.
func (a *application) verify() error {
	home, err := a.mountOf(a.Staging)
	if err != nil {
		return err
	}
	earlier, noted := map[string]Step{}, map[string]bool{"": true}
	note := func(dir string) {
		if !noted[dir] {
			noted[dir] = true
			a.noteFolder(dir)
		}
	}
	onMount := func(path, named string) error {
		mount, err := a.mountOf(path)
		if err == nil && !mount.same(home) {
			err = api.Errorf(api.CodeUnsupported, "nothing was changed: %q lies on another mount than the project's root, so it cannot be written safely", named).
				Hintf("Choose the other paths by name, or make %q a project of its own.", path)
		}
		return err
	}
	parents := map[string]bool{"": true}
	for i, s := range a.Steps {
		if _, twice := earlier[s.Path]; twice {
			return fmt.Errorf("%q is planned twice", s.Path)
		}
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
		if a.respelled[s.Path] {
			now = tree.Entry{}
		}
		if seen := a.asPlanned(s, now); seen.Kind != s.Before.Kind || isLeaf(seen) && !s.Before.Untouched(seen) {
			return changedMeanwhile(s.Path)
		}
		now.Path, now.Target = "", s.Before.Target
		a.journal.Moves[i].Old = now
		if note(dir); !parents[dir] {
			parents[dir] = true
			err = onMount(dir, s.Path)
		}
		if err == nil && (s.removes() || s.replaces()) {
			err = onMount(s.Path, s.Path)
		}
		if err != nil {
			return err
		}
		if now.Kind == tree.Dir {
			note(s.Path)
		}
	}
	return nil
}

// checkOld looks at what is about to be moved away.
func (a *application) checkOld(m move) error {
	now, err := a.lstat(m.Path)
	if err == nil && (!alike(m.Old, now) || isLeaf(now) && now.Inode != m.Old.Inode) {
		err = changedMeanwhile(m.Path)
	}
	if err == nil && now.Kind == tree.Dir {
		err = a.checkEmpty(m.Path, m.Path)
	}
	return err
}

func (a *application) checkEmpty(dir, named string) error {
	names, err := a.list(dir)
	if err == nil && len(names) > 0 {
		err = changedMeanwhile(tree.Join(named, names[0]))
	}
	return err
}

// checkKept looks at all that was moved away, which holds any save that came
// after the last look, or through a file that was open.
func (a *application) checkKept() error {
	for i, m := range a.journal.Moves {
		name, kept := a.kept[i]
		if !kept {
			continue
		}
		path := tree.Join(a.Staging, name)
		now, err := a.lstat(path)
		if err == nil && !alike(m.Old, now) {
			err = changedMeanwhile(m.Path)
		}
		if err == nil && now.Kind == tree.Dir {
			err = a.checkEmpty(path, m.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mount tells apart the places between which nothing can be renamed. A zero is unknown.
type mount struct{ device, id uint64 }

func (m mount) same(o mount) bool { return m.id == o.id && (m.device == 0 || m.device == o.device) }

func (f *folders) mountOf(path string) (mount, error) {
	parent, name := tree.Split(path)
	dir, err := f.openFolder(parent)
	if err != nil {
		return mount{}, err
	}
	defer dir.Close()
	return mountAt(dir, name)
}
