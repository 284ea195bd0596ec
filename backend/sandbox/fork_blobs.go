package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/draftbox-dev/draftbox/backend/paths"
)

// copyBlobs gives a fork the applied content of its source, durably. A blob
// never changes, so a hard link will do.
func copyBlobs(from, to string) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if entry.IsDir() {
			err = copyBlobs(source, target)
		} else if os.Link(source, target) != nil {
			err = copyBlob(source, target)
		}
		if err != nil {
			return err
		}
	}
	return paths.SyncFolders(to, filepath.Dir(to))
}

func copyBlob(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
