package sandbox

import (
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
)

// Snapshots lists a sandbox's snapshots, newest first.
func (s *Service) Snapshots(caller auth.Caller, name string) ([]api.Snapshot, error) {
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return nil, err
	}
	all, err := s.timeline(b.row().ID)
	list := []api.Snapshot{}
	for _, n := range all {
		list = append(list, n.api())
	}
	return list, err
}

// CreateSnapshot takes a snapshot that stays until it is removed.
func (s *Service) CreateSnapshot(caller auth.Caller, ref Ref, request api.CreateSnapshot) (api.Snapshot, error) {
	b, err := s.lockToWork(caller, auth.Work, ref)
	if err != nil {
		return api.Snapshot{}, err
	}
	defer b.mu.Unlock()
	name := request.Name
	if name != "" && (!validName.MatchString(name) || strings.HasPrefix(name, snapshotPrefix)) {
		return api.Snapshot{}, api.Errorf(api.CodeInvalidRequest, "%.80q cannot be a snapshot's name", name).
			Hintf("Use up to 63 letters, digits, '.', '_' and '-'. Start with a letter or a digit, and not with %s.", snapshotPrefix)
	}
	t, err := s.beginSnapshot(b, api.SnapshotNamed)
	if err != nil {
		return api.Snapshot{}, err
	}
	if _, taken := t.earlier.find(name); taken {
		return api.Snapshot{}, api.Errorf(api.CodeNameTaken, "sandbox %s has a snapshot named %s already", t.of.Name, name).
			Hintf("Choose another name, or remove it with `draftbox snap rm %s %s`.", t.of.Name, name)
	}
	if len(t.earlier.named()) >= maxNamedSnapshots {
		return api.Snapshot{}, api.Errorf(api.CodeTooLarge, "sandbox %s has %d named snapshots already", t.of.Name, maxNamedSnapshots).
			Hintf("Remove some with `draftbox snap rm %s SNAP`.", t.of.Name)
	}
	if err := s.checkCap("take a snapshot"); err != nil {
		return api.Snapshot{}, err
	}
	t.Name, t.OwnerNamed = name, caller.Role == api.Owner
	n, err := s.finishSnapshot(b, t)
	return n.api(), err
}

// RemoveSnapshot deletes a snapshot, and frees what no other holds.
func (s *Service) RemoveSnapshot(caller auth.Caller, ref Ref, name string) error {
	// It may be what makes room for a restore to finish.
	b, err := s.lockAsIs(caller, auth.Work, ref)
	if err != nil {
		return err
	}
	err = s.deleteSnapshot(b, caller, name)
	if b.mu.Unlock(); err == nil {
		s.warn("free a snapshot's space", s.tidy(b))
	}
	return err
}

func (s *Service) deleteSnapshot(b *box, caller auth.Caller, name string) error {
	r := b.row()
	n, err := s.findSnapshot(r, name)
	switch {
	case err != nil:
		return err
	case n.OwnerNamed && caller.Role != api.Owner:
		return errOwnersSnapshot(r, n)
	case n.ID == r.Pending:
		return r.usable("remove that snapshot of")
	}
	return s.Store.WriteDurably(func(tx store.Tx) error {
		if err := tx.DeleteSnapshot(tx.Ctx, db.DeleteSnapshotParams{SandboxID: r.ID, ID: n.ID}); err != nil {
			return err
		}
		return s.events.Add(tx, r.target(), b.signed(r.eventAbout(api.EventSnapshotRemoved, n.Name)))
	})
}

func errOwnersSnapshot(r record, n snapshot) error {
	return api.Errorf(api.CodeForbidden, "the owner named the snapshot %s of sandbox %s, so an agent cannot delete it", n.Name, r.Name).
		Hintf("Ask the owner to run `draftbox snap rm %s %s`.", r.Name, n.Name)
}

// guardOwnersSnapshots keeps an agent from deleting with a sandbox what it cannot delete alone.
func (s *Service) guardOwnersSnapshots(caller auth.Caller, r record) error {
	if caller.Role == api.Owner {
		return nil
	}
	all, err := s.timeline(r.ID)
	if i := slices.IndexFunc(all, func(n snapshot) bool { return n.OwnerNamed }); i >= 0 {
		return errOwnersSnapshot(r, all[i])
	}
	return err
}

// namedSnapshots counts those that would be lost with a sandbox.
func (s *Service) namedSnapshots(r record) (int, error) {
	if r.Frozen == nil {
		return 0, nil
	}
	all, err := s.timeline(r.ID)
	return len(all.named()), err
}

// stateOf finds what NAME or NAME@SNAP stands for. [Service.baseAt] has its base
// record. Without SNAP, read it within [Service.steadily].
func (s *Service) stateOf(caller auth.Caller, ref string) (record, frozenBase, draft.Remote, error) {
	name, snap, past := strings.Cut(ref, "@")
	b, err := s.find(caller, auth.Look, name)
	if err != nil {
		return record{}, frozenBase{}, draft.Remote{}, err
	}
	r, err := s.settled(b)
	if err == nil {
		err = r.needFrozen("compare")
	}
	var n snapshot
	if err == nil && past {
		n, err = s.findSnapshot(r, snap)
		n.putIn(&r)
	}
	if err != nil {
		return record{}, frozenBase{}, draft.Remote{}, err
	}
	writes := s.writes(r)
	writes.Snapshot = n.ID
	return r, *r.Frozen, writes, nil
}
