//go:build linux

package supervisor

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/bwrap"
	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// An unprivileged guest has no quotas, so the disk limit is RLIMIT_FSIZE for
// one file, and polling for the total. Free space is cheap to read, and says
// when a sandbox's folder is worth a walk.
const (
	diskPoll = 100 * time.Millisecond
	// freeFloor is the space below which no sandbox may grow.
	freeFloor = 256 << 20
	// diskSlack lets a sandbox that is over its limit run a command to clean up.
	diskSlack = 1 << 20
	// inodeCost is what a walk charges for an empty file.
	inodeCost = 1024
)

// space is what a file system has left.
type space struct{ bytes, inodes int64 }

func freeSpace(dir string) space {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return space{}
	}
	return space{int64(fs.Bavail) * fs.Bsize, int64(fs.Ffree)}
}

type diskUse struct {
	// settled is the free space at the last walk, until it is seen to differ.
	settled atomic.Pointer[space]

	mu    sync.Mutex
	limit int64
	// used is as of the last walk.
	used int64
	// free is as of the last look, and taken how far it has fallen since the last walk.
	free  space
	taken int64
	// ceiling is the limit, or a little more than what a sandbox over it holds.
	ceiling  int64
	walked   time.Time
	walkTook time.Duration
	// pulse is from before a walk, and spared is when it last stood in for one.
	pulse  bwrap.Pulse
	spared time.Time
}

// init measures a draft that is not fresh before anything can add to it.
func (d *diskUse) init(dir string, limit int64, fresh bool) {
	d.limit, d.free = limit, freeSpace(dir)
	var used int64
	start := time.Now()
	if !fresh && limit > 0 {
		used, _ = layer.Dir(dir).Usage()
	}
	d.record(used, start)
}

// record takes in a walk that began at start.
func (d *diskUse) record(used int64, start time.Time) {
	switch {
	case used <= d.limit:
		d.ceiling = d.limit
	case used > d.ceiling:
		d.ceiling = used + diskSlack
	default:
		// The slack is given once, and not anew at each walk.
		d.ceiling = min(d.ceiling, used+diskSlack)
	}
	d.used, d.taken, d.walked, d.walkTook = used, 0, time.Now(), time.Since(start)
	d.settled.Store(new(d.free))
}

// isSettled reports whether no sign of a write has been seen since the last walk.
func (d *diskUse) isSettled(free space) bool {
	settled := d.settled.Load()
	return settled != nil && *settled == free
}

// due reports whether to walk now. Suspect says that a command has just failed.
func (d *diskUse) due(free space, suspect bool) bool {
	if !d.isSettled(free) {
		d.settled.Store(nil)
	}
	d.taken += max(d.free.bytes-free.bytes, (d.free.inodes-free.inodes)*inodeCost, 0)
	d.free = free
	since := time.Since(d.walked)
	if suspect && d.walkTook < 20*time.Millisecond {
		return true
	}
	if d.pressed() {
		return since > d.walkTook
	}
	// What others delete can hide a sandbox's growth from the free space.
	return !d.isSettled(free) && since > d.routine()
}

// pressed reports whether the free space has fallen by more than the sandbox may grow.
func (d *diskUse) pressed() bool {
	return d.used+d.taken > d.ceiling || d.free.bytes < freeFloor && d.taken > diskSlack
}

// routine is the time between two walks that nothing presses for.
func (d *diskUse) routine() time.Duration {
	return min(max(2*time.Second, 100*d.walkTook), 10*time.Second+10*d.walkTook)
}

// dueUnlessIdle is due, but spares a routine walk where nothing has run since the last.
func (d *diskUse) dueUnlessIdle(free space, idle func() bool) bool {
	steady := free == d.free
	if due := d.due(free, false); !due || d.pressed() {
		return due
	}
	if time.Since(d.spared) <= d.routine() {
		return false
	}
	if !idle() {
		return true
	}
	// A write of this very moment may not show in the pulse yet.
	if d.spared = time.Now(); steady {
		d.settled.Store(new(free))
	}
	return false
}

// atMost reports whether the sandbox seemed to hold no more than size when last looked at.
func (d *diskUse) atMost(size int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used+d.taken <= size
}

func noteDiskFull() *wire.Error {
	return wire.Errorf("disk_full", "the machine's disk has less than %s left", wire.Size(freeFloor)).Hintf("Free some space, or remove sandboxes with `draftbox rm`.")
}

func noteDiskLimit(limit int64) *wire.Error {
	return wire.Errorf("disk_limit", "the sandbox hit its disk limit of %s", wire.Size(limit)).Hintf("Delete files in the sandbox, or raise --disk.")
}

// enforceDisk ends every process of a sandbox that has grown past what it may,
// since there is no telling which one wrote.
func (in *instance) enforceDisk(suspect bool) {
	in.disk.mu.Lock()
	defer in.disk.mu.Unlock()
	if note := in.checkDisk(suspect); note != nil {
		for _, r := range in.liveRuns() {
			r.overDisk.Store(note)
		}
		_ = in.End(pid1.AllRuns, 0)
		// What was written up to the kill must not count against the next command.
		in.disk.ceiling = in.disk.limit
		_ = in.walkDisk()
	}
}

// walkDisk needs the lock of in.disk.
func (in *instance) walkDisk() error {
	start := time.Now()
	used, err := in.config.Dir.Usage()
	census, _ := in.Census()
	in.disk.record(used+census.Unlinked, start)
	return err
}

// checkDisk needs the lock of in.disk.
func (in *instance) checkDisk(suspect bool) *wire.Error {
	d := &in.disk
	if d.limit == 0 || !d.due(freeSpace(string(in.config.Dir)), suspect) {
		return nil
	}
	before, ceiling, taken := d.used, d.ceiling, d.taken
	tooDeep, unmeasured := errors.AsType[*wire.Error](in.walkDisk())
	switch {
	case unmeasured && taken > diskSlack:
		// What cannot be measured must not grow.
		return tooDeep
	case d.used > ceiling:
		return noteDiskLimit(d.limit)
	case d.free.bytes < freeFloor && d.used > before+diskSlack:
		return noteDiskFull()
	}
	return nil
}

// pollDisk never waits. Each walk goes on by itself, so that a long one lets no other sandbox fill the disk.
func (in *instance) pollDisk(free space) {
	d := &in.disk
	if in.polling.Load() || !d.mu.TryLock() {
		return
	}
	defer d.mu.Unlock()
	if d.limit == 0 || !d.dueUnlessIdle(free, d.pulse.Flat) {
		return
	}
	pressed := d.pressed()
	in.polling.Store(true)
	go func() {
		defer in.polling.Store(false)
		if pressed {
			in.enforceDisk(false)
			return
		}
		// Before the walk, so that no write falls between the two.
		pulse, taken := in.Pulse(), time.Now()
		in.enforceDisk(false)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.walked.Add(-d.walkTook).After(taken) {
			d.pulse = pulse
		}
	}()
}

func (in *instance) diskLimit() int64 {
	in.disk.mu.Lock()
	defer in.disk.mu.Unlock()
	return in.disk.limit
}

// reserveDisk refuses a write before it takes the sandbox past its limit,
// which would end its runs. It walks only when the estimate leaves no room.
func (in *instance) reserveDisk(size int64) error {
	d := &in.disk
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.limit == 0 {
		return nil
	}
	free := freeSpace(string(in.config.Dir))
	if free.bytes-size < freeFloor {
		return noteDiskFull()
	}
	if d.due(free, false) || d.used+d.taken+size+entryCost > d.limit {
		if tooDeep, unmeasured := errors.AsType[*wire.Error](in.walkDisk()); unmeasured {
			return tooDeep
		}
		if d.used+size+entryCost > d.limit {
			return noteDiskLimit(d.limit)
		}
	}
	d.taken += size
	return nil
}
