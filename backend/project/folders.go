package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// folders works in a project through real folders only. [os.Root] keeps a link
// from leading out, and this also keeps one from leading into .git.
type folders struct {
	root *os.Root
	// info describes the root, whose owner gets all that is written.
	info fs.FileInfo
	// touched holds the folders to sync, and modes what to set on some at the end.
	touched map[string]bool
	modes   map[string]fs.FileMode
}

var errNoFolder = errors.New("a link or a file where a folder should be")

// isAbsent reports whether err says that a path, or a folder above it, is not there.
func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoFolder) }

func open(dir string) (*folders, error) {
	f := &folders{touched: map[string]bool{}, modes: map[string]fs.FileMode{}}
	var err error
	if f.info, err = os.Lstat(dir); err == nil {
		f.root, err = os.OpenRoot(dir)
	}
	if err == nil {
		if err = same(f.root, f.info); err != nil {
			f.close()
		}
	}
	if err != nil {
		return nil, api.Errorf(api.CodeInvalidProject, "cannot open the project: %v", err).Hintf("Put it back where it was, as a real folder.")
	}
	return f, nil
}

func (f *folders) close() { _ = f.root.Close() }

// same checks that what was opened is what an lstat saw, and so was no link.
func same(opened *os.Root, seen fs.FileInfo) error {
	info, err := opened.Stat(".")
	if err == nil && !os.SameFile(info, seen) {
		err = fmt.Errorf("%q is a link where a folder should be", seen.Name())
	}
	return err
}

func (f *folders) openFolder(path string) (*os.Root, error) {
	dir, err := f.root.OpenRoot(".")
	if path == "" || err != nil {
		return dir, err
	}
	for name := range strings.SplitSeq(path, "/") {
		var next *os.Root
		seen, err := dir.Lstat(name)
		if err == nil && !seen.IsDir() {
			err = fmt.Errorf("%q is %w", name, errNoFolder)
		}
		if err == nil {
			next, err = dir.OpenRoot(name)
		}
		_ = dir.Close()
		if err != nil {
			return nil, err
		}
		if dir = next; same(dir, seen) != nil {
			defer dir.Close()
			return nil, same(dir, seen)
		}
	}
	return dir, nil
}

// lstat returns an entry with no Kind where nothing is.
func (f *folders) lstat(path string) (tree.Entry, error) {
	parent, name := tree.Split(path)
	dir, err := f.openFolder(parent)
	if err != nil {
		return tree.Entry{}, err
	}
	defer dir.Close()
	info, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return tree.Entry{}, nil
	} else if err != nil {
		return tree.Entry{}, err
	}
	return tree.FromInfo(path, info), nil
}

// edit changes one name in its folder, which it makes writable for the while.
func (f *folders) edit(path string, change func(dir *os.Root, name string) error) error {
	parent, name := tree.Split(path)
	dir, err := f.openFolder(parent)
	if err != nil {
		return err
	}
	defer dir.Close()
	f.unlock(dir, parent)
	if err := change(dir, name); err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	return nil
}

// unlock makes the folder dir, which lies at path, writable until [folders.settle].
func (f *folders) unlock(dir *os.Root, path string) {
	if f.touched[path] {
		return
	}
	f.touched[path] = true
	if info, err := dir.Stat("."); err == nil && info.Mode()&0o200 == 0 && path != "" && dir.Chmod(".", info.Mode()|0o200) == nil {
		if _, planned := f.modes[path]; !planned {
			f.modes[path] = info.Mode()
		}
	}
}

func (f *folders) forget(path string) {
	delete(f.touched, path)
	delete(f.modes, path)
}

func (f *folders) remove(path string) error {
	err := f.edit(path, (*os.Root).Remove)
	if err == nil {
		f.forget(path)
	}
	return err
}

// mkdir makes a folder that only its owner can enter until [folders.settle].
func (f *folders) mkdir(path string) error {
	return f.edit(path, func(dir *os.Root, name string) error {
		if err := dir.Mkdir(name, 0o700); err != nil {
			return err
		}
		return f.own(dir, name, dir, name)
	})
}

// across renames between a name in the staging folder and a path.
func (f *folders) across(staging *os.Root, staged, path string, how func(*os.Root, string, *os.Root, string) error) error {
	return f.edit(path, func(dir *os.Root, name string) error { return how(staging, staged, dir, name) })
}

// takeOut is [rename] the other way round, for [folders.across].
func takeOut(staging *os.Root, staged string, dir *os.Root, name string) error {
	return rename(dir, name, staging, staged)
}

// list returns the sorted names in a folder.
func (f *folders) list(path string) ([]string, error) {
	dir, err := f.openFolder(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	self, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	names, err := self.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// settle sets the folders' modes and syncs them, innermost first.
func (f *folders) settle() (err error) {
	for path := range f.modes {
		f.touched[path] = true
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(f.touched))) {
		dir, openErr := f.openFolder(path)
		if isAbsent(openErr) {
			continue
		}
		if err = errors.Join(err, openErr); openErr == nil {
			mode, set := f.modes[path]
			err = errors.Join(err, finishFolder(dir, mode, set), dir.Close())
		}
	}
	return err
}
