//go:build linux

package pid1

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// collectAfter is how many pieces of work lie between two collections. Asking
// the runtime for bytes would add its metrics to the start of every sandbox.
const collectAfter = 128

// trimAfter is how long after the last collection its memory goes back to the system.
const trimAfter = 2 * time.Second

// collector takes the place of Go's own pacing on cgroup v2, with a gate and with a bound on tasks. There a fork waits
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
		work := 0
		var trim *time.Timer
		for range c.nudges {
			if work++; work%collectAfter != 0 {
				continue
			}
			c.betweenForks(runtime.GC)
			if trim != nil {
				trim.Stop()
			}
			trim = time.AfterFunc(trimAfter, func() { c.betweenForks(debug.FreeOSMemory) })
		}
	}()
}

func (c *collector) betweenForks(collect func()) {
	c.forking.Lock()
	defer c.forking.Unlock()
	collect()
}

// nudge follows each piece of work. It never blocks, and does nothing before start.
func (c *collector) nudge() {
	select {
	case c.nudges <- struct{}{}:
	default:
	}
}
