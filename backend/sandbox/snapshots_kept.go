package sandbox

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	maxNamedSnapshots = 100
	// autoStem starts the names of automatic snapshots.
	autoStem = "auto-"
)

// snapshotKind groups the snapshots that push each other out.
type snapshotKind int

const (
	kindNamed snapshotKind = iota
	kindRun
	kindUndo
	kindFork
)

var keptOfKind = map[snapshotKind]int{kindRun: 20, kindUndo: 10, kindFork: 5}

func kindOf(reason string) snapshotKind {
	switch reason {
	case api.SnapshotRun:
		return kindRun
	case api.SnapshotRestore, api.SnapshotSync, api.SnapshotDiscard:
		return kindUndo
	case api.SnapshotFork:
		return kindFork
	}
	return kindNamed
}

// surplus lists the automatic snapshots that are past their kind's count, less the spared ones.
func (t timeline) surplus(spared []string) (surplus timeline) {
	seen := map[snapshotKind]int{}
	for _, n := range t {
		kind := kindOf(n.Reason)
		if seen[kind]++; kind != kindNamed && seen[kind] > keptOfKind[kind] && !slices.Contains(spared, n.ID) {
			surplus = append(surplus, n)
		}
	}
	return surplus
}

// snapshotting is what a box knows of its snapshots beyond their rows.
type snapshotting struct {
	// These three need the box's lock. restoring is the snapshot that a restore is
	// about to use, and restored one that was restored after the newest was taken.
	restoring, restored string
	// unsettled is when a restore was last left unfinished.
	unsettled time.Time

	// mu is held while the machine deletes snapshots, so that it gets no list
	// that lacks one under way. Whoever holds it takes no other lock.
	mu   sync.Mutex
	held map[string]bool
	// toTidy is set while a tidying waits.
	toTidy atomic.Bool
	// changes counts what may have changed the space that they hold.
	changes atomic.Int64

	afterRuns afterRuns
}

// hold keeps a snapshot, with or without a row, until it is released.
func (n *snapshotting) hold(id string) (release func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.held == nil {
		n.held = map[string]bool{}
	}
	n.held[id] = true
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.held, id)
	}
}

// writeTimeline makes the change that leaves a sandbox's snapshots as given,
// and drops the surplus with it. It needs the box's lock.
func (s *Service) writeTimeline(b *box, all timeline, change func(store.Tx) error) error {
	r := b.row()
	surplus := all.surplus([]string{r.Pending, b.snapshots.restoring})
	err := s.Store.WriteDurably(func(tx store.Tx) error {
		for _, n := range surplus {
			if err := tx.DeleteSnapshot(tx.Ctx, db.DeleteSnapshotParams{SandboxID: r.ID, ID: n.ID}); err != nil {
				return err
			}
		}
		return change(tx)
	})
	if b.snapshots.changes.Add(1); err == nil && len(surplus) > 0 {
		s.tidyLater(b)
	}
	return err
}

// tidy has the machine delete the snapshots that have no row.
func (s *Service) tidy(b *box) error {
	b.snapshots.mu.Lock()
	defer b.snapshots.mu.Unlock()
	defer b.snapshots.changes.Add(1)
	b.snapshots.toTidy.Store(false)
	id := b.row().ID
	all, err := s.timeline(id)
	if err != nil {
		return err
	}
	keep := wire.Keep{Sandbox: id, Snapshots: slices.Collect(maps.Keys(b.snapshots.held))}
	for _, n := range all {
		keep.Snapshots = append(keep.Snapshots, n.ID)
	}
	if _, err = machine.Call(s.ctx, s.Machine, id, wire.KeepSnapshots, keep); b.row().State == api.Removing {
		return nil
	}
	return err
}

func (s *Service) tidyLater(b *box) {
	if !b.snapshots.toTidy.Swap(true) {
		s.spawn(func() { s.warn("delete old snapshots", s.tidy(b)) })
	}
}
