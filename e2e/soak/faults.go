//go:build linux

package soak

import (
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

type fault struct {
	name string
	do   func()
}

// injectFaults paces itself by the clients' actions, so that a slow computer sees the same mix.
func (s *soak) injectFaults() {
	random, began := s.source(-1), time.Now()
	gap := 4 * s.Clients
	if s.Time == 0 {
		gap = 1 + s.Clients/4
	}
	gentle := []fault{
		{"link", func() { s.world.Eventually("a guest to cut off", s.world.CutLink) }},
		{"disk", func() { s.fillDisk(random, func() {}) }},
	}
	all := append([]fault{
		{"manager", func() { s.killManager(); s.startManager(true) }},
		{"guest", func() { s.world.Eventually("a guest to kill", s.killGuest) }},
		{"disk+manager", func() { s.fillDisk(random, func() { s.killManager(); s.startManager(false) }) }},
		{"disk+guest", func() { s.fillDisk(random, func() { s.killGuest() }) }},
	}, gentle...)
	// rounds has each fault come once, and goes on until a share of the soak is over.
	rounds := func(faults []fault, share float64) {
		for again := true; again; {
			for _, i := range random.Perm(len(faults)) {
				s.awaitActions(s.Clients/2 + random.IntN(gap))
				faults[i].do()
				s.count("faults", faults[i].name)
			}
			again = time.Since(began).Seconds() < share*s.Time.Seconds() && float64(s.actions.Load()) < share*float64(s.Actions) && !s.over()
		}
	}
	rounds(all, 0.75)
	// A leak shows only in a process that has lived a while.
	if s.Time > 0 {
		rounds(gentle, 1)
	}
	s.awaitActions(s.Clients)
}

func (s *soak) over() bool { return s.actions.Load() >= s.Actions || s.failures.Load() >= maxFailures }

// advanced waits for so many more actions to end, in whatever way.
func (s *soak) advanced(actions int, limit time.Duration) bool {
	goal := s.actions.Load() + int64(actions)
	s.goal.Store(goal)
	return within(limit, func() bool {
		if s.manager != nil && s.manager.Ended() {
			s.t.Fatalf("the manager ended by itself: %s", s.manager.Wait())
		}
		return s.actions.Load() >= goal || s.over()
	})
}

func (s *soak) awaitActions(actions int) {
	if !s.advanced(actions, harness.Patience) {
		s.t.Fatalf("the clients are stuck. The manager:\n%.60000s", s.world.Goroutines(false, s.manager.PID()))
	}
}

// startManager runs it in the foreground, so that its end and its last words are seen.
func (s *soak) startManager(must bool) {
	manager := s.world.CLI("serve").In("/").Within(2 * maxTime).Start()
	s.world.Eventually("the manager's start", func() bool { return manager.Stdout() != "" || manager.Ended() })
	if manager.Stdout() != "" {
		s.manager = manager
	} else if result := manager.Wait(); must || !strings.Contains(result.Stderr, "hint:") {
		s.t.Fatalf("the manager did not start: %s", result)
	}
}

func (s *soak) killManager() {
	s.manager.Signal(syscall.SIGKILL)
	s.checkForPanic("manager", s.manager.Wait().Stderr+s.world.ManagerLog())
	s.manager = nil
}

func (s *soak) killGuest() bool { return s.world.Signal(s.world.FindGuest(), syscall.SIGKILL) }

func (s *soak) checkForPanic(who, log string) {
	for _, sign := range []string{"panic", "fatal error:"} {
		if _, rest, found := strings.Cut(log, sign); found {
			s.failf("the %s's log has: %s%.4000s", who, sign, rest)
		}
	}
}

// fillDisk leaves so little that some writes fail halfway.
func (s *soak) fillDisk(random *rand.Rand, midway func()) {
	s.fills.Add(1)
	s.disk.Leaving(16*random.IntN(4), func() {
		s.advanced(s.Clients/3, time.Second)
		midway()
		s.advanced(s.Clients/3, time.Second)
	})
	if s.fills.Add(1); s.manager == nil {
		s.startManager(true)
	}
}
