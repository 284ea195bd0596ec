//go:build linux

package supervisor

import (
	"context"
	"time"
)

// makeRounds is the one timer of all idle sandboxes. What it does for each takes
// no lock that it would wait for, and wakes nothing in a sandbox where nothing has run.
func (g *guest) makeRounds(ctx context.Context) {
	ticker := time.NewTicker(diskPoll)
	defer ticker.Stop()
	// It may hold some that have just stopped, in which there is nothing left to end.
	var instances []*instance
	var last space
	var starts int64
	for tick, settled := 0, false; ; tick++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		free, full := freeSpace(g.dir), tick%int(liveLook/diskPoll) == 0
		if now := g.starts.Load(); full || now != starts {
			clear(instances)
			instances, starts, settled = g.appendInstances(instances[:0]), now, false
		}
		if settled && free == last {
			continue
		}
		last, settled = free, true
		for _, in := range instances {
			if !in.disk.isSettled(free) {
				settled = false
				in.pollDisk(free)
			}
			if full {
				in.lookout.wakeIfStirred()
			}
		}
	}
}

func (g *guest) appendInstances(list []*instance) []*instance {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.sandboxes {
		if in := s.running.Load(); in != nil {
			list = append(list, in)
		}
	}
	return list
}
