package sandbox

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/draft"
	"github.com/draftbox-dev/draftbox/backend/draft/frozen"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/sandbox/phrase"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/backend/store/db"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/tree"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

const (
	mountPrefix      = "mt_"
	warnMountLacking = "mount_left_out"
)

// sending is what a box needs for mounts that must be sent to its machine.
type sending struct {
	// mu is held while their bases are in use. It comes after the box's lock and before
	// a folder's turn. A run's end takes it alone, since a stop holds the box's lock and waits for that.
	mu sync.Mutex
	// due is set while a write-back waits to start.
	due atomic.Bool
}

func (r record) sendsMounts() bool { return r.remote() && len(r.Mounts) > 0 }

func (r record) writesBack() bool {
	return r.remote() && slices.ContainsFunc(r.Mounts, func(m api.Mount) bool { return m.Mode == modeWritable })
}

func isBaseOf(base *draft.MountBase, m api.Mount) bool {
	return base.Host == string(m.Host) && base.Guest == string(m.Guest) && base.Writable == (m.Mode == modeWritable)
}

func (s *Service) mountBases(r record) (bases []*draft.MountBase, _ error) {
	records, err := s.Store.ListMountBases(s.ctx, r.ID)
	for _, record := range records {
		base, err := draft.UnmarshalMountBase(record)
		if err != nil {
			return nil, err
		}
		bases = append(bases, base)
	}
	return bases, err
}

func putMountBase(r record, base *draft.MountBase) func(store.Tx) error {
	return func(tx store.Tx) error {
		record, err := base.Marshal()
		if err != nil {
			return err
		}
		return tx.PutMountBase(tx.Ctx, db.PutMountBaseParams{SandboxID: r.ID, Name: base.Name, Top: base.Top, Record: record})
	}
}

func (s *Service) mountWrites(r record, base *draft.MountBase) draft.Remote {
	return draft.Remote{Machine: s.Machine, Sandbox: r.ID, Mount: base.Name}
}

// startOnMachine starts a stopped sandbox as r describes it, with its mounts as the host has them now.
func (s *Service) startOnMachine(b *box, r record, spec wire.Spec) ([]wire.Error, error) {
	if !r.sendsMounts() {
		return s.startSpec(r, spec)
	}
	b.sending.mu.Lock()
	defer b.sending.mu.Unlock()
	guest, err := s.Machine.Guest(s.ctx, r.ID)
	if err != nil {
		return nil, err
	}
	if !guest.Sends {
		return nil, api.Errorf(api.CodeUnsupported, "the guest on machine %s is too old to be sent mounts", r.Machine).
			Hintf("Run `draftbox machine stop %s` once your runs have ended, and try again.", r.Machine)
	}
	old, err := s.mountBases(r)
	if err == nil && len(old) > 0 {
		// A crash may have come between a start and its record, and nothing may write while the bases change.
		_, err = machine.Call(s.ctx, s.Machine, r.ID, wire.StopSandbox, r.ID)
	}
	if err != nil {
		return nil, err
	}
	start := mountStart{Service: s, r: r, spec: &spec}
	defer start.release()
	if err := start.prepare(old); err != nil {
		return nil, err
	}
	notes, err := s.startSpec(r, spec)
	return append(start.notes, notes...), err
}

// mountStart gives the spec of one start its mounts.
type mountStart struct {
	*Service
	r        record
	spec     *wire.Spec
	notes    []wire.Error
	writes   []func(store.Tx) error
	releases []func()
}

func (t *mountStart) release() {
	for _, release := range t.releases {
		release()
	}
}

// prepare lays each mount on the host's present files. One that holds writes which
// are not back stays on its old layers, and the next run brings it the host's changes.
func (t *mountStart) prepare(old []*draft.MountBase) error {
	var kept []*draft.MountBase
	for _, base := range old {
		back := t.writeBackMount(t.r, base)
		if back.whole() {
			continue
		}
		if !slices.ContainsFunc(t.r.Mounts, func(m api.Mount) bool { return isBaseOf(base, m) }) {
			return back.refusal(t.r)
		}
		if back.blind {
			return explain(back.err, "cannot look at the writes to the mount "+base.Guest)
		}
		kept = append(kept, base)
	}
	for _, m := range t.r.Mounts {
		source, err := t.viewer(t.r).Mount(string(m.Host))
		if err != nil {
			return err
		}
		var base *draft.MountBase
		if i := slices.IndexFunc(kept, func(base *draft.MountBase) bool { return isBaseOf(base, m) }); i >= 0 {
			base = kept[i]
		} else if base, err = t.freezeMount(m, source); err != nil {
			return err
		}
		if err := t.add(source, base); err != nil {
			return err
		}
	}
	for _, base := range old {
		if !slices.ContainsFunc(t.spec.Sent, func(m wire.SentMount) bool { return m.Name == base.Name }) {
			t.spec.Retired = append(t.spec.Retired, base.Name)
			t.writes = append(t.writes, func(tx store.Tx) error {
				return tx.DeleteMountBase(tx.Ctx, db.DeleteMountBaseParams{SandboxID: t.r.ID, Name: base.Name})
			})
		}
	}
	if len(t.writes) == 0 {
		return nil
	}
	// Or after a power cut nothing would know of the writes.
	return t.Store.WriteDurably(together(t.writes...))
}

// freezeMount sends what the machine lacks, and returns a base with no writes.
func (t *mountStart) freezeMount(m api.Mount, source draft.Mount) (*draft.MountBase, error) {
	door := t.doorOf(source.Dir)
	door.RLock()
	defer door.RUnlock()
	result, release, err := t.layers.Freeze(t.ctx, t.r.ID, frozen.Mount(source))
	if err != nil {
		return nil, err
	}
	t.releases = append(t.releases, release)
	if len(result.Hidden) > 0 {
		t.notes = append(t.notes, *wire.Errorf(warnMountLacking, "the mount %s lacks the hidden %s", m.Guest, phrase.SomeOf(result.Hidden)).
			Hintf("Hidden files never leave this computer."))
	}
	if len(result.Unreadable) > 0 {
		t.notes = append(t.notes, *wire.Errorf(warnMountLacking, "the mount %s lacks %s, which cannot be read", m.Guest, phrase.SomeOf(result.Unreadable)).
			Hintf("Make it readable."))
	}
	base := &draft.MountBase{
		Name: store.NewID(mountPrefix), Host: string(m.Host), Guest: string(m.Guest), File: source.File, Writable: m.Mode == modeWritable, Top: result.Top,
	}
	t.writes = append(t.writes, putMountBase(t.r, base))
	return base, nil
}

func (t *mountStart) add(source draft.Mount, base *draft.MountBase) error {
	stack, err := t.layers.Stack(t.r.ID, base.Top)
	if err != nil {
		return err
	}
	if base.File != "" && stack.Lookup(base.File).Kind != tree.File {
		return api.Errorf(api.CodeInvalidMount, "cannot mount %.300q: it cannot be read", base.Host).Hintf("Make it readable.")
	}
	m := wire.SentMount{Name: base.Name, Target: base.Guest, File: base.File, Writable: base.Writable}
	if m.Layers, err = t.layers.Layers(base.Top); err == nil && base.Writable && base.File == "" {
		m.Protected, err = source.Protected(base, stack)
	}
	t.spec.Sent = append(t.spec.Sent, m)
	return err
}

// followMounts brings the host's changes into the mounts of a running sandbox.
func (s *Service) followMounts(b *box, r record) error {
	if !r.sendsMounts() {
		return nil
	}
	b.sending.mu.Lock()
	defer b.sending.mu.Unlock()
	bases, err := s.mountBases(r)
	for _, base := range bases {
		if err == nil {
			err = s.followMount(r, base)
		}
	}
	if api.IsCode(err, wire.CodeNotRunning) {
		// It has stopped by itself, and the start that follows sends them.
		return nil
	}
	return err
}

func (s *Service) followMount(r record, base *draft.MountBase) error {
	source, err := s.sourceOf(r, base)
	if err != nil {
		return err
	}
	stack, err := s.layers.Stack(r.ID, base.Top)
	if err != nil {
		return err
	}
	now, err := s.lookAt(source)
	if err != nil {
		return err
	}
	defer func() { now.Close() }()
	if len(base.Behind(stack, now)) == 0 {
		return nil
	}
	back := s.writeBackMount(r, base)
	if back.err != nil {
		// Which writes are safe to replace is not known. The run's end tells why.
		return nil
	}
	if back.done != nil && len(back.done.Steps) > 0 {
		later, err := s.lookAt(source)
		if err != nil {
			return err
		}
		now.Close()
		now = later
	}
	// Or after a failure the host's own changes would pass for the sandbox's writes.
	if base.CutOff = base.Writable; base.CutOff {
		if err := s.Store.Write(putMountBase(r, base)); err != nil {
			return err
		}
	}
	if err := base.Follow(s.ctx, s.mountWrites(r, base), stack, now, back.done); err != nil {
		return explain(err, "cannot bring the host's changes to the mount "+base.Guest)
	}
	if err := fault.At("follow.sent"); err != nil {
		return err
	}
	base.CutOff = false
	return s.Store.Write(putMountBase(r, base))
}

func (s *Service) lookAt(source draft.Mount) (*frozen.Present, error) {
	door := s.doorOf(source.Dir)
	door.RLock()
	defer door.RUnlock()
	return frozen.Look(s.ctx, frozen.Mount(source))
}

// sourceOf refuses a folder that has become a file, and a file that has become a folder.
func (s *Service) sourceOf(r record, base *draft.MountBase) (draft.Mount, error) {
	source, err := s.viewer(r).Mount(base.Host)
	if err == nil && source.File != base.File {
		err = api.Errorf(api.CodeInvalidMount, "cannot mount %.300q: it has changed between a file and a folder", base.Host).
			Hintf("Put it back, or run `draftbox stop %s` first.", r.Name)
	}
	return source, err
}
