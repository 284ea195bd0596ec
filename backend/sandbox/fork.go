package sandbox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
	"github.com/draftbox-dev/draftbox/backend/store"
	"github.com/draftbox-dev/draftbox/guest/fault"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Fork makes a sandbox with the settings of another, and the state that it has
// or had at a snapshot, and starts it. If that fails, nothing is left.
func (s *Service) Fork(ctx context.Context, caller auth.Caller, ref Ref, request api.Fork) (api.Sandbox, error) {
	source, err := s.lockToWork(caller, auth.Work, ref)
	if err != nil {
		return api.Sandbox{}, err
	}
	b, err := s.fork(ctx, caller, source, request)
	if source.mu.Unlock(); err != nil {
		return api.Sandbox{}, err
	}
	return s.startCopy(b)
}

func (s *Service) fork(ctx context.Context, caller auth.Caller, source *box, request api.Fork) (_ *box, err error) {
	from := source.row()
	if err := cmp.Or(from.refuseBorrower(caller), from.needFrozen("fork"), checkName(request.Name), s.checkRoom(request.Name)); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkForkLeave(ctx, caller, from), s.checkCap("fork a sandbox")); err != nil {
		return nil, err
	}
	seat, err := s.seatBeside(ctx, from)
	if err != nil {
		return nil, err
	}
	defer leaveOnFailure(seat, &err)
	if request.Snapshot == "" {
		present, err := s.autoSnapshot(source, api.SnapshotFork)
		if err != nil {
			return nil, err
		}
		request.Snapshot = present.ID
	}
	n, err := s.findSnapshot(from, request.Snapshot)
	if err != nil {
		return nil, err
	}
	r := record{
		ID: store.NewID(sandboxPrefix), Name: request.Name, Project: from.Project, State: api.Creating,
		CreatedBy: caller.ID, CreatedAt: time.Now().UTC(), config: from.config, seat: seat,
	}
	r.CreatedAs, r.Trial, r.Default = caller.Holder, false, false
	r.SetupRan, r.Lease = false, nil
	r.SharedWith, r.Agent = nil, from.Agent.forFork()
	n.putIn(&r)
	if err := s.mintSecrets(ctx, &r, true); err != nil {
		return nil, err
	}
	return s.copySnapshot(source, n, r)
}

// checkForkCeiling keeps an agent from multiplying what the owner gave one sandbox.
func (s *Service) checkForkCeiling(ctx context.Context, caller auth.Caller, r record) error {
	if caller.Role == api.Owner {
		return nil
	}
	guest, err := s.Machine.Guest(ctx, r.ID)
	if err != nil {
		return err
	}
	ceiling, err := s.profiles.Named(caller.Ceiling)
	if err != nil {
		return err
	}
	l := r.Limits
	p := profile.Profile{
		Name: r.Profile, Net: r.netMode(), Allow: r.Allow, ReadOnly: r.ReadOnly, Serial: r.Serial, Seccomp: r.Seccomp, SeccompJSON: r.SeccompJSON, Hide: r.Hide, Policies: r.Policies,
		// One from before the cautions is no wider for lacking them.
		Commands: cmp.Or(r.Commands, &profile.Commands{Cautious: true}),
		CPU:      l.CPU, Memory: l.MemoryBytes, Pids: l.Pids, Disk: l.DiskBytes, Timeout: seconds(l.TimeoutSeconds), Lifetime: seconds(l.LifetimeSeconds),
	}
	p.Secrets, p.Tools = r.secretEntries(), r.Tools
	for _, m := range r.Mounts {
		mount := profile.Mount{Host: string(m.Host), Guest: string(m.Guest), Writable: m.Mode == modeWritable}
		// A record's paths have no links, and a profile's may.
		if i := slices.IndexFunc(ceiling.Mounts, func(c profile.Mount) bool {
			resolved, _ := hostpath.Real(c.Host)
			return resolved == mount.Host
		}); i >= 0 {
			mount.Host = ceiling.Mounts[i].Host
		}
		p.Mounts = append(p.Mounts, mount)
	}
	return cmp.Or(r.checkDryRun(caller), checkForkHosts(caller, r), s.checkCeiling(caller, p, defaultLimits(guest.Hello)))
}

// copySnapshot makes the sandbox r, which has the base of n, and returns its
// box locked and still Creating. It needs the lock of source, and takes over its slot.
func (s *Service) copySnapshot(source *box, n snapshot, r record) (*box, error) {
	from := source.row()
	base, err := s.baseAt(from, n.ID)
	if err != nil {
		return nil, err
	}
	r.ForkOf = from.Name + "@" + n.Name
	b, err := s.reserve(r, r.Name)
	if err != nil {
		return nil, err
	}
	b.mu.slot.Store(source.mu.slot.Swap(nil))
	b.mu.span.Store(source.mu.span.Load())
	r = b.row()
	first := newSnapshot(r, api.SnapshotFork)
	first.ID, first.Name, first.CreatedAt = n.ID, timeline{}.nextName(autoStem), r.CreatedAt
	err = s.Store.Write(func(tx store.Tx) error {
		return cmp.Or(r.insert(tx), putBase(r.ID, base)(tx), first.insert(tx, r.ID, base))
	})
	if err == nil {
		err = s.copyFiles(from, n, r)
	}
	if err != nil {
		s.warn("clear a fork that failed", s.remove(b, nil))
		b.mu.Unlock()
		return nil, err
	}
	return b, nil
}

func (s *Service) copyFiles(from record, n snapshot, r record) error {
	if err := fault.At("fork.begin"); err != nil {
		return explain(err, "cannot copy sandbox "+from.Name)
	}
	if err := copyBlobs(s.Home.Blobs(from.ID), s.Home.Blobs(r.ID)); err != nil {
		return explain(err, "cannot copy what sandbox "+from.Name+" has applied")
	}
	view, err := s.viewToStart(r)
	if err != nil {
		return err
	}
	spec, err := s.spec(r, view)
	if err == nil {
		_, err = machine.Call(s.ctx, s.Machine, from.ID, wire.ForkSnapshot, wire.ForkTo{From: wire.SnapshotRef{Sandbox: from.ID, Snapshot: n.ID}, Spec: spec})
	}
	return err
}

// startCopy ends what copySnapshot began, and releases the box's lock.
func (s *Service) startCopy(b *box) (api.Sandbox, error) {
	defer b.mu.Unlock()
	err := fault.At("fork.start")
	if err == nil {
		err = s.start(b)
	}
	if err == nil {
		// Or a power cut could leave it Creating, to be cleared, after its source has gone.
		err = s.save(b, update{durable: true})
	}
	if err != nil {
		s.warn("clear a fork that did not start", s.remove(b, nil))
		return api.Sandbox{}, explain(err, "the copy did not start")
	}
	return b.row().api(), nil
}

// ForkWithProfile is [Service.Fork] for a copy whose settings are those of a profile.
func (s *Service) ForkWithProfile(ctx context.Context, caller auth.Caller, name string, request api.Fork, profile string) (api.Sandbox, error) {
	if profile == "" {
		return s.Fork(ctx, caller, Ref{Name: name}, request)
	}
	if request.Snapshot == "" {
		present, err := s.CreateSnapshot(caller, Ref{Name: name}, api.CreateSnapshot{})
		if err != nil {
			return api.Sandbox{}, err
		}
		defer func() { s.warn("remove a fork's snapshot", s.RemoveSnapshot(caller, Ref{Name: name}, present.ID)) }()
		request.Snapshot = present.ID
	}
	return s.Create(ctx, caller, api.CreateSandbox{Name: request.Name, Template: name + "@" + request.Snapshot, Profile: profile})
}

// checkForkLeave lets an agent fork within its ceiling, or within a profile that it was granted.
func (s *Service) checkForkLeave(ctx context.Context, caller auth.Caller, r record) error {
	err := s.checkForkCeiling(ctx, caller, r)
	if err != nil && slices.Contains(s.grantsFor(r, api.GrantProfile+caller.ID+":"), r.Profile) {
		caller.Ceiling = r.Profile
		return s.checkForkCeiling(ctx, caller, r)
	}
	return err
}
