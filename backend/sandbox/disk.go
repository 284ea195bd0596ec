package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/machine"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// How long a sandbox's size is believed, unless it is known to have changed.
const (
	weighRunning = 5 * time.Second
	weighStopped = 5 * time.Minute
)

// weighRemote is how long one measuring of all waits for remote machines.
const weighRemote = 5 * time.Second

// weight is the last measuring of the space that a sandbox holds.
type weight struct {
	// mu is held for each measuring.
	mu        sync.Mutex
	size      api.SandboxDisk
	stamp     stamp
	snapshots int64
	until     time.Time
}

// Disk measures the space that Draftbox holds. The totals are of all
// sandboxes, and the list is of those that caller sees.
func (s *Service) Disk(ctx context.Context, caller auth.Caller) (api.Disk, error) {
	if err := caller.May(auth.Look); err != nil {
		return api.Disk{}, err
	}
	limits, err := s.diskLimits()
	if err != nil {
		return api.Disk{}, err
	}
	disk := api.Disk{Limits: limits, Sandboxes: []api.SandboxDisk{}, BaseBytes: s.layers.Bytes()}
	if disk.FreeBytes, err = freeBytes(s.Home.State); err != nil {
		return disk, err
	}
	disk.ImageBytes = s.images.Bytes()
	disk.TotalBytes = disk.BaseBytes + disk.ImageBytes
	var unmeasured []api.Warning
	// The disk's cap must not make a new sandbox wait for another's machine.
	briefly, cancel := context.WithCancel(ctx)
	defer cancel()
	patience := weighRemote
	for _, b := range s.boxes() {
		var size api.SandboxDisk
		remote, began := b.row().remote(), time.Now()
		if remote {
			impatient := time.AfterFunc(patience, cancel)
			size, err = s.weigh(briefly, b)
			impatient.Stop()
			patience -= time.Since(began)
		} else {
			size, err = s.weigh(ctx, b)
		}
		if ctx.Err() != nil || !remote && api.IsCode(err, api.CodeUnavailable) {
			return disk, cmp.Or(ctx.Err(), err)
		}
		disk.TotalBytes += size.WriteBytes + size.SnapshotBytes
		if r := b.row(); r.listedFor(caller) && r.State != api.Removing && r.State != api.Creating {
			disk.Sandboxes = append(disk.Sandboxes, size)
			if errors.Is(err, context.Canceled) {
				err = errors.New("its machine is slow to answer")
			}
			if err != nil {
				unmeasured = append(unmeasured, alertUnmeasured(r.Name, err))
			}
		}
	}
	slices.SortFunc(disk.Sandboxes, func(a, b api.SandboxDisk) int {
		return cmp.Or(cmp.Compare(b.WriteBytes+b.SnapshotBytes, a.WriteBytes+a.SnapshotBytes), cmp.Compare(a.Name, b.Name))
	})
	disk.Alerts = append(diskAlerts(disk), unmeasured...)
	return disk, nil
}

// weigh returns, with an error, the last size that it found.
func (s *Service) weigh(ctx context.Context, b *box) (api.SandboxDisk, error) {
	w := &b.weight
	w.mu.Lock()
	defer w.mu.Unlock()
	stamp, snapshots, r := b.stamp(), b.snapshots.changes.Load(), b.row()
	w.size.Name = r.Name
	if r.State == api.Creating || r.State == api.Removing || !s.isOn(r) || stamp == w.stamp && snapshots == w.snapshots && time.Now().Before(w.until) {
		return w.size, nil
	}
	began := time.Now()
	sample, err := machine.Call(ctx, s.Machine, r.ID, wire.SampleSandbox, r.ID)
	if err != nil {
		return w.size, err
	}
	packed, err := machine.Call(ctx, s.Machine, r.ID, wire.SnapshotBytes, r.ID)
	// An older guest has no snapshots.
	if err != nil && !api.IsCode(err, api.CodeUnsupported) {
		return w.size, err
	}
	// Bounded, so that no guest can make the total overflow.
	const most = 1 << 48
	w.size.WriteBytes, w.size.SnapshotBytes = min(max(sample.Disk, 0), most), min(max(packed, 0), most)+bytesBeneath(s.Home.Blobs(r.ID))
	life := weighStopped
	if r.State == api.Running {
		life = max(weighRunning, restPerCost*time.Since(began))
	}
	w.stamp, w.snapshots, w.until = stamp, snapshots, time.Now().Add(life)
	return w.size, nil
}

// bytesBeneath passes over what goes while it counts.
func bytesBeneath(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}
