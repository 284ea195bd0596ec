package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/draftbox-dev/draftbox/guest/tree"
)

// stagers work at once because each mostly waits for its fsync.
const stagers = 16

func stagedName(step int) string { return strconv.Itoa(step) }

// stage puts the new files and links on disk, beside their places.
func (a *application) stage(ctx context.Context) error {
	if err := a.mkdir(a.Staging); err != nil {
		return err
	}
	staging, err := a.openFolder(a.Staging)
	if err != nil {
		return err
	}
	defer staging.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(stagers)
	for i, s := range a.Steps {
		group.Go(func() error {
			err := ctx.Err()
			switch {
			case err != nil:
				return err
			case s.After.Kind == tree.Link:
				err = staging.Symlink(s.After.Target, stagedName(i))
			case s.After.Kind == tree.File:
				a.hashes[i], err = a.stageFile(ctx, staging, stagedName(i), s.After)
			}
			return err
		})
	}
	return group.Wait()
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

func writeNew(dir *os.Root, name string, content io.Reader, perm fs.FileMode) (int64, error) {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := io.Copy(file, content)
	if err == nil {
		err = errors.Join(file.Chmod(perm.Perm()), file.Sync())
	}
	return n, errors.Join(err, file.Close())
}
