// Package heap gives memory back to the system after a burst of work. Go alone
// would wait two minutes to collect, and then keep several times what is live.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	lookEvery = 2 * time.Second
	// A program that allocates less than quiet between two looks is at rest.
	quiet = 512 << 10
	// worthTrimming is the least that a burst must have allocated.
	worthTrimming = 4 << 20
)

// bursts follows the count of all bytes that were ever allocated.
type bursts struct{ seen, since uint64 }

// ended reports, once for each, whether a burst is over.
func (b *bursts) ended(total uint64) bool {
	allocated := total - b.seen
	if b.seen = total; allocated >= quiet {
		b.since += allocated
		return false
	}
	if b.since < worthTrimming {
		return false
	}
	b.since = 0
	return true
}

// Trim returns when ctx ends.
func Trim(ctx context.Context) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var b bursts
	// Package runtime/metrics would add to the start of every sandbox's PID 1.
	var stats runtime.MemStats
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if runtime.ReadMemStats(&stats); b.ended(stats.TotalAlloc) {
			// Pools let go only at the second collection.
			runtime.GC()
			debug.FreeOSMemory()
		}
	}
}
