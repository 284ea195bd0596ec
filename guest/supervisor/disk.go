//go:build linux

package supervisor

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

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
)

type diskUse struct {
	mu    sync.Mutex
	limit int64
	// used is as of the last walk, or -1 before the first.
	used int64
	// free is as of the last look, and taken how far it has fallen since the last walk.
	free, taken int64
	// ceiling is the limit, or a little more than what a sandbox over it holds.
	ceiling  int64
	walked   time.Time
	walkTook time.Duration
}

func freeSpace(dir string) int64 {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return 0
	}
	return int64(fs.Bavail) * fs.Bsize
}

func (d *diskUse) init(dir string, limit int64, fresh bool) {
	d.limit, d.ceiling, d.free, d.walked = limit, limit, freeSpace(dir), time.Now()
	if !fresh {
		d.used = -1
	}
}

// due reports whether to walk now. Suspect says that a command has just failed.
func (d *diskUse) due(free int64, suspect bool) bool {
	moved := free != d.free
	d.taken += max(d.free-free, 0)
	d.free = free
	since := time.Since(d.walked)
	if d.used < 0 || suspect && d.walkTook < 20*time.Millisecond {
		return true
	}
	if d.used+d.taken > d.ceiling || free < freeFloor && d.taken > diskSlack {
		return since > d.walkTook
	}
	// What others delete can hide a sandbox's growth from the free space.
	return (moved || d.taken > 0) && since > max(2*time.Second, 100*d.walkTook)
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
		in.disk.used = -1
		in.checkDisk(false)
	}
}

// checkDisk needs the lock of in.disk.
func (in *instance) checkDisk(suspect bool) *wire.Error {
	d := &in.disk
	if d.limit == 0 || !d.due(freeSpace(string(in.config.Dir)), suspect) {
		return nil
	}
	start := time.Now()
	used, err := in.config.Dir.Usage()
	census, _ := in.Census()
	used += census.Unlinked
	before, ceiling, freeBefore := d.used, d.ceiling, d.free+d.taken-diskSlack
	var tooDeep *wire.Error
	d.used, d.taken, d.walked, d.walkTook = used, 0, time.Now(), time.Since(start)
	if d.ceiling = d.limit; used > d.limit {
		d.ceiling = used + diskSlack
		if before > d.limit && used <= ceiling {
			d.ceiling = min(d.ceiling, ceiling)
		}
	}
	switch {
	case before < 0:
	case errors.As(err, &tooDeep) && d.free < freeBefore:
		// What cannot be measured must not grow.
		return tooDeep
	case used > ceiling:
		return noteDiskLimit(d.limit)
	case d.free < freeFloor && used > before+diskSlack:
		return wire.Errorf("disk_full", "the machine's disk has less than %s left", wire.Size(freeFloor)).Hintf("Free some space, or remove sandboxes with `draftbox rm`.")
	}
	return nil
}

func (g *guest) watchDisk(ctx context.Context) {
	ticker := time.NewTicker(diskPoll)
	defer ticker.Stop()
	var last int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		free := freeSpace(g.dir)
		if free == last {
			continue
		}
		last = free
		for _, s := range g.allSandboxes() {
			// Each by itself, so that a long walk of one lets no other fill the disk.
			if in := s.running.Load(); in != nil && in.polling.CompareAndSwap(false, true) {
				go func() {
					defer in.polling.Store(false)
					in.enforceDisk(false)
				}()
			}
		}
	}
}
