package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace gives one of the user's config files new content in one step. It
// keeps its mode and owner, and a link to it stays a link. A new one is private.
// Proceed, unless it is nil, can call it off at the last moment.
func Replace(path string, content []byte, proceed func() error) error {
	path, err := linkEnd(path)
	if err != nil {
		return err
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	case err == nil && old.Mode()&0o200 == 0:
		err = errors.New("it is read-only")
	}
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".draftbox-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if old != nil {
		err = errors.Join(err, keepOwner(file, old), file.Chmod(old.Mode().Perm()))
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil && proceed != nil {
		err = proceed()
	}
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// linkEnd follows links, also to a file that does not exist yet.
func linkEnd(path string) (string, error) {
	for range 40 {
		// Split does not clean, which would misread a ".." after a link.
		dir, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir, path = resolved, filepath.Join(resolved, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return "", errors.New("its links go round in a circle")
}
