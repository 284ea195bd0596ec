//go:build linux

package layerstore

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
)

// maxSyncedSingly is the size of layer up to which syncing each file beats
// syncing the disk, with all that other programs have written to it.
const maxSyncedSingly = 32

// Synced reports whether a layer would survive a power cut.
func (s *Store) Synced(id string) bool { return unix.Access(s.path(id, syncedFile), unix.F_OK) == nil }

// Sync returns once a layer would survive a power cut.
func (s *Store) Sync(id string) error {
	if s.Synced(id) {
		return nil
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if _, err := s.Folders([]string{id}); err != nil || s.Synced(id) {
		return err
	}
	var paths []string
	entries := 0
	err := filepath.WalkDir(s.path(id, filesDir), func(path string, entry fs.DirEntry, err error) error {
		if entries++; err != nil || entries > maxSyncedSingly {
			return fs.ErrInvalid
		}
		if entry.IsDir() || entry.Type().IsRegular() {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		err = layer.Sync(unix.Syncfs, s.dir)
	} else {
		err = layer.Sync(unix.Fsync, append(paths, s.path(id, ""), s.dir, filepath.Dir(s.dir))...)
	}
	if err != nil {
		return err
	}
	mark := s.path(id, syncedFile)
	if err = os.WriteFile(mark, nil, 0o600); err == nil {
		err = layer.Sync(unix.Fsync, mark, s.path(id, ""))
	}
	if err != nil {
		_ = os.Remove(mark)
	}
	return err
}
