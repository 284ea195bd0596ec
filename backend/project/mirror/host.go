package mirror

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// folder is the mirror's folder, reached from the one above it.
type folder struct {
	root *os.Root
	name string
}

func (f folder) at(path string) string { return strings.TrimSuffix(f.name+"/"+path, "/") }

// lstat returns an entry with no Kind where nothing is.
func (f folder) lstat(path string) (tree.Entry, error) {
	info, err := f.root.Lstat(f.at(path))
	if errors.Is(err, fs.ErrNotExist) {
		return tree.Entry{}, nil
	} else if err != nil {
		return tree.Entry{}, err
	}
	return f.describe(path, info)
}

func (f folder) describe(path string, info fs.FileInfo) (e tree.Entry, err error) {
	if e = tree.FromInfo(path, info); e.Kind == tree.Link {
		e.Target, err = f.root.Readlink(f.at(path))
		e.Target = filepath.ToSlash(e.Target)
	}
	return e, err
}

func (f folder) children(dir string) (children []tree.Entry, _ error) {
	file, err := f.root.Open(f.at(dir))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	infos, err := file.Readdir(MaxPaths + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, info := range infos {
		e, err := f.describe(tree.Join(dir, info.Name()), info)
		if err != nil {
			return nil, err
		}
		children = append(children, e)
	}
	return children, nil
}

// still fails unless a path is as it was seen, and no link lies on the way to it.
func (f folder) still(path string, seen tree.Entry) error {
	for name := range strings.SplitSeq(path, "/") {
		if seen.Kind == 0 && hostpath.This.Objection(name) != "" {
			return errors.New("this computer cannot hold that name")
		}
	}
	for parent := range tree.Parents(path) {
		if e, err := f.lstat(parent); err != nil || e.Kind != tree.Dir {
			return fmt.Errorf("%q is no folder in the mirror", parent)
		}
	}
	now, err := f.lstat(path)
	switch {
	case err != nil, seen.Kind == tree.Dir && now.Kind == tree.Dir, seen.Untouched(now):
		return err
	case seen.Kind == 0:
		return errors.New("the mirror has another file of that name")
	}
	return ErrChanged
}

func (f folder) read(e tree.Entry) ([]byte, error) {
	if err := f.still(e.Path, e); err != nil {
		return nil, err
	}
	file, err := f.root.Open(f.at(e.Path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, e.Size)
	if _, err := io.ReadFull(file, content); err != nil {
		return nil, ErrChanged
	}
	return content, f.still(e.Path, e)
}

// remove takes a file out before it judges it, so that a save at that very moment
// is put back and not lost. With keep, the file stays among the replaced ones.
func (f folder) remove(e tree.Entry, keep bool) error {
	if err := f.still(e.Path, e); err != nil || e.Kind == 0 {
		return err
	} else if e.Kind == tree.Dir {
		return f.root.Remove(f.at(e.Path))
	}
	const longestEnd = 200
	end := strings.ReplaceAll(strings.ToValidUTF8(e.Path[max(0, len(e.Path)-longestEnd):], ""), "/", "%")
	taken := replacedName + "/" + time.Now().UTC().Format("20060102T150405.000000000") + "-" + end
	if err := cmp.Or(f.root.MkdirAll(replacedName, 0o700), f.root.Rename(f.at(e.Path), taken)); err != nil {
		return err
	}
	info, err := f.root.Lstat(taken)
	if err != nil {
		return err
	}
	if now := tree.FromInfo(e.Path, info); now.Inode != e.Inode || now.Size != e.Size || now.Modified != e.Modified {
		return cmp.Or(f.place(taken, e.Path), ErrChanged)
	}
	if keep {
		return nil
	}
	return f.root.Remove(taken)
}

// place moves a file to a path at which nothing is.
func (f folder) place(from, path string) error {
	switch err := f.root.Link(from, f.at(path)); {
	case err == nil:
		return f.root.Remove(from)
	case errors.Is(err, fs.ErrExist):
		return ErrChanged
	}
	// Not all can be linked, and not everywhere.
	return f.root.Rename(from, f.at(path))
}

// put replaces what was seen with a draft's entry. A file appears whole or not at all.
func (f folder) put(ctx context.Context, draft Draft, seen, e tree.Entry, keep bool) (written tree.Entry, s state, err error) {
	s, seen.Path = stateOf(e), e.Path
	if e.Kind == tree.Link && !hostpath.This.CanLink(e.Target) {
		return written, s, errors.New("its target would mean something else on this computer")
	}
	var staged fs.FileInfo
	if e.Kind == tree.File {
		_ = f.root.Remove(stagedName)
		if s.Hash, err = f.stage(ctx, draft, e); err == nil {
			staged, err = f.root.Lstat(stagedName)
		}
	}
	if err == nil {
		err = f.remove(seen, keep)
	}
	switch {
	case err != nil:
		return written, s, err
	case e.Kind == tree.Dir:
		return written, s, f.root.Mkdir(f.at(e.Path), 0o755)
	case e.Kind == tree.Link:
		return written, s, f.root.Symlink(e.Target, f.at(e.Path))
	}
	if err := f.place(stagedName, e.Path); err != nil {
		return written, s, err
	}
	// An edit that came at once must not pass for what was written.
	if now, err := f.lstat(e.Path); err == nil && now.Size == staged.Size() && now.Modified == staged.ModTime().UnixNano() {
		written = now
	}
	return written, s, nil
}

func (f folder) stage(ctx context.Context, draft Draft, e tree.Entry) (hash string, _ error) {
	source, err := draft.Open(ctx, e)
	if err != nil {
		return "", err
	}
	defer source.Close()
	mode := fs.FileMode(0o644)
	if stateOf(e).Exec {
		mode = 0o755
	}
	file, err := f.root.OpenFile(stagedName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	// Only the end of a file says whether it changed while it was read.
	n, err := io.Copy(io.MultiWriter(file, sum), io.LimitReader(source, e.Size+1))
	if err == nil && n != e.Size {
		err = ErrChanged
	}
	// An edit within the same step of the clock would otherwise leave its time as it is.
	return fmt.Sprintf("%x", sum.Sum(nil)), errors.Join(err, file.Close(), f.root.Chtimes(stagedName, time.Time{}, time.Now().Add(-tick)))
}

// asideMark is in the name of the mirror's version of a path that both sides changed.
const asideMark = ".mirror-conflict"

func (f folder) moveAside(e tree.Entry) (string, error) {
	if err := f.still(e.Path, e); err != nil {
		return "", err
	}
	name := e.Path + asideMark
	for n := 2; ; n++ {
		if taken, err := f.lstat(name); err != nil {
			return "", err
		} else if taken.Kind == 0 {
			return name, f.root.Rename(f.at(e.Path), f.at(name))
		}
		name = fmt.Sprintf("%s%s-%d", e.Path, asideMark, n)
	}
}
