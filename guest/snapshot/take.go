//go:build linux

package snapshot

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Live is the processes that may write while a snapshot is taken.
type Live interface {
	Mapped() (Mapped, error)
	// Pause holds them still until resume is called. It returns no resume if none
	// has run since the first call of Mapped.
	Pause() (resume func(), err error)
}

// maxPause is how long processes may be kept from running.
const maxPause = 10 * time.Second

// Take saves the writes as the snapshot id, unless they are as the snapshot
// unless has them. It counts as taken only once ready has returned.
func (s *Store) Take(ctx context.Context, id, unless string, live Live, ready func() error) (_ wire.Taken, err error) {
	s.work.Lock()
	defer s.work.Unlock()
	defer func() { err = explain("take the snapshot", err) }()
	name := id + snapshotSuffix
	if s.has(name) {
		return wire.Taken{Snapshot: id}, errors.Join(ready(), syncAll(os.Open, s.dir.Snapshots()))
	}
	a, err := s.attempt(name)
	if err != nil {
		return wire.Taken{}, err
	}
	defer a.close()

	earlier := []*manifest{s.seen()}
	last, _ := s.load(unless + snapshotSuffix)
	if last != nil && last != earlier[0] {
		earlier = append(earlier, last)
	}
	m, err := capture(ctx, a.root, a.packs, earlier, live)
	if err != nil {
		return wire.Taken{}, err
	}
	if last != nil && sameState(last.nodes, m.nodes) {
		if !slices.EqualFunc(earlier[0].nodes, m.nodes, func(a, b node) bool { return a.sameStat(&b) && a.Unsure == b.Unsure }) || earlier[0].Boot != m.Boot {
			err = s.setSeen(m, m.write)
		}
		return wire.Taken{Snapshot: unless}, errors.Join(err, ready())
	}
	if err := s.commit(name, m, a.packs, ready); err != nil {
		return wire.Taken{}, err
	}
	// An older look is still true of the files that it vouches for.
	_ = s.setSeen(m, func(path string) error { return os.Link(s.path(name), path) })
	return wire.Taken{Snapshot: id, Bytes: a.keep(m)}, nil
}

// capture copies while the processes run, and pauses them only for what changed meanwhile.
func capture(ctx context.Context, root *os.File, packs *packs, earlier []*manifest, live Live) (*manifest, error) {
	if err := fault.At("snapshot.copy"); err != nil {
		return nil, err
	}
	first := look{ctx: ctx, packs: packs, earlier: earlier, rough: true}
	m, err := first.walk(root, allParts, live)
	if err != nil {
		return nil, err
	}
	resume, err := live.Pause()
	if err != nil || resume == nil && !first.missed {
		return m, err
	} else if resume == nil {
		resume = func() {}
	}
	// On a timer, since the look may be waiting for the disk.
	paused, cancel := context.WithTimeout(ctx, maxPause)
	resumed := make(chan struct{})
	context.AfterFunc(paused, func() { resume(); close(resumed) })
	defer func() { cancel(); <-resumed }()
	if err := fault.At("snapshot.paused"); err != nil {
		return nil, err
	}
	second := look{ctx: paused, packs: packs, earlier: append([]*manifest{m}, earlier...)}
	m, err = second.walk(root, allParts, live)
	if errors.Is(paused.Err(), context.DeadlineExceeded) {
		return nil, wire.Errorf("sandbox_busy", "the sandbox writes more than can be copied in a pause of %s", maxPause).
			Hintf("Try again when it is quieter, or stop it first.")
	}
	return m, errors.Join(err, paused.Err())
}

// sameState reports whether restoring either would give the same.
func sameState(a, b []node) bool {
	isSocket := func(n node) bool { return n.is(unix.S_IFSOCK) }
	return slices.EqualFunc(slices.DeleteFunc(slices.Clone(a), isSocket), slices.DeleteFunc(slices.Clone(b), isSocket), func(a, b node) bool {
		return a.Path == b.Path && a.First == b.First && a.sameLook(&b) && a.sameContent(&b)
	})
}

// commit gives a manifest its name once all that it needs is on disk.
func (s *Store) commit(name string, m *manifest, packs *packs, ready func() error) error {
	scratch := s.path(name + scratchSuffix)
	needed := append(s.anchors(), scratch)
	if m.Uses[packs.id] != nil {
		needed = append(needed, packs.file.Name())
	}
	return steps(
		step{"snapshot.manifest", func() error { return m.write(scratch) }},
		step{"snapshot.sync", func() error { return errors.Join(syncAll(os.Open, needed...), ready()) }},
		step{"snapshot.commit", func() error { return os.Rename(scratch, s.path(name)) }},
		step{"snapshot.committed", func() error {
			err := syncAll(os.Open, s.dir.Snapshots())
			s.anchored = s.anchored || err == nil
			return err
		}},
	)
}

type step struct {
	label string
	do    func() error
}

func steps(all ...step) error {
	for _, s := range all {
		if err := fault.At(s.label); err != nil {
			return err
		}
		if err := s.do(); err != nil {
			return err
		}
	}
	return nil
}
