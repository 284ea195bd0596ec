//go:build linux

package supervisor

import (
	"errors"
	"time"

	"github.com/draftbox-dev/draftbox/guest/pid1"
	"github.com/draftbox-dev/draftbox/guest/snapshot"
)

// stopWithin is how long a pause waits for processes that are busy in the kernel.
const stopWithin = time.Second

// writers is the processes of a sandbox, as one snapshot sees them.
type writers struct {
	g *guest
	s *sandbox
	// before is the state at the first look, if no process lived then.
	before *quiet
}

// quiet is the same for as long as no run starts.
type quiet struct {
	in      *instance
	lastRun int
}

func (g *guest) writers(s *sandbox) writers {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := writers{g: g, s: s}
	if now := s.quiet(); now.in == nil || !now.in.busy() && !now.in.holding() {
		w.before = &now
	}
	return w
}

// quiet needs the lock of s.
func (s *sandbox) quiet() (q quiet) {
	if q.in = s.running.Load(); q.in != nil {
		q.lastRun = q.in.lastRun
	}
	return q
}

func (w writers) Mapped() (snapshot.Mapped, error) {
	var mappings pid1.Mappings
	var err error
	if in := w.s.running.Load(); in != nil {
		if mappings, err = in.Mappings(); errors.Is(err, pid1.ErrGone) {
			err = nil
		}
	}
	return mappings.Has, err
}

// Pause holds the sandbox's lock until resume, so that no run starts. A kill
// takes no lock, and works on a paused process.
func (w writers) Pause() (resume func(), _ error) {
	w.s.mu.Lock()
	now := w.s.quiet()
	if w.before != nil && *w.before == now {
		w.s.mu.Unlock()
		return nil, nil
	}
	if now.in == nil {
		return w.s.mu.Unlock, nil
	}
	thaw, err := now.in.Cgroup.Freeze(stopWithin)
	if err != nil {
		// This fails only if PID 1 is gone, and all processes with it.
		paused, _ := now.in.Pause(stopWithin)
		thaw = func() error { return now.in.Resume(paused) }
	}
	return func() {
		defer w.s.mu.Unlock()
		if err := thaw(); !errors.Is(err, pid1.ErrGone) {
			w.g.warn("resume a sandbox", err)
		}
	}, nil
}
