//go:build linux

package pid1

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// collectAfter is how many bytes are allocated between two collections.
const collectAfter = 2 << 20

// collector takes the place of Go's own pacing on cgroup v2. There a fork waits
// for the listener and cannot be preempted, so a collection would stop the
// listener and then wait for the fork. Turning the pacer off around each fork
// is not enough, since a collection that it has decided on still starts.
type collector struct {
	// forking is held by a fork or a collection.
	forking sync.Mutex
	nudges  chan struct{}
}

func (c *collector) start() {
	debug.SetGCPercent(-1)
	c.nudges = make(chan struct{}, 1)
	go func() {
		allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		var last uint64
		for range c.nudges {
			metrics.Read(allocated)
			if now := allocated[0].Value.Uint64(); now-last > collectAfter {
				last = now
				c.forking.Lock()
				runtime.GC()
				c.forking.Unlock()
			}
		}
	}()
}

// nudge follows each piece of work. It never blocks, and does nothing before start.
func (c *collector) nudge() {
	select {
	case c.nudges <- struct{}{}:
	default:
	}
}
