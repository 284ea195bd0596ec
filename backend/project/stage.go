package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// stagers work at once because each mostly waits for its fsync.
const stagers = 16

// ignoreFile keeps the staging folder out of `git status`.
const ignoreFile = ".gitignore"

// furnish hides the staging folder from git, and tries the file system in it.
func (a *application) furnish() error {
	staging, err := a.openFolder(a.Staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	if err = staging.WriteFile(ignoreFile, []byte("*\n"), 0o644); err == nil {
		a.abilities, err = a.probe(staging)
	}
	return err
}

// clear removes a staging folder, which stays hidden from git to the last.
func (f *folders) clear(staging string) error {
	if !tree.ValidPath(staging) {
		return fmt.Errorf("%q is no staging folder", staging)
	}
	names, _ := f.list(staging)
	for _, name := range names {
		if name == ignoreFile {
			continue
		}
		if err := f.root.RemoveAll(tree.Join(staging, name)); err != nil {
			return err
		}
	}
	return f.root.RemoveAll(staging)
}

// stage puts the new files and links on disk, beside their places.
func (a *application) stage(ctx context.Context) error {
	staging, err := a.openFolder(a.Staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(stagers)
	for i, s := range a.Steps {
		if isLeaf(s.After) {
			group.Go(func() error { return a.stageOne(ctx, staging, i, s.After) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(finishFolder(staging, 0, false), finishFolder(a.root, 0, false))
}

func (a *application) stageOne(ctx context.Context, staging *os.Root, step int, e tree.Entry) error {
	m, err := &a.journal.Moves[step], ctx.Err()
	switch {
	case err != nil:
	case e.Kind == tree.Link:
		m.Hash, err = a.stageLink(staging, slot(step), a.Steps[step])
	default:
		m.Hash, err = a.stageFile(ctx, staging, slot(step), e)
	}
	if err != nil {
		return err
	}
	info, err := staging.Lstat(slot(step))
	if err != nil {
		return err
	}
	m.New = tree.FromInfo("", info)
	m.New.Target = e.Target
	return a.at("apply.staging")
}

func (a *application) stageFile(ctx context.Context, staging *os.Root, name string, e tree.Entry) ([]byte, error) {
	content, err := a.Open(ctx, e)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	hash := sha256.New()
	n, err := writeNew(staging, name, io.TeeReader(io.LimitReader(content, e.Size+1), hash), e.Perm)
	if err == nil && n != e.Size {
		err = fmt.Errorf("%q arrived with %d bytes in place of %d", e.Path, n, e.Size)
	}
	return hash.Sum(nil), err
}

// writeNew leaves no part of a file behind, which could pass for the whole.
func writeNew(dir *os.Root, name string, content io.Reader, perm fs.FileMode) (int64, error) {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(file, content)
	if err == nil {
		err = errors.Join(file.Chmod(perm.Perm()), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = dir.Remove(name)
	}
	return n, err
}
