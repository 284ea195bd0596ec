//go:build linux

// Package soak has many clients work on one Draftbox while it suffers faults.
// Then it checks that nothing acknowledged is missing, and that nothing is left over.
package soak

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// Options bound a soak, which ends at whichever of Time and Actions comes first.
type Options struct {
	// Seed fixes what each client draws, and the order of the faults, but not how they interleave.
	Seed    uint64
	Clients int
	// With no Time each fault comes once.
	Time    time.Duration
	Actions int64
}

const (
	// The small disk lasts 40 minutes, and the checks need some of them.
	maxTime    = 30 * time.Minute
	maxClients = 200
	// diskMiB leaves room above the 256 MiB that a guest keeps free.
	diskMiB     = 384
	clientMiB   = 2
	maxFailures = 20
)

type soak struct {
	Options
	t     *testing.T
	world *harness.World
	disk  harness.SmallDisk
	// shared is the project of the one-command sandboxes, whose bursts get spares.
	shared string
	// manager is nil while a full disk keeps it from starting. Only the test's goroutine uses it.
	manager *harness.Process

	// working ends when the clients are to begin nothing more.
	working context.Context
	// stalled holds a value for each stream that nobody reads.
	stalled    chan struct{}
	background sync.WaitGroup

	actions, failures atomic.Int64
	// goal is the count of actions that the next fault waits for.
	goal atomic.Int64
	// fills is odd while the disk may be full.
	fills atomic.Int64

	mu sync.Mutex
	// outcomes counts how each action ended, and each fault.
	outcomes map[string]map[string]int
}

// Run makes a world on a small disk, and soaks it.
func Run(t *testing.T, o Options) {
	if o.Clients < 1 || o.Clients > maxClients || o.Time < 0 || o.Time > maxTime || o.Actions < 1 {
		t.Fatalf("a soak takes 1 to %d clients, at most %v, and at least one action", maxClients, maxTime)
	}
	t.Logf("seed %d, %d clients", o.Seed, o.Clients)
	s := &soak{Options: o, t: t, stalled: make(chan struct{}, 4), outcomes: map[string]map[string]int{}}
	s.world = harness.New(t, harness.User, harness.WithFaults())
	s.shared = s.makeProject("shared")
	workers := make([]*worker, 1+o.Clients)
	for i := range workers {
		workers[i] = s.newWorker(i)
	}
	s.disk = s.world.MoveToSmallDisk(diskMiB + clientMiB*o.Clients)
	s.startManager(true)
	for _, w := range workers {
		w.connect()
	}
	defer s.report()

	// What the first use of each action leaves for good is no leak.
	s.work(func() { workers[0].rehearse() })
	s.removeAll()
	atRest := s.awaitRest()

	began := time.Now()
	s.work(func() {
		for _, w := range workers[1:] {
			s.background.Go(w.loop)
		}
		s.injectFaults()
	})
	t.Logf("%d actions in %v", s.actions.Load(), time.Since(began).Round(time.Millisecond))

	var checks sync.WaitGroup
	for _, w := range workers {
		checks.Go(w.checkSandboxes)
	}
	checks.Wait()
	s.removeAll()
	for _, w := range workers {
		w.checkProject()
	}
	s.checkAudit(workers)
	s.checkLeftovers(atRest)
	s.checkForPanic("manager", s.manager.Stderr()+s.world.ManagerLog())
	s.checkForPanic("guest", s.world.GuestLog())
}

// work ends all that do has begun in the background.
func (s *soak) work(do func()) {
	var end context.CancelFunc
	s.working, end = context.WithCancel(s.t.Context())
	defer s.background.Wait()
	defer end()
	do()
}

func (s *soak) source(stream int) *rand.Rand { return rand.New(rand.NewPCG(s.Seed, uint64(stream))) }

func (s *soak) makeProject(name string) string {
	dir := filepath.Join(s.world.Home, name)
	for _, path := range editable {
		s.world.Write(filepath.Join(dir, path), path)
	}
	return dir
}

func (s *soak) failf(format string, args ...any) {
	if s.failures.Add(1) <= maxFailures {
		s.t.Errorf(format, args...)
	}
}

func (s *soak) count(what, outcome string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outcomes[what] == nil {
		s.outcomes[what] = map[string]int{}
	}
	s.outcomes[what][outcome]++
}

func (s *soak) report() {
	var table strings.Builder
	for _, what := range slices.Sorted(maps.Keys(s.outcomes)) {
		fmt.Fprintf(&table, "\n%-10s", what)
		for _, outcome := range slices.Sorted(maps.Keys(s.outcomes[what])) {
			fmt.Fprintf(&table, " %s=%d", outcome, s.outcomes[what][outcome])
		}
	}
	s.t.Logf("seed %d:%s", s.Seed, &table)
}

// within reports whether something comes to hold in time.
func within(limit time.Duration, holds func() bool) bool {
	for deadline, pause := time.Now().Add(limit), time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
