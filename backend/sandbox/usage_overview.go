package sandbox

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const (
	// overviewWait is how long an overview waits for fresh figures.
	overviewWait = 200 * time.Millisecond
	// Past crowd sandboxes it does not wait.
	crowd = 100
	// How many sandboxes are measured, and how many counted, at one time.
	maxMeasuring = 4
	maxCounting  = 2

	recountBusy = 3 * time.Second
	// recountIdle catches up with the host's own edits.
	recountIdle = time.Minute
	// recountEach is what each sandbox of a crowd adds to the time between two counts that nothing prompted.
	recountEach = 100 * time.Millisecond
	// restPerCost keeps the counting of one draft to a twentieth of the time.
	restPerCost = 20
	countTime   = 2 * time.Minute
)

// stamp changes with all that the manager knows to have written to a draft.
type stamp struct{ version, touches int64 }

func (b *box) stamp() stamp { return stamp{b.row().Version, b.touches.Load()} }

// touch notes that a sandbox's draft may have changed.
func (s *Service) touch(id string) {
	if b := s.boxByID(id); b != nil {
		b.touches.Add(1)
	}
}

// tally is the last counting of a draft.
type tally struct {
	// summary is nil where that failed.
	summary *api.Summary
	// paths holds the first that were changed, in order.
	paths []string
	stamp stamp
	// busy says that something ran, which may have written since.
	busy bool
	at   time.Time
	cost time.Duration
}

func (t *tally) due(now time.Time, stamp stamp, busy bool) bool {
	if t == nil {
		return true
	}
	age := now.Sub(t.at)
	return age >= restPerCost*t.cost && (stamp != t.stamp || age >= recountIdle || age >= recountBusy && (busy || t.busy))
}

// Overview returns what a list shows of each sandbox that caller sees, oldest
// first. Figures that take long are there for a later call.
func (s *Service) Overview(ctx context.Context, caller auth.Caller) ([]api.Glance, error) {
	if err := caller.May(auth.Look); err != nil {
		return nil, err
	}
	boxes := s.boxesListedFor(caller)
	liveRuns := s.countLiveRuns()
	s.refresh(ctx, boxes, liveRuns, true)

	list, now := make([]api.Glance, len(boxes)), time.Now().UTC()
	for i, b := range boxes {
		r := b.row()
		list[i] = api.Glance{ID: r.ID, Name: r.Name, LiveRuns: liveRuns[r.ID], CPU: b.meter.ring.CPU(now)}
		if last, _ := b.meter.ring.Last(); r.State == api.Running && last.Start == b.starts.Load() {
			list[i].Memory = last.Memory
		}
		if t := b.tally.Load(); t != nil {
			list[i].Summary = t.summary
		}
	}
	return list, nil
}

// refresh starts the measuring and counting that is due, and waits a moment for it.
func (s *Service) refresh(ctx context.Context, boxes []*box, liveRuns map[string]int, forList bool) {
	done, started := make(chan struct{}, 2*len(boxes)), 0
	crowded := len(boxes) > crowd
	queue := func(queued *atomic.Bool, slots chan struct{}, work func()) {
		if queued.Swap(true) {
			return
		}
		started++
		s.spawn(func() {
			slots <- struct{}{}
			if s.ctx.Err() == nil {
				work()
			}
			<-slots
			queued.Store(false)
			done <- struct{}{}
		})
	}
	for _, b := range boxes {
		r := b.row()
		if !s.isOn(r) {
			continue
		}
		running := r.State == api.Running
		if forList && running && b.meter.due(false) {
			// A failure shows as a step without a sample.
			queue(&b.toMeasure, s.measuring, func() { _ = s.measure(s.ctx, b, false) })
		}
		last, _ := b.meter.ring.Last()
		busy := running && (liveRuns[r.ID] > 0 || last.Tasks > 0)
		t := b.tally.Load()
		due := t.due(time.Now(), b.stamp(), busy) || !forList && t.stamp != b.stamp()
		if crowded && t != nil && t.stamp == b.stamp() && time.Since(t.at) < time.Duration(len(boxes))*recountEach {
			due = false
		}
		if r.Project != "" && (running || r.State == api.Stopped) && due {
			queue(&b.toCount, s.counting, func() { s.recount(b, busy) })
		}
	}
	if crowded {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, overviewWait)
	defer cancel()
	for range started {
		select {
		case <-done:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) recount(b *box, busy bool) {
	slot, err := s.admitBackground(b)
	if err != nil {
		return
	}
	defer slot.Release()
	ctx, cancel := context.WithTimeout(s.ctx, countTime)
	defer cancel()
	t, began := &tally{stamp: b.stamp(), busy: busy}, time.Now()
	// A count that overlapped a restore has an old stamp, so another follows.
	if r := b.row(); r.Pending == "" {
		if summary, paths, err := s.survey(ctx, b); err == nil && b.row().rewinds == r.rewinds {
			t.summary, t.paths = &summary, slices.Clone(paths[:min(len(paths), maxOverlapPaths)])
		}
	}
	t.at, t.cost = time.Now(), time.Since(began)
	b.tally.Store(t)
}
