//go:build linux

package layer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// CachePrefix starts the name of each cache's overlay.
const CachePrefix = "cache-"

// GatherDraft moves the writes that setup keeps to a new folder, and returns that. Nothing may be mounted.
func (d Dir) GatherDraft(built wire.Built, user User) (string, error) {
	gathered := d.Path("setup.draft")
	if err := user.Mkdir(unix.AT_FDCWD, gathered, 0o700); err != nil {
		return "", err
	}
	roots, err := OpenAll([]string{d.Upper(Draft), gathered})
	if err != nil {
		return "", err
	}
	defer CloseAll(roots)
	from, to := roots[0], roots[1]
	for _, e := range built.Folders {
		err := inFolderOf(to, e.Path, func(dir int, name string) error {
			return errors.Join(user.Mkdir(dir, name, 0o700), unix.Fchmodat(dir, name, uint32(e.Perm.Perm()), 0))
		})
		if err != nil {
			return "", err
		}
	}
	for _, e := range built.Keep {
		err := inFolderOf(from, e.Path, func(source int, name string) error {
			return inFolderOf(to, e.Path, func(target int, _ string) error { return moveWrite(source, target, name, e.Opaque) })
		})
		if err != nil {
			return "", err
		}
	}
	_, err = dropSpecials(gathered)
	return gathered, errors.Join(err, os.Chmod(gathered, built.Perm.Perm()))
}

func moveWrite(from, to int, name string, opaque bool) error {
	if err := unix.Renameat(from, name, to, name); err != nil || !opaque {
		return err
	}
	dir, err := openDir(to, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return setOpaque(dir)
}

// inFolderOf follows no link on the way to path.
func inFolderOf(root *os.File, path string, do func(dir int, name string) error) error {
	if !tree.ValidPath(path) {
		return fmt.Errorf("%.200q: %w", path, unix.EINVAL)
	}
	parent, name := tree.Split(path)
	dir, err := openDir(FD(root), parent)
	if err == nil {
		err = errors.Join(do(FD(dir), name), dir.Close())
	}
	if err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	return nil
}

// GatherHome moves the home and the caches' writes to a new folder, each under its own
// name, and returns that and its size. It leaves out the settings, by path, that are as they were given.
func (d Dir) GatherHome(settings map[string][]byte) (gathered string, size int64, _ error) {
	gathered = d.Path("setup.home")
	home, err := os.Open(d.Path(Home))
	if err != nil {
		return "", 0, err
	}
	defer home.Close()
	for path, content := range settings {
		if holds(home, path, content) {
			err = errors.Join(err, inFolderOf(home, path, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) }))
		}
	}
	parts, listErr := os.ReadDir(string(d))
	err = errors.Join(err, listErr, os.Mkdir(gathered, 0o700), os.Rename(d.Path(Home), filepath.Join(gathered, Home)))
	for _, part := range parts {
		if name := strings.TrimSuffix(part.Name(), filepath.Ext(part.Name())); strings.HasPrefix(name, CachePrefix) && d.Upper(name) == d.Path(part.Name()) {
			err = errors.Join(err, os.Rename(d.Upper(name), filepath.Join(gathered, name)))
		}
	}
	if err == nil {
		size, err = dropSpecials(gathered)
	}
	return gathered, size, err
}

func holds(root *os.File, path string, content []byte) bool {
	file, err := Open(FD(root), path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return false
	}
	defer file.Close()
	has, err := io.ReadAll(io.LimitReader(file, int64(len(content))+1))
	return err == nil && bytes.Equal(has, content)
}

// dropSpecials deletes sockets and FIFOs, which no layer holds, and returns the size of the rest.
func dropSpecials(root string) (size int64, _ error) {
	err := walkPath(root, "", func(f found) error {
		if size += f.stat.Blocks * 512; Describe(f.path, f.stat).Kind != tree.Special {
			return nil
		}
		_, name := tree.Split(f.path)
		return unix.Unlinkat(FD(f.in), name, 0)
	})
	return size, err
}
