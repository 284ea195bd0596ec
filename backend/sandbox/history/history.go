// Package history keeps what one sandbox used of late. It
// measures nothing and reads no clock.
package history

import (
	"slices"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/guest/wire"
)

// Window is how far back samples go at least.
const Window = 5 * time.Minute

const (
	// maxPause is the longest time between two samples that is no gap.
	maxPause = 10 * time.Second
	// minPause is the shortest time over which a rate is more than noise.
	minPause = 250 * time.Millisecond
	step     = 4 * time.Second
	steps    = 30
)

// Reading is one measurement.
type Reading struct {
	wire.Sample
	Time time.Time
	// Start tells one start of the sandbox from another, and is 0 while it is stopped.
	Start int64
	// Full says that Disk was measured.
	Full bool
}

// Ring is one sandbox's samples. The zero value is empty.
type Ring struct {
	mu      sync.Mutex
	samples []api.Sample
	// last outlives the samples, so that kills are counted across any gap.
	last Reading
	full time.Time
	// longer, if it is over Window, takes its place.
	longer time.Duration
}

// Keep sets how far back samples go from now on.
func (r *Ring) Keep(age time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.longer = age
}

// Add turns a reading into a sample.
func (r *Ring) Add(now Reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire(now.Time)
	if !now.Full {
		now.Disk = r.last.Disk
	} else {
		if r.full.IsZero() {
			// Or the disk would seem to have filled when it was first looked at.
			for i := range r.samples {
				r.samples[i].DiskBytes = now.Disk
			}
		}
		r.full = now.Time
	}
	before, pause := r.last, now.Time.Sub(r.last.Time)
	restarted := now.Start != before.Start || now.OOMKills < before.OOMKills
	if restarted {
		before = Reading{}
	} else if len(r.samples) > 0 && pause >= 0 && pause < minPause {
		r.samples[len(r.samples)-1].DiskBytes, r.last.Disk = now.Disk, now.Disk
		return
	}
	sample := api.Sample{
		Time: now.Time, MemoryBytes: now.Memory, Pids: now.Tasks, DiskBytes: now.Disk,
		OOMKills: now.OOMKills - before.OOMKills, Gap: restarted || pause <= 0 || pause > maxPause,
	}
	if !sample.Gap && now.Start != 0 {
		sample.CPU = new(max(now.CPU-before.CPU, 0).Seconds() / pause.Seconds())
		sample.Throttled = now.Throttled > before.Throttled
	}
	r.samples, r.last = append(r.samples, sample), now
}

// Expire frees the samples that are too old to be shown.
func (r *Ring) Expire(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire(now)
}

func (r *Ring) expire(now time.Time) {
	// Samples lie in the future once the clock has been put back.
	r.samples = slices.DeleteFunc(r.samples, func(s api.Sample) bool {
		return now.Sub(s.Time) > max(Window, r.longer) || s.Time.Sub(now) > time.Second
	})
	if len(r.samples) == 0 {
		r.samples = nil
	}
}

// Last returns the newest reading, and when the disk was last measured.
func (r *Ring) Last() (last Reading, full time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last, r.full
}

// Samples returns those that are kept, oldest first.
func (r *Ring) Samples(now time.Time) []api.Sample {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire(now)
	return append([]api.Sample{}, r.samples...)
}

// CPU returns the cores in use in each step, as [api.Glance] has them. A sample
// counts for all the time since the one before, so late ones leave no holes.
func (r *Ring) CPU(now time.Time) []float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The next sample is not missing until it is overdue.
	if age := now.Sub(r.last.Time); age >= 0 && age <= maxPause {
		now = r.last.Time
	}
	// Steps begin at fixed times, so that a graph holds still.
	first := now.Add(-1).Truncate(step).Add(-(steps - 1) * step)
	var used, covered [steps]float64
	for i, s := range r.samples {
		if i == 0 || s.CPU == nil {
			continue
		}
		from, to := r.samples[i-1].Time.Sub(first), s.Time.Sub(first)
		for n := max(from/step, 0); n < steps && n*step < to; n++ {
			overlap := (min(to, (n+1)*step) - max(from, n*step)).Seconds()
			used[n] += *s.CPU * overlap
			covered[n] += overlap
		}
	}
	if covered == [steps]float64{} {
		return []float64{}
	}
	cores := slices.Repeat([]float64{-1}, steps)
	for n := range cores {
		if covered[n] > 0 {
			// More digits would only make the answer longer.
			cores[n] = float64(int64(used[n]/covered[n]*1000+0.5)) / 1000
		}
	}
	return cores
}
