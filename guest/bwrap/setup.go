//go:build linux

package bwrap

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
)

// setupLayers opens what setup left in the home or in a cache, topmost first.
func (b *builder) setupLayers(name string) ([]*os.File, error) {
	var folders []string
	for _, folder := range b.Setup {
		if folder = filepath.Join(folder, name); unix.Access(folder, unix.F_OK) == nil {
			folders = append(folders, folder)
		}
	}
	return layer.OpenAll(folders)
}

// ownFolder mounts one of the sandbox's own folders. A home holds the writes on top of what setup left there.
func (b *builder) ownFolder(s step) (*os.File, error) {
	if s.name != layer.Home || len(b.Setup) == 0 {
		return b.bindPath(b.Dir.Path(s.name), layer.Writable, asIs)
	}
	lowers, err := b.setupLayers(s.name)
	if err != nil {
		return nil, err
	}
	defer layer.CloseAll(lowers)
	return b.withUpperAt(b.Dir.Path(s.name), s, ownMode(s.name), lowers)
}

// cacheOverlay lays what setup fetched between the user's cache and the sandbox's writes.
func (b *builder) cacheOverlay(s step, mode uint32, users *os.File) (*os.File, error) {
	lowers, err := b.setupLayers(s.name)
	if err != nil {
		return nil, err
	}
	defer layer.CloseAll(lowers)
	return b.withUpper(s, mode, append(lowers, users)...)
}
