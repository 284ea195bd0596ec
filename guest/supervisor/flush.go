//go:build linux

package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/draftbox-dev/draftbox/guest/layer"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// A VM is cut off far more easily than a computer loses power, and overlays
// ignore fsync. So the guest syncs the disk for a sandbox that asks for it, and
// marks the draft until then, so that a loss cannot go unnoticed.
const (
	// flushDelay follows the end of a run, and lets a burst of runs share one sync.
	flushDelay = time.Second
	// unsyncedFile holds the id of the boot in which the draft may have been written last.
	unsyncedFile = "unsynced"
)

// markUnsynced comes before a write, and needs the lock of s.
func (s *sandbox) markUnsynced(in *instance) error {
	if s.writes++; !in.config.Spec.Flush || s.unsynced.Load() {
		return nil
	}
	path := s.dir.Path(unsyncedFile)
	err := os.WriteFile(path, []byte(layer.BootID()), 0o600)
	if err == nil {
		err = layer.Sync(unix.Fsync, path, s.dir.Label(), string(s.dir))
	}
	s.unsynced.Store(err == nil)
	if errors.Is(err, unix.ENOSPC) {
		// Only a run can make room.
		return nil
	}
	return err
}

// cutOff reports whether the machine went down with writes of s unsynced.
func (s *sandbox) cutOff() bool {
	s.unmarking.Lock()
	defer s.unmarking.Unlock()
	boot, err := os.ReadFile(s.dir.Path(unsyncedFile))
	if err == nil && string(boot) == layer.BootID() {
		// It may be an earlier guest's mark.
		s.unsynced.Store(true)
		return false
	}
	return err == nil
}

func (g *guest) keepFlushing(ctx context.Context) {
	ticker := time.NewTicker(wire.FlushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-g.flushSoon:
			time.Sleep(flushDelay)
		}
		g.flush()
	}
}

// flushAfter has the disk synced soon after a run's end.
func (g *guest) flushAfter(r *run) {
	if r == nil || !r.in.config.Spec.Flush {
		return
	}
	go func() {
		<-r.saved
		select {
		case g.flushSoon <- struct{}{}:
		default:
		}
	}()
}

// flush syncs the disk, and unmarks each draft that nothing could write meanwhile.
// It waits for no sandbox's lock: one that is held keeps its mark until the next time.
func (g *guest) flush() {
	due, quiet := false, map[*sandbox]int{}
	for _, s := range g.allSandboxes() {
		in := s.running.Load()
		due = due || s.unsynced.Load() || in != nil && in.config.Spec.Flush
		if s.unsynced.Load() && s.mu.TryLock() {
			writes, in := s.writes, s.running.Load()
			s.mu.Unlock()
			if in == nil || len(in.liveRuns()) == 0 && !in.busy() {
				quiet[s] = writes
			}
		}
	}
	if !due {
		return
	}
	if err := layer.Sync(unix.Syncfs, g.dir); err != nil {
		g.warn("sync the drafts", err)
		return
	}
	for s, writes := range quiet {
		if !s.mu.TryLock() {
			continue
		}
		if s.writes == writes {
			s.unmarking.Lock()
			s.unsynced.Store(false)
			err := os.Remove(s.dir.Path(unsyncedFile))
			if s.unmarking.Unlock(); !errors.Is(err, fs.ErrNotExist) {
				g.warn("unmark a draft", errors.Join(err, layer.Sync(unix.Fsync, string(s.dir))))
			}
		}
		s.mu.Unlock()
	}
}
