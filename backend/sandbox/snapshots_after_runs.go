package sandbox

import (
	"reflect"
	"sync"
	"time"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	// afterReply lets a run's reply leave first.
	afterReply = 100 * time.Millisecond
	// snapshotGap is the least rest between two snapshots after runs. One that was
	// slow is followed by snapshotRest times its own length.
	snapshotGap  = 3 * time.Second
	snapshotRest = 10
)

// afterRuns merges the runs of one sandbox that ask for a snapshot.
type afterRuns struct {
	mu sync.Mutex
	// run is the last that ended since a snapshot began, or "".
	run     string
	working bool
}

// ask reports whether the caller must start the worker.
func (a *afterRuns) ask(run string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	idle := !a.working
	a.run, a.working = run, true
	return idle
}

// next returns "" to a worker that must end.
func (a *afterRuns) next() (run string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	run, a.run = a.run, ""
	a.working = run != ""
	return run
}

// snapshotAfter sees to it that a snapshot follows an agent's run, which has ended.
func (s *Service) snapshotAfter(run *liveRun) {
	if as := run.started.StartedAs; as == nil || as.Role != api.Agent {
		return
	}
	b := s.boxByID(run.ref.Sandbox)
	if b == nil || b.row().Frozen == nil || b.row().AfterRun != "" || !b.snapshots.afterRuns.ask(run.ref.Run) {
		return
	}
	s.spawn(func() {
		for rest := afterReply; ; {
			select {
			case <-time.After(rest):
			case <-s.ctx.Done():
				return
			}
			last, began := b.snapshots.afterRuns.next(), time.Now()
			if last == "" {
				return
			}
			overtaken, err := s.snapshotBeside(b, last)
			if overtaken {
				b.snapshots.afterRuns.ask(last)
			} else {
				s.warn("take a snapshot after a run", err)
			}
			rest = max(snapshotGap, snapshotRest*time.Since(began))
		}
	})
}

// snapshotBeside lets go of the box's lock while the machine copies, so that
// runs can start. If anything else changed the sandbox meanwhile, what was
// copied may be a mix, and is dropped.
func (s *Service) snapshotBeside(b *box, run string) (overtaken bool, err error) {
	b.mu.Lock()
	usable := s.boxByID(b.row().ID) == b && b.row().usable("") == nil
	t, err := s.beginSnapshot(b, api.SnapshotRun)
	b.mu.Unlock()
	if !usable {
		return false, nil
	} else if err != nil {
		return false, err
	}
	t.Run = run
	release := b.snapshots.hold(t.ID)
	slot, err := s.admitBackground(b)
	if err == nil {
		err = s.takeOnMachine(t)
	}
	slot.Release()

	b.mu.Lock()
	if overtaken = s.overtaken(b, t); !overtaken && err == nil && !t.needless {
		err = s.recordSnapshot(b, t)
	}
	b.mu.Unlock()
	if release(); overtaken || err != nil {
		s.tidyLater(b)
	}
	return overtaken, err
}

func (s *Service) overtaken(b *box, t *taking) bool {
	if b.row().Version != t.of.Version {
		return true
	}
	base, baseErr := s.base(t.of)
	all, err := s.timeline(t.of.ID)
	return baseErr != nil || err != nil || !reflect.DeepEqual(base, t.base) || !reflect.DeepEqual(all, t.earlier)
}
