//go:build linux

// Package snapshot keeps copies of a sandbox's writes, and puts them back.
//
// A snapshot is a manifest. The content of its files lies in packs, which are
// written once and shared with later snapshots and with forks.
package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// All that lies in a store.
const (
	snapshotSuffix = ".snapshot"
	reviewSuffix   = ".review"
	packSuffix     = ".pack"
	// scratchSuffix marks what is of no use once its call has ended.
	scratchSuffix = ".new"
	// seenFile is the manifest of the last look at the writes, which spares reading
	// those that are untouched since. It names only content that a snapshot holds.
	seenFile = "seen"
	// restoringFile exists while the writes are a mix of two states.
	restoringFile = "restoring"
)

// The folders that a snapshot holds.
var (
	draftPart = layer.Dir("").Upper(layer.Draft)
	gitPart   = layer.Dir("").Upper(layer.Git)
	allParts  = []string{draftPart, gitPart, layer.Home, layer.Dir("").Upper(layer.Root)}
)

const freeHint = "Free some space, or remove snapshots with `draftbox snap rm` and sandboxes with `draftbox rm`."

// Store is the snapshots and reviews of one sandbox. There must be only one for a folder.
type Store struct {
	dir layer.Dir
	// floor is the free space that no copy may go below.
	floor int64

	// work is held while packs are added, linked or freed, or the writes restored.
	// It comes before any lock of the sandbox.
	work sync.Mutex
	// anchored says that the store's own name is on disk.
	anchored bool
	// swept says that nothing is left to free.
	swept atomic.Bool

	// mu guards what follows, and is never held for long.
	mu sync.Mutex
	// era counts the times that reviews were ended.
	era    int
	loaded map[string]*manifest
	forget *time.Timer
}

// New returns the store of a sandbox, which is made when it is first needed.
func New(dir layer.Dir, floor int64) *Store { return &Store{dir: dir, floor: floor} }

func (s *Store) path(name string) string { return filepath.Join(s.dir.Snapshots(), name) }

func (s *Store) has(name string) bool { return unix.Access(s.path(name), unix.F_OK) == nil }

// list returns the names that end in suffix.
func (s *Store) list(suffix string) (names []string, _ error) {
	entries, err := os.ReadDir(s.dir.Snapshots())
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			names = append(names, entry.Name())
		}
	}
	return names, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// explain gives a failure the code and the hint that fit its cause.
func explain(doing string, err error) error {
	if known, ok := errors.AsType[*wire.Error](err); ok {
		return known
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return wire.Errorf("disk_full", "cannot %s: the machine's disk is full", doing).Hintf(freeHint)
	case errors.Is(err, errDamaged):
		return wire.Errorf("snapshot_damaged", "cannot %s: %v", doing, errDamaged).Hintf("Use another, and remove this one with `draftbox snap rm`.")
	}
	return fmt.Errorf("%s: %w", doing, err)
}

func errNone(id string) error {
	return wire.Errorf(wire.CodeNotFound, "the machine holds no snapshot or review %s", id).
		Hintf("See `draftbox snap ls`. A review ends with a restore or a sync, or after %d newer ones: look at the changes again.", wire.MaxReviews)
}

const (
	// keepLoaded is how long manifests stay in memory, since their files are read one call at a time.
	keepLoaded = 5 * time.Second
	maxLoaded  = 4
)

// load returns the manifest of a snapshot or a review, which must not be changed.
func (s *Store) load(name string) (*manifest, error) {
	s.mu.Lock()
	m := s.loaded[name]
	s.mu.Unlock()
	if m == nil || !s.has(name) {
		var err error
		if m, err = readManifest(s.path(name)); errors.Is(err, fs.ErrNotExist) {
			return nil, errNone(strings.TrimSuffix(name, filepath.Ext(name)))
		} else if err != nil {
			return nil, err
		}
	}
	s.remember(name, m)
	return m, nil
}

func (s *Store) remember(name string, m *manifest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded == nil || s.loaded[name] == nil && len(s.loaded) >= maxLoaded {
		s.loaded = map[string]*manifest{}
	}
	s.loaded[name] = m
	if s.forget == nil {
		s.forget = time.AfterFunc(keepLoaded, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.loaded = nil
		})
	}
	s.forget.Reset(keepLoaded)
}

// seen returns the last look, or an empty one. Losing it costs only time.
func (s *Store) seen() *manifest {
	if m, err := s.load(seenFile); err == nil {
		return m
	}
	return new(manifest)
}

// setSeen notes a look, which place puts at a path. If that fails there is none.
func (s *Store) setSeen(m *manifest, place func(path string) error) error {
	scratch := s.path(seenFile + scratchSuffix)
	// Not by renaming over the old one, which makes ext4 write the new one out.
	if err := errors.Join(unlessAbsent(os.Remove(s.path(seenFile))), unlessAbsent(os.Remove(scratch))); err != nil {
		return err
	}
	if place(scratch) != nil || os.Rename(scratch, s.path(seenFile)) != nil {
		return unlessAbsent(os.Remove(scratch))
	}
	s.remember(seenFile, m)
	return nil
}

func (m *manifest) write(path string) error {
	data, err := m.encode()
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// syncAll syncs at once, so that one commit of the journal serves many.
func syncAll(open func(path string) (*os.File, error), paths ...string) error {
	var syncs errgroup.Group
	syncs.SetLimit(32)
	for _, path := range paths {
		syncs.Go(func() error {
			file, err := open(path)
			if err != nil {
				return err
			}
			return errors.Join(file.Sync(), file.Close())
		})
	}
	return syncs.Wait()
}

// anchors lists what must be on disk for the store to be found after a power cut.
func (s *Store) anchors() []string {
	if s.anchored {
		return nil
	}
	return []string{s.dir.Label(), string(s.dir), filepath.Dir(string(s.dir))}
}

// Bytes is the space that the store holds. What forks share is divided among them.
func (s *Store) Bytes() (total int64, _ error) {
	names, err := s.list("")
	for _, name := range names {
		var st unix.Stat_t
		if unix.Lstat(s.path(name), &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
			total += st.Blocks * 512 / max(int64(st.Nlink), 1)
		}
	}
	return total, err
}

// enter makes the store if need be, and opens the sandbox's folder.
func (s *Store) enter() (*os.File, error) {
	if err := os.Mkdir(s.dir.Snapshots(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.Open(string(s.dir))
}
