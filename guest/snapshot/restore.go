//go:build linux

package snapshot

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	// stageSuffix marks a folder in which a restore builds files, and leaves those that it replaced.
	stageSuffix = ".stage"
	// manySyncs is the number of files past which syncing the whole disk is quicker.
	manySyncs = 256
)

// Restore makes the writes those of a snapshot, and ends the reviews. It calls
// hold, which must keep the sandbox stopped until release.
//
// Files get their mtimes back too. Sources and what was built from them are
// restored together, so only those times tell make what is up to date, and git
// notices by the ctime.
func (s *Store) Restore(id string, hold func() (release func(), err error)) error {
	s.work.Lock()
	defer s.work.Unlock()
	release, err := hold()
	if err == nil {
		defer release()
		err = explain("restore the snapshot", s.restore(id, "restore"))
	}
	if err != nil && !s.has(restoringFile) {
		cause := wire.AsError(err)
		return &wire.Error{Code: wire.CodeUntouched, Message: cause.Message, Hint: cause.Hint}
	}
	return err
}

// restore labels its steps with area.
func (s *Store) restore(id, area string) error {
	m, err := s.load(id + snapshotSuffix)
	if err != nil {
		return err
	}
	r := &restorer{packs: s.packs(s.floor), seen: s.seen()}
	defer r.packs.close()
	if s.has(restoringFile) {
		// The sandbox is of no use until this is done.
		r.packs.floor = 0
	}
	if r.root, err = s.enter(); err != nil {
		return err
	}
	defer r.root.Close()
	stage := s.path(rand.Text() + stageSuffix)
	if err := os.Mkdir(stage, 0o700); err != nil {
		return err
	}
	defer s.swept.Store(false)
	if r.stage, err = os.Open(stage); err != nil {
		return err
	}
	defer r.stage.Close()
	r.prepare(m)
	err = steps(
		step{area + ".stage", r.planAll},
		step{area + ".staged", func() error { return os.WriteFile(s.path(restoringFile), nil, 0o600) }},
	)
	if err != nil {
		return errors.Join(err, os.RemoveAll(stage))
	}
	return steps(
		step{area + ".reviews", s.EndReviews},
		step{area + ".swap", func() error { return r.swap(area) }},
		step{area + ".folders", r.dressFolders},
		step{area + ".sync", r.sync},
		step{area + ".done", func() error {
			if seen, err := r.look(); err == nil {
				_ = s.setSeen(seen, seen.write)
			}
			return os.Remove(s.path(restoringFile))
		}},
	)
}

func (r *restorer) planAll() error {
	_, err := r.plan(r.root, "")
	for _, anchor := range r.anchors {
		err = errors.Join(err, unix.Unlinkat(layer.FD(r.stage), anchor, 0))
	}
	return err
}

// swap only renames. What it takes away is left on the stage.
func (r *restorer) swap(area string) error {
	stage := layer.FD(r.stage)
	for i, m := range r.moves {
		if i == 1 {
			if err := fault.At(area + ".swapping"); err != nil {
				return err
			}
		}
		err := r.in(m.path, func(dir *os.File, name string) error {
			if m.staged == "" {
				if err := unix.Unlinkat(layer.FD(dir), name, 0); !errors.Is(err, unix.EISDIR) {
					return unlessAbsent(err)
				}
				return unix.Renameat(layer.FD(dir), name, stage, r.newName())
			}
			if err := unix.Renameat2(stage, m.staged, layer.FD(dir), name, unix.RENAME_EXCHANGE); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return unix.Renameat(stage, m.staged, layer.FD(dir), name)
		})
		if err != nil {
			return &fs.PathError{Op: "replace", Path: m.path, Err: err}
		}
	}
	return nil
}

func (r *restorer) dressFolders() error {
	for _, f := range r.folders {
		if err := r.in(f.Path, func(dir *os.File, name string) error { return f.dress(dir, name, f.had) }); err != nil {
			return &fs.PathError{Op: "set the mode of", Path: f.Path, Err: err}
		}
	}
	return nil
}

func (r *restorer) sync() error {
	if len(r.unsynced) > manySyncs {
		return unix.Syncfs(layer.FD(r.root))
	}
	// The store has just changed, so syncing it commits all earlier changes of names and modes.
	paths := append(r.unsynced, "", layer.Dir("").Snapshots()) //nolint:gocritic // This is the list's last use.
	return syncAll(func(path string) (*os.File, error) { return openPath(r.root, path) }, paths...)
}

// look describes the restored writes, so that the next snapshot need not read them.
func (r *restorer) look() (*manifest, error) {
	for _, n := range r.built {
		err := r.in(n.Path, func(dir *os.File, name string) error {
			st, err := lstat(dir, name)
			n.Inode, n.Changed = st.Ino, st.Ctim.Nano()
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	now, unreliable := tick(), inMemory(r.root)
	for i := range r.nodes {
		n := &r.nodes[i]
		if n.Unsure = n.is(unix.S_IFREG) && (unreliable || recent(n.Changed, now)); !n.is(unix.S_IFREG) {
			n.Inode = 0
		}
	}
	return newManifest(r.nodes), nil
}

// Fork makes the sandbox's folder to, which holds a snapshot, restored. It is
// built at scratch, where label adds to it, and appears whole or not at all.
func (s *Store) Fork(id string, scratch, to layer.Dir, label func(layer.Dir) error) (err error) {
	defer func() { err = explain("fork the snapshot", err) }()
	parent := filepath.Dir(string(to))
	if New(to, 0).has(id + snapshotSuffix) {
		return syncAll(os.Open, parent)
	}
	fork := New(scratch, s.floor)
	placed := false
	err = steps(
		step{"fork.begin", func() error {
			return errors.Join(os.Mkdir(string(scratch), 0o700), os.Mkdir(scratch.Snapshots(), 0o700))
		}},
		step{"fork.link", func() error { return errors.Join(s.lend(id, fork), label(scratch)) }},
		step{"fork.restore", func() error { return errors.Join(fork.restore(id, "fork"), syncAll(os.Open, scratch.Label())) }},
		step{"fork.commit", func() error {
			err := unix.Renameat2(unix.AT_FDCWD, string(scratch), unix.AT_FDCWD, string(to), unix.RENAME_NOREPLACE)
			placed = err == nil
			return err
		}},
		step{"fork.committed", func() error { return syncAll(os.Open, parent) }},
	)
	if err != nil && placed {
		_ = os.Rename(string(to), string(scratch))
	}
	if err != nil {
		_ = os.RemoveAll(string(scratch))
	}
	return err
}

// lend links a snapshot and its packs into another store.
func (s *Store) lend(id string, to *Store) error {
	s.work.Lock()
	defer s.work.Unlock()
	name := id + snapshotSuffix
	m, err := s.load(name)
	if err != nil {
		return err
	}
	for pack := range m.Uses {
		if err := os.Link(s.path(pack.name()), to.path(pack.name())); errors.Is(err, fs.ErrNotExist) {
			return errDamaged
		} else if err != nil {
			return err
		}
	}
	to.remember(name, m)
	return os.Link(s.path(name), to.path(name))
}
