//go:build linux

package supervisor

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/snapshot"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

func (g *guest) handleSnapshots(h wire.Handlers) {
	wire.TakeSnapshot.Handle(h, g.takeSnapshot)
	wire.RestoreSnapshot.Handle(h, g.restoreSnapshot)
	wire.ForkSnapshot.Handle(h, g.forkSnapshot)
	wire.KeepSnapshots.Handle(h, g.keepSnapshots)
	wire.ScanSnapshot.HandleStream(h, g.scanSnapshot)
	wire.SnapshotBytes.Handle(h, g.snapshotBytes)
	wire.PutWrites.HandleStream(h, g.putWrites)
}

func (s *sandbox) snapshots() *snapshot.Store {
	if s.store.Load() == nil {
		s.store.CompareAndSwap(nil, snapshot.New(s.dir, freeFloor))
	}
	return s.store.Load()
}

// sweep frees space after the reply.
func (g *guest) sweep(s *sandbox) {
	g.chores.Go(func() { g.warn("free the space of snapshots", s.snapshots().Sweep()) })
}

// endReviews may be called with the lock of s.
func (g *guest) endReviews(s *sandbox) error {
	defer g.sweep(s)
	return s.snapshots().EndReviews()
}

func (g *guest) holderOf(ref wire.SnapshotRef) (*sandbox, error) {
	s, err := g.sandbox(ref.Sandbox, false)
	return s, cmp.Or(err, checkID(ref.Snapshot))
}

func (g *guest) takeSnapshot(ctx context.Context, take wire.Take) (wire.Taken, error) {
	s, err := g.holderOf(take.SnapshotRef)
	if err == nil && take.Unless != "" {
		err = checkID(take.Unless)
	}
	if err != nil {
		return wire.Taken{}, err
	}
	defer g.sweep(s)
	if take.Review {
		return s.snapshots().Review(ctx, take.Snapshot, take.Skip, writers{g: g, s: s})
	}
	return s.snapshots().Take(ctx, take.Snapshot, take.Unless, g.writers(s), func() error { return g.awaitSynced(take.Layers) })
}

func (g *guest) restoreSnapshot(_ context.Context, ref wire.SnapshotRef) (wire.Nothing, error) {
	s, err := g.holderOf(ref)
	if err != nil {
		return wire.Nothing{}, err
	}
	defer g.sweep(s)
	return wire.Nothing{}, s.snapshots().Restore(ref.Snapshot, func() (func(), error) {
		s.mu.Lock()
		if s.running.Load() != nil {
			s.mu.Unlock()
			return nil, wire.Errorf(wire.CodeNotRunning, "the sandbox is running").Hintf("Stop it with `draftbox stop`, and try again.")
		}
		return s.mu.Unlock, nil
	})
}

func (g *guest) forkSnapshot(_ context.Context, fork wire.ForkTo) (wire.Nothing, error) {
	from, err := g.holderOf(fork.From)
	if err != nil {
		return wire.Nothing{}, err
	}
	to, err := g.sandbox(fork.Spec.ID, true)
	if err != nil {
		return wire.Nothing{}, err
	}
	// A manager that has lost this call removes the fork, which must not appear after that.
	to.mu.Lock()
	defer to.mu.Unlock()
	if to.removed || to == from {
		return wire.Nothing{}, errNoSandbox(to.id)
	}
	// It is built in the trash, so that no crash can leave half of it behind.
	scratch := layer.Dir(g.path(trashDir, rand.Text()))
	return wire.Nothing{}, from.snapshots().Fork(fork.From.Snapshot, scratch, to.dir, func(dir layer.Dir) error {
		return writeRecord(dir.Label(), labelOf(fork.Spec))
	})
}

func (g *guest) keepSnapshots(_ context.Context, keep wire.Keep) (wire.Nothing, error) {
	s, err := g.sandbox(keep.Sandbox, false)
	if err != nil {
		return wire.Nothing{}, err
	}
	defer g.sweep(s)
	return wire.Nothing{}, s.snapshots().Keep(keep.Snapshots)
}

func (g *guest) snapshotBytes(_ context.Context, id string) (int64, error) {
	s, err := g.sandbox(id, false)
	if err != nil {
		return 0, err
	}
	return s.snapshots().Bytes()
}

func (g *guest) scanSnapshot(ctx context.Context, ref wire.SnapshotRef, stream *wire.Stream) error {
	if err := checkID(ref.Snapshot); err != nil {
		return err
	}
	return g.scan(ctx, ref, stream)
}

// writes is the draft's writes, now or in a snapshot.
type writes interface {
	Scan(yield func(tree.Entry) error) error
	Read(scanned tree.Entry, w io.Writer) error
	Hash(path string) []byte
}

// writes takes the present ones if ref names no snapshot.
func (g *guest) writes(ref wire.SnapshotRef) (writes, error) {
	s, err := g.sandbox(ref.Sandbox, false)
	if err != nil {
		return nil, err
	} else if ref.Snapshot == "" {
		return s.dir, nil
	} else if err := checkID(ref.Snapshot); err != nil {
		return nil, err
	}
	return s.snapshots().View(ref.Snapshot)
}
