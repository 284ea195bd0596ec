package sandbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// takeBack returns the write that takes an apply of owner out of the frozen bases
// of r: the present one and its snapshots'. It needs the locks of both boxes.
func (s *Service) takeBack(ctx context.Context, owner, r record, a *draft.Application) (func(store.Tx) error, error) {
	all, err := s.timeline(r.ID)
	if err != nil {
		return nil, err
	}
	var writes []func(store.Tx) error
	// One with no ID stands for the present.
	for _, n := range append(all, snapshot{Tops: *r.Frozen}) {
		base, err := s.baseAt(r, n.ID)
		if err != nil {
			return nil, err
		} else if !base.Holds(a) && (r.ID != owner.ID || n.ID != "") {
			continue
		}
		stack, err := s.stackOf(r, n.Tops)
		if err == nil {
			err = base.TakeBack(ctx, a, stack, n.Tops.Draft)
		}
		if err == nil && r.ID != owner.ID {
			err = s.blobs(r).Borrow(s.blobs(owner), base)
		}
		if err != nil {
			return nil, err
		}
		if n.ID == "" {
			writes = append(writes, putBase(r.ID, base))
			continue
		}
		writes = append(writes, func(tx store.Tx) error {
			return tx.DeleteSnapshot(tx.Ctx, db.DeleteSnapshotParams{SandboxID: r.ID, ID: n.ID})
		}, func(tx store.Tx) error { return n.insert(tx, r.ID, base) })
	}
	return together(writes...), nil
}

// takeBackInForks needs the lock of owner's box, and not the project's turn. It locks
// only sandboxes that descend from owner, so two undos cannot wait for each other.
func (s *Service) takeBackInForks(owner record, a *draft.Application) (warnings []string) {
	seen := map[string]bool{owner.ID: true}
	// Again for any that was forked meanwhile.
	for known := 0; known < len(seen); {
		known = len(seen)
		for _, b := range s.boxes() {
			r := b.row()
			if seen[r.ID] || r.Frozen == nil || r.Project != owner.Project {
				continue
			}
			seen[r.ID] = true
			if err := s.takeBackInFork(owner, b, a); err != nil {
				warnings = append(warnings, fmt.Sprintf("sandbox %s may still count these changes as applied: %v", r.Name, err))
			}
		}
	}
	return warnings
}

func (s *Service) takeBackInFork(owner record, b *box, a *draft.Application) error {
	bases, err := s.Store.ListBasesOf(s.ctx, b.row().ID)
	if err != nil || !slices.ContainsFunc(bases, func(record []byte) bool {
		base, err := draft.UnmarshalBase(record)
		return err == nil && base.Holds(a)
	}) {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.boxByID(b.row().ID) != b {
		return nil
	}
	defer s.pruneBlobs(b.row())
	write, err := s.takeBack(s.ctx, owner, b.row(), a)
	if err != nil {
		return err
	}
	return s.save(b, update{durable: true, also: write})
}
