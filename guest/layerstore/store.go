//go:build linux

// Package layerstore keeps the layers of frozen bases on a machine. Each is made
// under a temporary name and renamed, so it is whole or absent.
package layerstore

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// All that lies in a layer's folder.
const (
	filesDir = "files"
	// bootFile names the boot in which the layer was made.
	bootFile = "boot"
	// syncedFile is made once the rest is on disk.
	syncedFile = "synced"
)

const (
	// scratchPrefix starts the name of a layer that is being made or deleted.
	scratchPrefix = ".scratch-"
	emptyDir      = ".empty"
)

// Store is the folder of layers. Its callers check that ids are fit to be names.
type Store struct {
	dir  string
	user layer.User
	boot []byte
	// clone shares one file's content with another.
	clone   func(to, from int) error
	syncing sync.Mutex
}

// Open also returns the folders that a crash left behind, for the caller to delete.
func Open(dir string, user layer.User) (_ *Store, leftovers []string, _ error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(filepath.Join(dir, emptyDir), 0o755)); err != nil {
		return nil, nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			leftovers = append(leftovers, filepath.Join(dir, entry.Name()))
		}
	}
	return &Store{dir: dir, user: user, boot: []byte(layer.BootID()), clone: unix.IoctlFileClone}, leftovers, err
}

func (s *Store) path(id, name string) string { return filepath.Join(s.dir, id, name) }

// Empty is a folder that stands for a base with no layers.
func (s *Store) Empty() string { return filepath.Join(s.dir, emptyDir) }

// List returns the id of every layer.
func (s *Store) List() (ids []string, _ error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// Lost reports whether a layer is absent, or was not on disk when the machine last went down.
func (s *Store) Lost(id string) bool {
	if unix.Access(s.path(id, filesDir), unix.F_OK) != nil {
		return true
	}
	if s.Synced(id) {
		return false
	}
	boot, err := os.ReadFile(s.path(id, bootFile))
	return err != nil || !bytes.Equal(boot, s.boot)
}

// Folders returns where the files of each layer lie, unless one is lost.
func (s *Store) Folders(ids []string) (folders []string, _ error) {
	for _, id := range ids {
		if s.Lost(id) {
			return nil, wire.Errorf("base_lost", "the frozen base is lost: its layer %s was deleted, or was not yet on disk when the machine went down", id).
				Hintf("Make a new sandbox. What this one wrote is in guest/sandboxes of Draftbox's state folder, until `draftbox rm -f`.")
		}
		folders = append(folders, s.path(id, filesDir))
	}
	return folders, nil
}

func (s *Store) scratch() (string, error) { return os.MkdirTemp(s.dir, scratchPrefix) }

// publish makes a layer of a scratch folder that holds its files.
func (s *Store) publish(scratch, id string) error {
	if err := os.WriteFile(filepath.Join(scratch, bootFile), s.boot, 0o600); err != nil {
		return err
	}
	// A layer is never empty, so this replaces none.
	return os.Rename(scratch, s.path(id, ""))
}

// Seal moves an upper folder, which must not be mounted, into a new layer.
func (s *Store) Seal(id, upper string) error {
	scratch, err := s.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := os.Rename(upper, filepath.Join(scratch, filesDir)); err != nil {
		return err
	}
	return s.publish(scratch, id)
}

// Retire takes a layer out of the store, and returns the folder that is left to delete.
func (s *Store) Retire(id string) (string, error) {
	retired := filepath.Join(s.dir, scratchPrefix+rand.Text())
	if err := os.Rename(s.path(id, ""), retired); !errors.Is(err, fs.ErrNotExist) {
		return retired, err
	}
	return retired, nil
}

// Read copies one file of a layer to w.
func (s *Store) Read(id, path string, w io.Writer) error {
	folders, err := s.Folders([]string{id})
	if err != nil {
		return err
	}
	if !tree.ValidPath(path) {
		return fmt.Errorf("%.200q: %w", path, unix.EINVAL)
	}
	root, err := os.Open(folders[0])
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := layer.Open(layer.FD(root), path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return errors.Join(err, fmt.Errorf("%q is not a file of layer %s", path, id))
	}
	_, err = io.CopyBuffer(w, io.LimitReader(file, info.Size()), make([]byte, min(info.Size()+1, 256<<10)))
	return err
}
