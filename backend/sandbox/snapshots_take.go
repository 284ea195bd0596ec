package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// taking is a snapshot under way. Only its middle step, on the machine, can do
// without the box's lock.
type taking struct {
	snapshot
	of      record
	base    *draft.Base
	earlier timeline
	// unless is the snapshot that will do if the writes are the same.
	unless snapshot
	// needless says that they were.
	needless bool
}

func (s *Service) beginSnapshot(b *box, reason string) (*taking, error) {
	r := b.row()
	if err := r.needFrozen("take a snapshot of"); err != nil {
		return nil, err
	}
	t := &taking{snapshot: newSnapshot(r, reason), of: r}
	var err error
	if t.base, err = s.base(r); err != nil {
		return nil, err
	}
	if t.earlier, err = s.timeline(r.ID); err != nil {
		return nil, err
	}
	like := t.earlier.newest()
	if restored, ok := t.earlier.find(b.snapshots.restored); ok && reason == api.SnapshotRun {
		like = restored
	}
	if !t.named() && s.sameBase(r, t.base, like) {
		t.unless = like
	}
	last, err := s.Store.ListRuns(s.ctx, db.ListRunsParams{SandboxID: r.ID, Limit: 1})
	if run := new(api.Run); len(last) > 0 && json.Unmarshal(last[0], run) == nil {
		t.Run = run.ID
	}
	return t, err
}

func (s *Service) takeOnMachine(t *taking) error {
	if err := fault.At("snapshot.begin"); err != nil {
		return err
	}
	stacks := s.writes(t.of).Base
	taken, err := machine.Call(s.ctx, s.Machine, t.of.ID, wire.TakeSnapshot, wire.Take{
		SnapshotRef: wire.SnapshotRef{Sandbox: t.of.ID, Snapshot: t.ID}, Unless: t.unless.ID, Layers: slices.Concat(stacks.Draft, stacks.Git, t.of.SetupLayers),
	})
	if err != nil {
		return err
	}
	t.Bytes, t.needless = max(taken.Bytes, 0), taken.Snapshot != t.ID
	if t.needless && (taken.Snapshot == "" || taken.Snapshot != t.unless.ID) {
		return api.Errorf(api.CodeInternal, "the machine answered with a snapshot that was not asked for").Hintf("Run `draftbox shutdown`, and try again.")
	}
	return nil
}

// recordSnapshot makes a snapshot that the machine has count, and drops those that it pushes out.
func (s *Service) recordSnapshot(b *box, t *taking) error {
	if err := fault.At("snapshot.record"); err != nil {
		return err
	}
	// The order must hold if the clock steps back.
	t.CreatedAt = time.Now().UTC()
	if newest := t.earlier.newest().CreatedAt; !t.CreatedAt.After(newest) {
		t.CreatedAt = newest.Add(1)
	}
	if t.named() {
		t.Name = cmp.Or(t.Name, t.earlier.nextName("snap-"))
	} else {
		t.Name = t.earlier.nextName(autoStem)
	}
	err := s.writeTimeline(b, append(timeline{t.snapshot}, t.earlier...), func(tx store.Tx) error {
		if err := t.insert(tx, t.of.ID, t.base); err != nil {
			return err
		}
		return s.events.Add(tx, t.of.target(), b.signed(t.of.eventAbout(api.EventSnapshotCreated, t.Name)))
	})
	if err == nil {
		b.snapshots.restored = ""
	}
	return err
}

// finishSnapshot does the rest with the box's lock held throughout.
func (s *Service) finishSnapshot(b *box, t *taking) (snapshot, error) {
	release := b.snapshots.hold(t.ID)
	err := s.takeOnMachine(t)
	if err == nil && !t.needless {
		err = s.recordSnapshot(b, t)
	}
	if release(); err != nil {
		s.tidyLater(b)
		return snapshot{}, err
	}
	if !t.needless {
		return t.snapshot, nil
	}
	if !t.unless.named() && kindOf(t.Reason) == kindUndo && kindOf(t.unless.Reason) != kindUndo {
		// It is now the way back, which snapshots after runs must not push out.
		t.unless.Reason = t.Reason
		t.earlier[0] = t.unless
		err = s.writeTimeline(b, t.earlier, func(tx store.Tx) error { return t.unless.update(tx, t.of.ID) })
	}
	return t.unless, err
}

// autoSnapshot returns a snapshot of the present: the newest one, if nothing
// has changed since. It needs the box's lock.
func (s *Service) autoSnapshot(b *box, reason string) (api.Snapshot, error) {
	t, err := s.beginSnapshot(b, reason)
	if err != nil {
		return api.Snapshot{}, err
	}
	n, err := s.finishSnapshot(b, t)
	return n.api(), err
}
